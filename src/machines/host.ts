import { assign, setup } from 'xstate';
import { action, task, thrown, work } from './effects.ts';

export interface HostContext {
  /** A crash came while it was closing, and that closing goes on. */
  crashedWhileClosing?: boolean;
  /** Why it never came to serve. */
  startError?: unknown;
  /** What went wrong as it let go of the profile. */
  releaseError?: unknown;
}

export type HostEvent =
  | { type: 'close.requested' }
  | { type: 'crash.requested' }
  /** Its lock, `host.json` or socket is gone, or is not its own. */
  | { type: 'files.missed' }
  /** Its database is gone, or is another's. */
  | { type: 'store.lost' };

const whileOpen = {
  'close.requested': 'stopping',
  'crash.requested': 'crashing',
} as const;
const whileClosing = { 'crash.requested': { actions: ['abandonWork', 'noteCrash'] } } as const;
const failedStart = { target: 'crashing', actions: { type: 'keepStartError', params: thrown } } as const;
const keepReleaseError = { type: 'keepReleaseError', params: thrown } as const;

/** A Host, from the moment that it holds its profile's lock and store until it has let go of them. */
export const hostMachine = setup({
  types: { context: {} as HostContext, events: {} as HostEvent },
  actors: {
    startParts: task(),
    recover: task(),
    watchFiles: work(),
    putBack: task(),
    endStranded: task(),
    stopWork: task<boolean>(),
    release: task<void, { isClean: boolean }>(),
    discard: task(),
  },
  actions: {
    abandonWork: action(),
    reportMissing: action<unknown>(),
    noteCrash: assign({ crashedWhileClosing: true }),
    keepStartError: assign((_, startError: unknown) => ({ startError })),
    keepReleaseError: assign((_, releaseError: unknown) => ({ releaseError })),
  },
  guards: { hasCrashed: ({ context }) => context.crashedWhileClosing === true },
}).createMachine({
  id: 'host',
  context: {},
  initial: 'starting',
  states: {
    starting: {
      description: 'It ends the processes that a lost Host left, and starts its features.',
      tags: ['open', 'starting'],
      invoke: { id: 'startParts', src: 'startParts', onDone: 'recovering', onError: failedStart },
      on: whileOpen,
    },
    recovering: {
      description: 'It settles what the last Host left unfinished, and then begins to listen.',
      tags: ['open', 'starting'],
      invoke: { id: 'recover', src: 'recover', onDone: 'serving', onError: failedStart },
      on: whileOpen,
    },
    serving: {
      description: 'It takes clients and their work, and watches its own files.',
      tags: 'open',
      invoke: { id: 'watchFiles', src: 'watchFiles' },
      on: { ...whileOpen, 'files.missed': 'mending', 'store.lost': 'displaced' },
    },
    mending: {
      description:
        'It serves on, and puts back its lock, `host.json` or socket, if the database is still its own.',
      tags: 'open',
      invoke: {
        id: 'putBack',
        src: 'putBack',
        onDone: 'serving',
        onError: { target: 'serving', actions: { type: 'reportMissing', params: thrown } },
      },
      on: whileOpen,
    },
    displaced: {
      description:
        "Its database is gone or another's. It ends its commands, since no later Host may know of them.",
      invoke: { id: 'endStranded', src: 'endStranded', onDone: 'crashing', onError: 'crashing' },
      on: { 'crash.requested': 'crashing' },
    },
    stopping: {
      description: 'It takes no new work, and stops its Runs, processes and features.',
      invoke: { id: 'stopWork', src: 'stopWork', onDone: 'releasing', onError: 'releasing' },
      on: whileClosing,
    },
    releasing: {
      description: 'It stores whether all of that was seen to end, and lets go of the profile.',
      invoke: {
        id: 'release',
        src: 'release',
        input: ({ event }) => ({ isClean: 'output' in event && event.output === true }),
        onDone: [{ guard: 'hasCrashed', target: 'crashed' }, { target: 'closed' }],
        onError: [
          { guard: 'hasCrashed', target: 'crashed', actions: keepReleaseError },
          { target: 'closed', actions: keepReleaseError },
        ],
      },
      on: whileClosing,
    },
    crashing: {
      description: 'It goes as a killed process would: it stores nothing more, and ends no command.',
      entry: 'abandonWork',
      invoke: {
        id: 'discard',
        src: 'discard',
        onDone: 'crashed',
        onError: { target: 'crashed', actions: keepReleaseError },
      },
    },
    closed: { description: 'It stopped in order.', type: 'final' },
    crashed: { description: 'The next Host recovers what it left.', type: 'final' },
  },
});
