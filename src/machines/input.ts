import { assign, setup } from 'xstate';
import type { Delivery } from '../contract/input.ts';

export interface InputContext {
  sessionId: string;
  inputId: string;
  delivery: Delivery;
  runId?: string;
  entryId?: string;
}

export type InputMachineEvent =
  | { type: 'input.delivered'; runId: string; entryId: string }
  | { type: 'input.withdrawn' }
  | { type: 'input.dropped' }
  | { type: 'queue.parked' }
  | { type: 'queue.resumed' };

export const inputMachine = setup({
  types: { context: {} as InputContext, input: {} as InputContext, events: {} as InputMachineEvent },
  guards: {
    isSteer: ({ context }) => context.delivery === 'steer',
    isNoSteer: ({ context }) => context.delivery !== 'steer',
  },
}).createMachine({
  id: 'input',
  context: ({ input }) => input,
  initial: 'queued',
  states: {
    queued: {
      description: 'Stored, and not yet shown to the model.',
      initial: 'waiting',
      on: { 'input.withdrawn': { guard: 'isNoSteer', target: 'withdrawn' } },
      states: {
        waiting: {
          description: 'It goes to the model at its next delivery point.',
          on: {
            'input.delivered': {
              target: '#input.submitted',
              actions: assign(({ event: { runId, entryId } }) => ({ runId, entryId })),
            },
            'input.dropped': { guard: 'isSteer', target: '#input.dropped' },
            'queue.parked': [{ guard: 'isSteer', target: '#input.dropped' }, 'parked'],
          },
        },
        parked: {
          description: 'Kept through a Stop, a failure or a restart, until someone resumes it.',
          on: { 'queue.resumed': 'waiting' },
        },
      },
    },
    submitted: { description: "It is in the model's context.", type: 'final' },
    withdrawn: { description: 'It was taken back.', type: 'final' },
    dropped: { description: 'A steer whose Run ended first.', type: 'final' },
  },
});
