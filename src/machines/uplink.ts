import { assign, setup } from 'xstate';
import { limits } from '../contract/limits.ts';
import { doubled } from './backoff.ts';
import { work } from './effects.ts';

export interface UplinkContext {
  /** Failed tries since a link last lasted. */
  failures: number;
  /** Why the latest try failed, or the link ended. */
  error?: string;
}

export type UplinkEvent =
  | { type: 'relay.wanted' }
  | { type: 'relay.unwanted' }
  | { type: 'link.made' }
  | { type: 'link.lost'; error: string };

export function uplinkBackoffMs(failures: number): number {
  return doubled(limits.uplinkBackoffFirstMs, failures - 1, limits.uplinkBackoffMaxMs);
}

/** A Host's connection to its relay. */
export const uplinkMachine = setup({
  types: { context: {} as UplinkContext, events: {} as UplinkEvent },
  actors: {
    /** Dials, says `link.made` once the relay has the bindings, carries the clients, and says `link.lost`. */
    link: work(),
  },
  actions: {
    forgetFailures: assign({ failures: 0, error: undefined }),
    forgetError: assign({ error: undefined }),
    noteFailure: assign(({ context }, error: string) => ({ failures: context.failures + 1, error })),
  },
  delays: { backoff: ({ context }) => uplinkBackoffMs(context.failures), steady: limits.heartbeatMs },
}).createMachine({
  id: 'uplink',
  context: { failures: 0 },
  initial: 'off',
  states: {
    off: {
      description: 'Nobody is paired or invited, so no relay is dialled.',
      entry: 'forgetFailures',
      on: { 'relay.wanted': 'on' },
    },
    on: {
      description: 'Has a connection to the relay, or is making one.',
      invoke: { src: 'link' },
      initial: 'dialing',
      on: {
        'relay.unwanted': 'off',
        'link.lost': {
          target: 'backingOff',
          actions: { type: 'noteFailure', params: ({ event }) => event.error },
        },
      },
      states: {
        dialing: {
          description: 'Proves its key to the relay, and tells it whom to let through.',
          on: { 'link.made': 'linked' },
        },
        linked: {
          description: 'Paired clients can reach the Host.',
          entry: 'forgetError',
          // Not at once, or two copies of one profile would put each other out ten times a second.
          after: { steady: { actions: 'forgetFailures' } },
        },
      },
    },
    backingOff: {
      description: 'Waits, twice as long after each failure.',
      after: { backoff: 'on' },
      on: { 'relay.wanted': 'on', 'relay.unwanted': 'off' },
    },
  },
});
