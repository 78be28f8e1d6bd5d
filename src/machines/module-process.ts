import { setup } from 'xstate';
import { limits } from '../contract/limits.ts';
import { action, work } from './effects.ts';

export type ModuleProcessEvent =
  | { type: 'call.started' }
  // Each was answered, or given up.
  | { type: 'calls.ended' }
  // Its file has changed, or a call was given up and may still be at work.
  | { type: 'retire.requested' }
  | { type: 'process.lost' }
  | { type: 'process.ended'; gone: boolean };

const lost = { 'process.lost': { target: 'ending', actions: 'reportLoss' } } as const;

/** One process of an extension module. */
export const moduleProcessMachine = setup({
  types: { events: {} as ModuleProcessEvent },
  actors: { endProcess: work() },
  actions: { reportLoss: action() },
  guards: { gone: ({ event }) => 'gone' in event && event.gone },
  delays: { idleness: limits.moduleIdleMs },
}).createMachine({
  id: 'moduleProcess',
  initial: 'idle',
  states: {
    idle: {
      description: 'No call is in flight. Unneeded for long, it is ended.',
      after: { idleness: 'ending' },
      on: { 'call.started': 'calling', 'retire.requested': 'ending', ...lost },
    },
    calling: {
      description: 'Calls are in flight.',
      on: { 'call.started': {}, 'calls.ended': 'idle', 'retire.requested': 'draining', ...lost },
    },
    draining: {
      description: 'New calls go to a new process. Those in flight still get their answers.',
      on: { 'calls.ended': 'ending', ...lost },
    },
    ending: {
      description: 'It and all that it started were told to end.',
      invoke: { id: 'endProcess', src: 'endProcess' },
      on: { 'process.ended': [{ guard: 'gone', target: 'ended' }, 'unknown'] },
    },
    ended: { description: 'All of its processes are verified gone.', type: 'final' },
    unknown: { description: 'A process of it was not seen to end.', type: 'final' },
  },
});
