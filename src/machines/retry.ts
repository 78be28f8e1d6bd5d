import { limits } from '../contract/limits.ts';
import type { ModelFailure } from '../contract/model.ts';
import type { RunContext, RunError } from '../contract/run.ts';
import { doubled } from './backoff.ts';

/** A failed attempt, with the rules in force when it failed. */
export interface FailedAttempt {
  failure: ModelFailure;
  at: number;
  maxAttempts: number;
  maxWaitMs: number;
  /** How many fallback providers this Run may use. */
  fallbacks: number;
}

const firstWaitMs = 500;
/** Another provider may help with these. A refused key or request is for a person to mend. */
const outages = new Set<RunError['kind']>(['rate_limit', 'provider', 'network', 'timeout']);

export function waitMs({ failures }: RunContext, { failure, maxWaitMs }: FailedAttempt): number {
  return Math.ceil(failure.retryAfterMs ?? doubled(firstWaitMs, failures, maxWaitMs));
}

export function canRetry(run: RunContext, attempt: FailedAttempt): boolean {
  return (
    attempt.failure.retryable &&
    run.failures + 1 < attempt.maxAttempts &&
    waitMs(run, attempt) <= attempt.maxWaitMs
  );
}

export function canFallBack({ route }: RunContext, { failure, fallbacks }: FailedAttempt): boolean {
  return outages.has(failure.kind) && route < fallbacks;
}

export function canCompact({ compactions }: RunContext, { failure }: FailedAttempt): boolean {
  const tooLong = failure.kind === 'context_overflow' || failure.kind === 'compaction';
  return tooLong && compactions < limits.compactionTries;
}

export function overflowOf({ failure: { kind, message } }: FailedAttempt): RunError | undefined {
  return kind === 'context_overflow' ? { kind, message } : undefined;
}

/** The Run's error, once there is nothing left to try. */
export function finalError({ failures }: RunContext, { failure, at, maxWaitMs }: FailedAttempt): RunError {
  const { kind, message, retryAfterMs = 0 } = failure;
  if (retryAfterMs > maxWaitMs) {
    const reset = new Date(at + retryAfterMs).toJSON() ?? 'a time that it did not state';
    return { kind, message: `${message} The provider asks to wait until ${reset}.` };
  }
  return { kind, message: failures > 0 ? `${message} Gave up after ${failures + 1} attempts.` : message };
}

const noteFallback = {
  type: 'noteFallback',
  params: ({ event }: { event: FailedAttempt }) => event.failure.message,
} as const;

/** A request and a compaction's request fail alike. The Run is the only layer that retries. */
export function onFailure(again: 'preparing' | 'compacting') {
  return [
    {
      guard: 'canCompact',
      target: 'compacting',
      reenter: true,
      actions: ['discardDrafts', 'countCompaction', 'noteOverflow'],
    },
    {
      guard: 'canRetry',
      target: 'backingOff',
      actions: ['discardDrafts', { type: 'planRetry', params: again }],
    },
    {
      guard: 'canFallBack',
      target: again,
      reenter: true,
      actions: ['discardDrafts', 'nextRoute', noteFallback],
    },
    { target: '#run.failed', actions: 'giveUp' },
  ] as const;
}
