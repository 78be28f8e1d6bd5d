// What a Run hears, and how its chart reads the facts in it.
import { assertEvent } from 'xstate';
import type { Prompt } from '../contract/interaction.ts';
import { limits } from '../contract/limits.ts';
import type { RunContext, RunError } from '../contract/run.ts';
import type { NextWork } from './effects.ts';
import type { FailedAttempt } from './retry.ts';

type Result = NonNullable<RunContext['result']>;

/** A reply that the output limit cut. */
export interface CutReply {
  error: RunError;
  /** The tool that it had begun to call. */
  cutCall?: string;
  /** Whether it said anything, apart from its reasoning. */
  hasText: boolean;
}

/** Calls that the model has made several times in a row, with the same results. */
export type Repeat = NonNullable<RunContext['repeat']>;

/** `broken` was not found, could not be started or did not end by itself. `refused` was not run at all. */
export type CheckVerdict = 'passed' | 'failed' | 'broken' | 'refused';

export interface CheckEnd {
  command: string;
  verdict: CheckVerdict;
  /** The end of its result. */
  reason: string;
  confirmed: boolean;
  steered: boolean;
  isPlanning: boolean;
  maxIterations: number;
  /** What the model said as it stopped. */
  result: Result;
}

/** What stands between a model that has stopped and the end of its Run. */
export interface Finish {
  result: Result;
  /** The commands that must pass. */
  checks?: string[];
  hasStopHooks?: boolean;
  /** Why the reply does not meet the `outputSchema`. It comes with `maxIterations`. */
  outputFault?: string;
  maxIterations?: number;
}

export type RunMachineEvent =
  | { type: 'trust.needed'; prompt: Prompt }
  | { type: 'trust.settled' }
  // `rechosen`: the provider or model that was failing, or that a fallback stood in for, is no longer the Session's.
  | { type: 'context.prepared'; underPressure: boolean; rechosen?: boolean; next?: NextWork }
  | { type: 'inserts.needed'; tools: string[][] }
  | { type: 'until.added'; commands: string[] }
  | ({ type: 'request.replied'; tools: string[][]; steered: boolean } & Finish)
  | ({ type: 'request.cut' } & CutReply)
  // `result` has what the cut replies before it said, if there were any.
  | ({ type: 'request.empty' } & Finish)
  | ({ type: 'request.failed' } & FailedAttempt)
  | { type: 'compaction.ended'; result: Result }
  | {
      type: 'tool.ended';
      id: string;
      confirmed: boolean;
      result: Result;
      maxIterations: number;
      repeat?: Repeat;
      /** Nobody can be asked about a loop. */
      unattended?: boolean;
    }
  | ({ type: 'check.ended' } & CheckEnd & Pick<Finish, 'hasStopHooks'>)
  // `objection` is why a Stop hook wants the model to go on.
  | { type: 'hooks.answered'; objection?: string; steered: boolean; maxIterations: number; result: Result }
  | { type: 'loop.allowed'; advice?: string }
  | { type: 'loop.refused'; repeat?: Repeat }
  | { type: 'workflow.ended'; result?: Result; error?: RunError }
  | { type: 'steer.queued' }
  | { type: 'step.failed'; error: RunError }
  | { type: 'stop.requested'; error?: RunError }
  | { type: 'agent.ended'; confirmed: boolean }
  | { type: 'work.ended' }
  | { type: 'owner.lost'; inFlight: boolean; waiting: boolean; error?: RunError };

export function attemptOf(event: RunMachineEvent): FailedAttempt {
  assertEvent(event, 'request.failed');
  return event;
}

export function checkEndOf(event: RunMachineEvent): CheckEnd {
  assertEvent(event, 'check.ended');
  return event;
}

export function repeatOf(event: RunMachineEvent): Repeat | undefined {
  return 'repeat' in event ? event.repeat : undefined;
}

export function outputFaultOf(event: RunMachineEvent): string | undefined {
  return 'outputFault' in event ? event.outputFault : undefined;
}

/** Whether the Run has made as many requests as it may. */
export function isSpent({ iterations }: RunContext, event: RunMachineEvent): boolean {
  return 'maxIterations' in event && iterations >= (event.maxIterations ?? Infinity);
}

export function isLoop(event: RunMachineEvent): boolean {
  return (repeatOf(event)?.times ?? 0) >= limits.loopRepeats;
}

/** Whether the model can do anything about a check that did not pass. */
export function canMend({ failedChecks = 0 }: RunContext, { verdict, isPlanning }: CheckEnd): boolean {
  if (verdict === 'passed' || verdict === 'refused' || isPlanning) return false;
  // One round is enough to install what is missing. More would not mend a typing slip, or a watcher.
  return failedChecks < (verdict === 'broken' ? 1 : limits.checkRounds);
}

export function toolsLeft({ pendingTools }: RunContext, event: RunMachineEvent): string[][] {
  assertEvent(event, 'tool.ended');
  return pendingTools
    .map((group) => group.filter((id) => id !== event.id))
    .filter((group) => group.length > 0);
}
