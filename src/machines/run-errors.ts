import { limits } from '../contract/limits.ts';
import type { RunContext, RunError } from '../contract/run.ts';
import { oneLine } from '../contract/text.ts';
import type { CheckEnd, Repeat } from './run-events.ts';

export const hostLost: RunError = {
  kind: 'host_lost',
  message:
    'The Host was lost while a request or tool was in flight. Its outcome is unknown; nothing was rerun.',
};
export const unconfirmed: RunError = {
  kind: 'unconfirmed',
  message: 'A request or tool did not confirm its end, and may still be running.',
};
export const stayedEmpty: RunError = {
  kind: 'empty_reply',
  message: `The model gave an empty reply, and did so again when it was asked ${limits.emptyReplies} more times. Reword the Input, or choose another model.`,
};

export function unstored(cause: string, wasInFlight: boolean): RunError {
  const rest = wasInFlight ? ' The outcome of its last request or tool is unknown; nothing was rerun.' : '';
  return {
    kind: 'host_failed',
    message: `The turn was cut off, since it could not be stored. ${cause}${rest}`,
  };
}

export function lostError({ event }: { event: { error?: RunError } }): RunError {
  return event.error ?? hostLost;
}

export function cutTooOften({ message, ...error }: RunError): RunError {
  return {
    ...error,
    message: `${message} It was asked to go on ${limits.cutReplies} times, and did not finish.`,
  };
}

export function outOfIterations({ iterations }: RunContext): RunError {
  return {
    kind: 'max_iterations',
    message: `The Run made ${iterations} model requests, its limit (maxIterations). Continue it, or send another Input.`,
  };
}

export function checkFailed({ failedChecks }: RunContext, end: CheckEnd): RunError {
  const check = `The check \`${oneLine(end.command, 200)}\``;
  const because = (how: string): RunError => ({ kind: 'check_failed', message: `${check} ${how}` });
  if (end.verdict === 'refused') return because(`was not run, so the work is unchecked. ${end.reason}`);
  if (end.verdict === 'broken')
    return because(`could not run to its end, so the work is unchecked. ${end.reason}`);
  if (end.isPlanning) return because('fails, and in plan mode the model can change nothing.');
  return because(`still fails, after the model was sent back to work ${failedChecks} times (checkRounds).`);
}

export function neverContent(objection = ''): RunError {
  return {
    kind: 'hook',
    message: `A hook still objects, after it sent the model back to work ${limits.stopHookRounds} times (stopHookRounds): ${oneLine(objection, 300)}`,
  };
}

export function invalidOutput(fault: string | undefined): RunError {
  return {
    kind: 'invalid_output',
    message: `The model gave no output that meets the schema, though it was asked ${limits.outputRounds} more times (outputRounds). ${fault}`,
  };
}

export function looped(repeat: Repeat | undefined): RunError {
  return {
    kind: 'loop',
    message: `The model repeated ${repeat?.calls} ${repeat?.times} times with the same result, though it was warned. Tell it what to do instead, or choose another model.`,
  };
}
