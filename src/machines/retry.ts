// What a Run does after a failed attempt: try again, try another provider, wait for a reset, or give up.
import { limits } from '../contract/limits.ts';
import type { ModelFailure } from '../contract/model.ts';
import {
  type FailingRoute,
  type Outage,
  type RunContext,
  type RunError,
  runErrorOf,
} from '../contract/run.ts';
import { doubled } from './backoff.ts';

/** A failed attempt, with the rules in force when it failed. */
export interface FailedAttempt {
  failure: ModelFailure;
  at: number;
  /** These two are there only where the user wrote them. */
  maxAttempts?: number;
  maxWaitMs?: number;
  /** How many fallback providers this Run may use. */
  fallbacks: number;
  /** Whether this Run may wait for a usage limit to reset. */
  waitForReset: boolean;
}

/** Where the next attempt goes, and after how long. */
interface Move {
  type: 'retry' | 'fallBack' | 'awaitReset';
  route: number;
  waitMs: number;
  reason: string;
}

const firstWaitMs = 500;
/** Another provider may help with these. A refused key or request is for a person to mend. */
const outages = new Set<RunError['kind']>(['rate_limit', 'provider', 'network', 'timeout']);

/** The outage, with this attempt counted. */
function outageAfter({ outage, route }: RunContext, attempt: FailedAttempt): Required<Outage> {
  const { failure, at, maxAttempts, maxWaitMs } = attempt;
  const { retryable, neverReached, retryAfterMs = 0 } = failure;
  const { since = at, resets = 0, routes = [] } = outage ?? {};
  const attempts = attemptsOn(outage, route) + 1;
  const most = maxAttempts ?? (neverReached ? limits.quickAttempts : limits.attemptsPerProvider);
  const own: FailingRoute = {
    route,
    attempts,
    isSpent: !retryable || attempts >= most || retryAfterMs > (maxWaitMs ?? limits.resetWaitMs),
    readyAt: at + Math.ceil(retryAfterMs),
    ...(retryAfterMs > (maxWaitMs ?? limits.shortWaitMs) && { limit: runErrorOf(failure) }),
  };
  return { since, resets, routes: [...routes.filter((it) => it.route !== route), own] };
}

function attemptsOn(outage: Outage | undefined, route: number): number {
  return outage?.routes.find((it) => it.route === route)?.attempts ?? 0;
}

/** The routes that could take the next attempt, in turn: the one that has just failed comes last. */
function routesAfter({ route }: RunContext, { failure, fallbacks }: FailedAttempt): number[] {
  const all = outages.has(failure.kind) ? [...Array(fallbacks + 1).keys()] : [];
  return [...all.filter((it) => it > route), ...all.filter((it) => it < route), route];
}

/** Those of them that have failed and may yet answer. */
function hopefulRoutes(run: RunContext, attempt: FailedAttempt): FailingRoute[] {
  const { routes } = outageAfter(run, attempt);
  return routesAfter(run, attempt).flatMap((route) =>
    routes.filter((it) => it.route === route && !it.isSpent),
  );
}

function soonestReset(run: RunContext, attempt: FailedAttempt): FailingRoute | undefined {
  return hopefulRoutes(run, attempt)
    .filter(({ limit }) => limit)
    .sort((a, b) => a.readyAt - b.readyAt)[0];
}

