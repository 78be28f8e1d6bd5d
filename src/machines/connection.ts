import { assign, type EventObject, fromPromise, setup } from 'xstate';
import { type ErrorCode, messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Result } from '../contract/methods/table.ts';
import { doubled } from './backoff.ts';
import { thrown, work } from './effects.ts';

/** What the handshake said of the Host, and of this client. */
export type ConnectionIdentity = Result<'host.hello'>;

export interface ConnectionContext {
  /** Of the latest handshake. */
  identity?: ConnectionIdentity;
  /** Failed tries since the connection dropped. */
  failures: number;
  /** Why the latest try failed. */
  error?: TroupeError;
}

/** Carries calls over a link until the function that it returns is called. */
export type Carry = (onLost: () => void) => () => void;

/** What a handshake gives. */
export interface Dialled {
  identity: ConnectionIdentity;
  carry?: Carry;
}

export type ConnectionEvent =
  { type: 'connect.requested' } | { type: 'disconnect.requested' } | { type: 'link.lost' };

/** The Host answered and said no, so another try would meet the same. */
const refusals: ErrorCode[] = [
  'unauthorized',
  'permission_denied',
  'protocol_mismatch',
  'capability_missing',
  'invalid_params',
];

const carryOf = ({ event }: { event: EventObject & { output?: Dialled } }): Carry | undefined =>
  event.output?.carry;

export function backoffMs(failures: number): number {
  return doubled(limits.backoffFirstMs, failures, limits.backoffMaxMs);
}

export const connectionMachine = setup({
  types: { context: {} as ConnectionContext, events: {} as ConnectionEvent },
  actors: {
    /** Opens the transport and shakes hands. */
    dial: fromPromise<Dialled>(() => new Promise(() => {})),
    /** Carries calls over what `dial` opened, and says `link.lost` when it closes. */
    link: work<Carry | undefined>(),
  },
  actions: {
    noteIdentity: assign((_, { identity }: Dialled) => ({ identity, failures: 0, error: undefined })),
    noteFailure: assign(({ context }, error: unknown) => ({
      failures: context.failures + 1,
      error: error instanceof TroupeError ? error : new TroupeError('host_unavailable', messageOf(error)),
    })),
    forgetFailures: assign({ failures: 0, error: undefined }),
  },
  guards: {
    isRefusal: (_, error: unknown) => error instanceof TroupeError && refusals.includes(error.code),
  },
  delays: { backoff: ({ context }) => backoffMs(context.failures) },
}).createMachine({
  id: 'connection',
  context: { failures: 0 },
  initial: 'disconnected',
  on: { 'disconnect.requested': { target: '.disconnected', actions: 'forgetFailures' } },
  states: {
    disconnected: {
      description: 'No connection, and none is sought. After a failure, `error` says why.',
      on: { 'connect.requested': 'connecting' },
    },
    connecting: {
      description: 'The first try. Its failure goes to the caller.',
      invoke: {
        id: 'dial',
        src: 'dial',
        onDone: {
          target: 'connected',
          actions: { type: 'noteIdentity', params: ({ event }) => event.output },
        },
        onError: {
          target: 'disconnected',
          actions: { type: 'noteFailure', params: thrown },
        },
      },
    },
    connected: {
      description: 'Calls and events flow.',
      invoke: { id: 'link', src: 'link', input: carryOf },
      on: { 'link.lost': 'reconnecting' },
    },
    reconnecting: {
      description: 'The connection dropped and is coming back. Calls wait for it.',
      initial: 'backingOff',
      states: {
        backingOff: {
          description: 'Waits, twice as long after each failure.',
          after: { backoff: 'dialing' },
        },
        dialing: {
          description: 'Tries again, finding a restarted Host anew.',
          invoke: {
            id: 'redial',
            src: 'dial',
            onDone: {
              target: '#connection.connected',
              actions: { type: 'noteIdentity', params: ({ event }) => event.output },
            },
            onError: [
              {
                guard: { type: 'isRefusal', params: thrown },
                target: '#connection.disconnected',
                actions: { type: 'noteFailure', params: thrown },
              },
              { target: 'backingOff', actions: { type: 'noteFailure', params: thrown } },
            ],
          },
        },
      },
    },
  },
});
