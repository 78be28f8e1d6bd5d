import { assign, setup } from 'xstate';

interface ReplayContext {
  /** The Run that is replayed. Live, it is whichever is the newest. */
  runId?: string;
  /** How many of its transitions have happened. */
  step: number;
  /** Where playing stops. */
  last: number;
}

export type ReplayEvent =
  | { type: 'step.chosen'; runId: string; step: number }
  | { type: 'play.toggled'; runId: string; last: number }
  | { type: 'live.chosen' };

export const replayMachine = setup({
  types: { context: {} as ReplayContext, events: {} as ReplayEvent },
  delays: { stepTime: 500 },
}).createMachine({
  id: 'replay',
  context: { step: Number.POSITIVE_INFINITY, last: 0 },
  initial: 'live',
  on: {
    'live.chosen': '.live',
    'step.chosen': { target: '.paused', actions: assign(({ event: { runId, step } }) => ({ runId, step })) },
    'play.toggled': {
      target: '.playing',
      actions: assign(({ context: { step }, event: { runId, last } }) => ({
        runId,
        last,
        step: step < last ? step : 1,
      })),
    },
  },
  states: {
    live: { entry: assign({ runId: undefined, step: Number.POSITIVE_INFINITY }) },
    paused: {},
    playing: {
      always: { guard: ({ context }) => context.step >= context.last, target: 'paused' },
      after: {
        stepTime: {
          target: 'playing',
          reenter: true,
          actions: assign({ step: ({ context }) => context.step + 1 }),
        },
      },
      on: { 'play.toggled': 'paused' },
    },
  },
});
