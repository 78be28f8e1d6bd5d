import { z } from 'zod';
import { count, id, stateValue, time } from './common.ts';
import { receipt } from './receipt.ts';

export const runPhase = z.enum(['running', 'stopping', 'completed', 'failed', 'interrupted', 'unknown']);
export type RunPhase = z.infer<typeof runPhase>;

/** What a provider said of a failure, for a program or a support ticket. A field that it did not give is absent. */
const errorDetail = z.object({
  /** Of the HTTP response, so it is 200 where a stream failed after it began. */
  status: count.optional(),
  code: z.string().optional(),
  /** The provider's own id for the request. */
  requestId: z.string().optional(),
});
export type ErrorDetail = z.infer<typeof errorDetail>;

export const runError = z.object({
  kind: z.enum([
    /** No provider or model is chosen, or the config is broken. */
    'config',
    /** There is no key, or its lease ended. */
    'credential_unavailable',
    /** The provider refused the key. */
    'auth',
    'rate_limit',
    /** The provider refused the request. */
    'invalid_request',
    /** The provider failed, or its stream was cut. */
    'provider',
    'network',
    'timeout',
    'context_overflow',
    /** The reply reached the model's output limit. */
    'output_limit',
    /** The model said and did nothing, though it was asked again. */
    'empty_reply',
    /** The model, or its filter, declined. */
    'refusal',
    'max_iterations',
    /** Its check did not pass, or could not be run. */
    'check_failed',
    /** A shell hook blocked its prompt or its compaction, ended it, or never let it end. */
    'hook',
    /** Its final reply did not meet its Input's `outputSchema`. */
    'invalid_output',
    /** The model repeated the same calls with the same results. */
    'loop',
    /** The Run has spent its `maxCostUsd`. */
    'budget',
    'compaction',
    /** A step of a workflow failed, or was not allowed. */
    'step',
    /** The Host was lost in mid-Run. */
    'host_lost',
    /** The Host's disk failed it, it ran out of file descriptors, or its own files were replaced. */
    'host_failed',
    /** Stopped work did not confirm its end. */
    'unconfirmed',
    'internal',
  ]),
  message: z.string(),
  detail: errorDetail.optional(),
});
export type RunError = z.infer<typeof runError>;

/** The part of a failure that is stored and shown, with another `message` if one is given. */
export function runErrorOf({ kind, detail, ...failure }: RunError, message = failure.message): RunError {
  return { kind, message, ...(detail && { detail }) };
}

/** How the current request has fared on one provider. */
const failingRoute = z.object({
  route: count,
  attempts: count,
  /** It gets no further attempt. */
  isSpent: z.boolean(),
  /** The end of the wait that it asked for. */
  readyAt: time,
  /** Its words, where that wait is a long one. */
  limit: runError.optional(),
});
export type FailingRoute = z.infer<typeof failingRoute>;

/** Since when the current request has been failing, where, and how many resets it has waited for. */
const outage = z.object({ since: time.optional(), resets: count, routes: z.array(failingRoute) });
export type Outage = z.infer<typeof outage>;

/** The context of `runMachine`. */
export const runContext = z.object({
  runId: id,
  sessionId: id,
  /** Work on Inputs, one tool with no model, a compaction by hand, or a workflow. */
  kind: z.enum(['inputs', 'tool', 'compaction', 'workflow']),
  /** The `clientId` of its owner. */
  owner: z.string(),
  startedAt: time,
  /** The Run that it goes on from, where `runs.continue` started it. */
  continues: id.optional(),
  /** Replies that the model has given. */
  iterations: count,
  /** Failed attempts at the current request, on the current provider. */
  failures: count,
  /** 0 is the chosen provider, 1 the first fallback. */
  route: count,
  outage: outage.optional(),
  /** Replies in a row that were cut at the output limit, or empty. */
  shortReplies: count.optional(),
  /** Tries at making the current request fit the model's window. */
  compactions: count,
  /** The provider's refusal of the current request as too long, which those tries are to mend. */
  overflow: runError.optional(),
  /** While backing off or awaiting a reset: why, for how long, until when, and whether it is a compaction that waits. */
  retry: z.object({ reason: z.string(), waitMs: count, at: time, compacting: z.boolean() }).optional(),
  /** Tool calls yet to end. Those in one group run side by side. */
  pendingTools: z.array(z.array(id)),
  /** The commands that its Inputs ask to pass before it completes. */
  until: z.array(z.string()).optional(),
  /** While checking: the commands yet to pass. The first is under way. */
  checks: z.array(z.string()).optional(),
  /** How often a check has sent the model back to work. */
  failedChecks: count.optional(),
  /** How often a Stop hook has. */
  sentBack: count.optional(),
  /** Its Input has an `outputSchema`, so `result.output` is its answer. */
  hasOutputSchema: z.boolean().optional(),
  /** Final replies in a row that did not meet the `outputSchema`. */
  invalidOutputs: count.optional(),
  /** While a person is asked about a loop: the calls, in a few words, and how often they were made. */
  repeat: z.object({ calls: z.string(), times: count }).optional(),
  /** `output` is the value in the reply, where its Input had an `outputSchema`. */
  result: z.object({ text: z.string(), entryId: id.optional(), output: z.unknown().optional() }).optional(),
  error: runError.optional(),
});
export type RunContext = z.infer<typeof runContext>;

export const run = runContext.extend({
  phase: runPhase,
  /** The state of `runMachine`. */
  state: stateValue,
  /** When it came to this state. */
  since: time,
  /** Once it has ended, unless release 0.1.0 began it. */
  receipt: receipt.optional(),
  /** The Session's head as it ended. A branch that lacks this entry was cut off before the Run's end. */
  headAtEnd: id.optional(),
});
export type Run = z.infer<typeof run>;

/** A Run in views and events. Its result's text is already there, as an item. */
export const runSummary = run.omit({ result: true });
export type RunSummary = z.infer<typeof runSummary>;

export function hasEnded({ phase }: { phase: RunPhase }): boolean {
  return phase !== 'running' && phase !== 'stopping';
}

/** When the usage limit resets, while the Run waits for that. */
export function resetAtOf({ state, retry }: RunSummary): number | undefined {
  return typeof state !== 'string' && state.running === 'awaitingReset' ? retry?.at : undefined;
}