export function nextMove(run: RunContext, attempt: FailedAttempt): Move | undefined {
  const { failure, at, maxAttempts, maxWaitMs, waitForReset } = attempt;
  const outage = outageAfter(run, attempt);
  const own = outage.routes.at(-1) as FailingRoute;
  const reason = failure.message;
  const backoffMs = doubled(firstWaitMs, own.attempts - 1, Math.min(maxWaitMs ?? Infinity, limits.backoffMs));

  if (!own.isSpent && !own.limit && own.attempts < (maxAttempts ?? limits.quickAttempts)) {
    return { type: 'retry', route: own.route, waitMs: Math.ceil(failure.retryAfterMs ?? backoffMs), reason };
  }

  const untried = routesAfter(run, attempt).find((route) => attemptsOn(outage, route) === 0);
  if (untried !== undefined) return { type: 'fallBack', route: untried, waitMs: 0, reason };

  // All have failed, so they take turns. A provider that keeps asking for no wait now gets the backoff too.
  const deadline = outage.since + limits.outageMs;
  const [soonest] = hopefulRoutes(run, attempt)
    .filter(({ limit, readyAt }) => (limit ? readyAt : at) < deadline)
    .map(({ route, readyAt }) => ({ route, waitMs: Math.max(backoffMs, readyAt - at) }))
    .sort((a, b) => a.waitMs - b.waitMs);
  if (soonest) return { type: 'retry', ...soonest, reason };

  const reset = soonestReset(run, attempt);
  if (!reset?.limit || !waitForReset || outage.resets >= limits.resetWaits) return undefined;
  const waitMs = Math.max(0, reset.readyAt - at);
  return { type: 'awaitReset', route: reset.route, waitMs, reason: reset.limit.message };
}

/** The Run's bookkeeping once it has made its next move. `again` is the step that failed. */
export function afterMove(run: RunContext, attempt: FailedAttempt, again: string): Partial<RunContext> {
  const { type, route, waitMs, reason } = nextMove(run, attempt) as Move;
  const outage = outageAfter(run, attempt);
  const retry = { reason, waitMs, at: attempt.at + waitMs, compacting: again === 'compacting' };
  return {
    route,
    failures: attemptsOn(outage, route),
    retry: type === 'fallBack' ? undefined : retry,
    // After a reset the time for retries starts anew: a laptop that has just woken may have no network yet.
    outage: type === 'awaitReset' ? { routes: outage.routes, resets: outage.resets + 1 } : outage,
  };
}

/** An overflow that is `retryable` has been answered by masking, which gets its try first. */
export function canCompact(run: RunContext, attempt: FailedAttempt): boolean {
  const { kind, retryable } = attempt.failure;
  const tooLong = kind === 'context_overflow' || kind === 'compaction';
  return tooLong && run.compactions < limits.compactionTries && !(retryable && nextMove(run, attempt));
}

export function overflowOf({ failure }: FailedAttempt): RunError | undefined {
  return failure.kind === 'context_overflow' ? runErrorOf(failure) : undefined;
}

/** The Run's error, once there is nothing left to try. A reset that it did not wait for tells the most. */
export function finalError(run: RunContext, attempt: FailedAttempt): RunError {
  const own = outageAfter(run, attempt).routes.at(-1) as FailingRoute;
  const { limit, readyAt } = soonestReset(run, attempt) ?? own;
  if (limit) {
    const reset = new Date(readyAt).toJSON() ?? 'a time that it did not state';
    return runErrorOf(limit, `${limit.message} The provider asks to wait until ${reset}.`);
  }
  const gaveUp = own.attempts > 1 ? ` Gave up after ${own.attempts} attempts.` : '';
  return runErrorOf(attempt.failure, attempt.failure.message + gaveUp);
}

const noteFallback = {
  type: 'noteFallback',
  params: ({ event }: { event: FailedAttempt }) => event.failure.message,
} as const;

/** A request and a compaction's request fail alike. The Run is the only layer that retries. */
export function onFailure(again: 'preparing' | 'compacting') {
  const move = { type: 'makeMove', params: again } as const;
  return [
    {
      guard: 'canCompact',
      target: 'compacting',
      reenter: true,
      actions: ['discardDrafts', 'countCompaction', 'noteOverflow'],
    },
    { guard: 'canRetry', target: 'backingOff', actions: ['discardDrafts', move] },
    { guard: 'canFallBack', target: again, reenter: true, actions: ['discardDrafts', move, noteFallback] },
    { guard: 'canAwaitReset', target: 'awaitingReset', actions: ['discardDrafts', move] },
    { target: '#run.failed', actions: 'giveUp' },
  ] as const;
}
