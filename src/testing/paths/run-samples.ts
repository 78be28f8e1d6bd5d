import type { Prompt } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import type { ModelFailure } from '../../contract/model.ts';
import type { RunContext } from '../../contract/run.ts';
import type { RunMachineEvent, runMachine } from '../../machines/run.ts';
import { at, runId, type SampleEvent, type Samples, sessionId } from './sample.ts';

const begun = { runId, sessionId, owner: 'client-1', startedAt: at };
const result = { text: 'The tests pass now.', entryId: 'entry-1' };
const maxIterations = 200;
const noModel = { kind: 'config', message: 'No model is chosen.' } as const;
const noKey = { kind: 'credential_unavailable', message: 'There is no key.' } as const;
const trustPrompt: Prompt = {
  kind: 'permission',
  options: {
    subject: 'trust',
    toolName: 'trust_project',
    input: {},
    reason: 'This Project has its own config.',
    grantSuggestions: [],
  },
};

const cut = { kind: 'output_limit', message: 'The reply was cut at the output limit.' } as const;
const [lint, tests] = ['./lint', './tests'];
const inLoop = 'run-in-a-loop';
const hooked = 'run-with-a-stop-hook';
const ofCommand = 'run-of-a-command';
const hourMs = 3_600_000;

function failed(failure: ModelFailure, fallbacks = 0): RunMachineEvent {
  return { type: 'request.failed', failure, at, maxAttempts: 2, fallbacks, waitForReset: true };
}

/** The model makes one call again and again. Anything may happen once a person is asked about that. */
function staysInLoop({ iterations, repeat }: RunContext, event: SampleEvent<typeof runMachine>): boolean {
  if (event.type === 'tool.ended') return event.repeat !== undefined;
  if (repeat) return true;
  if (iterations >= limits.loopRepeats) return event.type === 'step.failed' || event.type === 'work.ended';
  if (event.type === 'request.replied') return event.tools.length === 1;
  return event.type === 'context.prepared' && !event.underPressure;
}

/** The model stops at once, each time. Anything may happen while its Stop hooks run, the first time. */
function onlyStops(
  { sentBack, iterations }: RunContext,
  event: SampleEvent<typeof runMachine>,
  isAsking: boolean,
): boolean {
  if (isAsking) return iterations === 1 || (event.type === 'hooks.answered' && !event.steered && !!sentBack);
  if (event.type === 'request.replied') return event.tools.length === 0 && !event.steered;
  return event.type === 'work.ended' || (event.type === 'context.prepared' && !event.underPressure);
}

/** The model's replies meet the Input's schema, or don't. */
function onlyReplies(event: SampleEvent<typeof runMachine>): boolean {
  if (event.type === 'request.replied') return event.tools.length === 0 && !event.steered;
  return event.type === 'context.prepared' && !event.underPressure;
}

/** A command's file runs a shell command, and the model then answers at once. */
function staysWithCommand(event: SampleEvent<typeof runMachine>): boolean {
  if (event.type === 'tool.ended') return event.confirmed && !event.repeat;
  if (event.type === 'request.replied') return event.tools.length === 0 && !event.steered;
  return event.type === 'inserts.needed' || (event.type === 'context.prepared' && !event.underPressure);
}

