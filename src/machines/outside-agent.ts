import { assign, setup } from 'xstate';
import { limits } from '../contract/limits.ts';
import type { RunError } from '../contract/run.ts';
import { action, type NextWork, nextWork, work } from './effects.ts';

export interface OutsideAgentContext {
  name: string;
  /** What went wrong, where that is why it ends. The message follows the agent's name. */
  fault?: RunError;
}

export type OutsideAgentMachineEvent =
  | { type: 'conversation.opened' }
  | { type: 'turn.began'; next?: NextWork }
  // `tidy`: it reported the end of every call that it had begun.
  | { type: 'turn.ended'; tidy: boolean }
  | { type: 'stop.requested' }
  | { type: 'end.requested'; fault?: RunError }
  | { type: 'process.ended'; gone: boolean };

const neverOpened: RunError = {
  kind: 'timeout',
  message: `did not answer as an ACP agent in ${limits.outsideStartMs / 1000} s (outsideStartMs). Check its command and arguments.`,
};

const endRequested = { 'end.requested': { target: 'ending', actions: 'keepFault' } } as const;

/** One process of an outside ACP agent, which holds one conversation. */
export const outsideAgentMachine = setup({
  types: {
    context: {} as OutsideAgentContext,
    input: {} as OutsideAgentContext,
    events: {} as OutsideAgentMachineEvent,
  },
  actors: { start: work(), prompt: work<NextWork>(), endProcess: work() },
  actions: {
    cancel: action(),
    keepFault: assign({ fault: ({ event }) => ('fault' in event ? event.fault : undefined) }),
    blameSilence: assign({ fault: neverOpened }),
  },
  guards: {
    untidy: ({ event }) => 'tidy' in event && !event.tidy,
    gone: ({ event }) => 'gone' in event && event.gone,
  },
  delays: {
    startDeadline: limits.outsideStartMs,
    cancelDeadline: limits.outsideCancelMs,
    idleDeadline: limits.outsideIdleMs,
  },
}).createMachine({
  id: 'outsideAgent',
  context: ({ input }) => input,
  initial: 'starting',
  states: {
    starting: {
      description: 'Its process starts, and opens a conversation. It has been given no work.',
      invoke: { id: 'start', src: 'start' },
      after: { startDeadline: { target: 'ending', actions: 'blameSilence' } },
      on: { 'conversation.opened': 'idle', 'stop.requested': 'ending', ...endRequested },
    },
    idle: {
      description: 'It keeps its conversation for the next turn.',
      after: { idleDeadline: 'ending' },
      on: { 'turn.began': 'working', ...endRequested },
    },
    working: {
      description: 'It takes a turn, with its own model and tools.',
      initial: 'answering',
      invoke: { id: 'prompt', src: 'prompt', input: nextWork },
      on: { 'turn.ended': 'idle', ...endRequested },
      states: {
        answering: { description: 'What it reports is shown.', on: { 'stop.requested': 'cancelling' } },
        cancelling: {
          description: 'It was told to stop. It is ended unless it confirms that all of its work has.',
          entry: 'cancel',
          after: { cancelDeadline: '#outsideAgent.ending' },
          on: { 'turn.ended': { guard: 'untidy', target: '#outsideAgent.ending' } },
        },
      },
    },
    ending: {
      description: 'Its processes were told to end.',
      invoke: { id: 'endProcess', src: 'endProcess' },
      on: { 'process.ended': [{ guard: 'gone', target: 'ended' }, 'unknown'] },
    },
    ended: { description: 'All of its processes are verified gone.', type: 'final' },
    unknown: { description: 'A process of it was not seen to end.', type: 'final' },
  },
});
