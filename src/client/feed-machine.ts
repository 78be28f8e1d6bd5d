import { assign, fromPromise, setup } from 'xstate';
import { hasCode } from '../contract/errors.ts';
import type { Anchor } from '../contract/events.ts';
import { backoffMs } from '../machines/connection.ts';
import { thrown } from '../machines/effects.ts';

type FeedEvent =
  /** The stream can't be followed on from here, or someone wants it checked from `anchor`. */
  { type: 'sync.needed'; anchor?: Anchor } | { type: 'sync.succeeded' } | { type: 'feed.ended' };

/** The life of one subscription to a Session. Its events do not pass through here. */
export const feedMachine = setup({
  types: { context: {} as { failures: number; error?: unknown }, events: {} as FeedEvent },
  actors: { sync: fromPromise<void, { anchor?: Anchor }>(async () => {}) },
  guards: {
    isGone: (_, error: unknown) => hasCode(error, 'not_found'),
    /** With no view yet, the failure is the answer to whoever asked for one. */
    isFirstSync: () => false,
  },
  actions: {
    noteFailure: assign(({ context }, error: unknown) => ({ failures: context.failures + 1, error })),
    forgetFailures: assign({ failures: 0, error: undefined }),
  },
  delays: { backoff: ({ context }) => backoffMs(context.failures) },
}).createMachine({
  id: 'feed',
  context: { failures: 0 },
  initial: 'syncing',
  on: { 'sync.needed': '.syncing', 'feed.ended': '.closed' },
  states: {
    syncing: {
      description: 'Subscribes, as soon as there is a link. Events that overtake the reply are held.',
      invoke: {
        src: 'sync',
        input: ({ event }) => ({ anchor: event.type === 'sync.needed' ? event.anchor : undefined }),
        onError: [
          {
            guard: { type: 'isGone', params: thrown },
            target: 'closed',
            actions: { type: 'noteFailure', params: thrown },
          },
          {
            guard: 'isFirstSync',
            target: 'closed',
            actions: { type: 'noteFailure', params: thrown },
          },
          { target: 'backingOff', actions: { type: 'noteFailure', params: thrown } },
        ],
      },
      on: { 'sync.succeeded': { target: 'live', actions: 'forgetFailures' } },
    },
    backingOff: {
      description: 'The Host could not load the Session. Waits, twice as long after each failure.',
      after: { backoff: 'syncing' },
    },
    live: { description: 'Each event is folded into the view as it comes.' },
    closed: {
      description: 'Nobody listens, the Session is gone, or the client disconnected.',
      type: 'final',
    },
  },
});