export const run: Samples<typeof runMachine> = {
  starts: {
    inputs: { ...begun, kind: 'inputs' },
    until: { ...begun, kind: 'inputs', until: [lint] },
    output: { ...begun, kind: 'inputs', hasOutputSchema: true },
    loop: { ...begun, runId: inLoop, kind: 'inputs' },
    hooked: { ...begun, runId: hooked, kind: 'inputs' },
    command: { ...begun, runId: ofCommand, kind: 'inputs' },
    tool: { ...begun, kind: 'tool', pendingTools: [['call-1']] },
    compaction: { ...begun, kind: 'compaction' },
    workflow: { ...begun, kind: 'workflow' },
  },
  events(snapshot) {
    const { pendingTools, iterations, until, checks } = snapshot.context;
    const ended = { type: 'tool.ended', id: pendingTools[0]?.[0] ?? 'call-1', result } as const;
    const repeat = { calls: '`read notes.txt`', times: iterations };
    const invalid = {
      type: 'request.replied',
      result,
      steered: false,
      outputFault: 'The reply is not JSON.',
    } as const;
    const checked = {
      type: 'check.ended',
      command: checks?.[0] ?? lint,
      reason: '[Exit code 1.]',
      confirmed: true,
      steered: false,
      isPlanning: false,
      maxIterations,
      result,
    } as const;
    const hasStopHooks = snapshot.context.runId === hooked;
    const answered = { type: 'hooks.answered', steered: false, maxIterations, result } as const;
    const objection = 'The changelog has no entry.';
    return [
      { type: 'inserts.needed', tools: [['call-1']] },
      { type: 'until.added', commands: [tests] },
      { type: 'context.prepared', underPressure: false },
      { type: 'context.prepared', underPressure: true },
      { type: 'trust.needed', prompt: trustPrompt },
      { type: 'trust.settled' },
      { type: 'request.replied', tools: [], result, steered: false, checks: until, hasStopHooks },
      { type: 'request.replied', tools: [], result, steered: true },
      { type: 'request.replied', tools: [['call-1']], result, steered: false },
      { type: 'request.replied', tools: [['call-1'], ['call-2']], result, steered: false },
      { ...invalid, tools: [], maxIterations },
      { ...invalid, tools: [], maxIterations: iterations + 1 },
      { type: 'request.cut', error: cut, hasText: true },
      { type: 'request.empty', result: { text: '' }, checks: until },
      failed({ kind: 'auth', message: 'The provider refused the key.', retryable: false }),
      failed({ kind: 'rate_limit', message: 'Too many requests.', retryable: true, retryAfterMs: 2000 }),
      failed({
        kind: 'rate_limit',
        message: 'The usage limit is reached.',
        retryable: true,
        retryAfterMs: hourMs,
      }),
      failed({ kind: 'provider', message: 'The provider is down.', retryable: false }, 1),
      failed({ kind: 'context_overflow', message: 'The prompt is too long.', retryable: false }),
      { type: 'compaction.ended', result: { text: 'The user wants the tests to pass.', entryId: 'entry-2' } },
      { ...ended, confirmed: true, maxIterations },
      { ...ended, confirmed: true, maxIterations: Math.max(iterations, 1) },
      { ...ended, confirmed: false, maxIterations },
      { ...ended, confirmed: true, maxIterations, repeat },
      { ...ended, confirmed: true, maxIterations, repeat, unattended: true },
      { type: 'loop.allowed' },
      { type: 'loop.refused', repeat },
      { ...checked, verdict: 'passed' },
      { ...checked, verdict: 'passed', steered: true },
      { ...checked, verdict: 'failed' },
      { ...checked, verdict: 'failed', maxIterations: Math.max(iterations, 1) },
      { ...checked, verdict: 'refused' },
      { ...checked, verdict: 'refused', confirmed: false },
      answered,
      { ...answered, steered: true },
      { ...answered, objection },
      { ...answered, objection, maxIterations: Math.max(iterations, 1) },
      { type: 'workflow.ended', result },
      { type: 'workflow.ended', error: { kind: 'unconfirmed', message: 'A step ended as unknown.' } },
      { type: 'steer.queued' },
      { type: 'step.failed', error: snapshot.matches({ running: 'preparing' }) ? noModel : noKey },
      { type: 'stop.requested' },
      { type: 'stop.requested', error: { kind: 'credential_unavailable', message: 'The lease has ended.' } },
      { type: 'agent.ended', confirmed: false },
      { type: 'work.ended' },
      { type: 'owner.lost', inFlight: true, waiting: false },
      { type: 'owner.lost', inFlight: false, waiting: true },
      { type: 'owner.lost', inFlight: false, waiting: false },
    ];
  },
  allows(snapshot, event) {
    const { context } = snapshot;
    if ('outputFault' in event && !context.hasOutputSchema) return false;
    if (context.runId === hooked)
      return onlyStops(context, event, snapshot.matches({ running: 'askingHooks' }));
    const { kind, iterations, route, outage, compactions, shortReplies, until, failedChecks } = context;
    if (context.runId === inLoop) return staysInLoop(context, event);
    if (context.hasOutputSchema) return onlyReplies(event);
    if (context.runId === ofCommand) return staysWithCommand(event);
    // Checks are not mixed with failures, compactions or tools, since their counters would multiply the snapshots.
    const isAside = ['request.failed', 'request.cut', 'trust.needed'].includes(event.type);
    if (until && (isAside || ('underPressure' in event && event.underPressure))) return false;
    switch (event.type) {
      case 'inserts.needed':
        return false;
      case 'until.added':
        return until?.length === 1 && iterations === 1 && !failedChecks && !shortReplies;
      case 'check.ended':
        return until !== undefined;
      case 'tool.ended':
        return !event.repeat;
      case 'workflow.ended':
        return kind === 'workflow';
      case 'request.replied':
        return iterations < 2 && !(until && event.tools.length > 0);
      // Short replies and failures are not mixed, since their counters would multiply the snapshots.
      case 'request.cut':
      case 'request.empty':
        return iterations < 2 && !failedChecks && route === 0 && !outage && compactions === 0;
      case 'request.failed':
        return !shortReplies && (event.failure.retryAfterMs !== hourMs || (iterations === 0 && route === 0));
      case 'context.prepared':
        return !(shortReplies && event.underPressure);
      default:
        return true;
    }
  },
};
