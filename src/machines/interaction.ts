import { assign, setup } from 'xstate';
import type { Interaction, InteractionResponse } from '../contract/interaction.ts';
import { work } from './effects.ts';

type WithoutState<Each> = Each extends unknown ? Omit<Each, 'state'> : never;
export type InteractionContext = WithoutState<Interaction>;

export type InteractionMachineEvent =
  | { type: 'response.given'; response: InteractionResponse }
  | { type: 'deadline.passed' }
  | { type: 'interaction.abandoned' }
  | { type: 'owner.lost' };

/** Why a response does not answer this Interaction, if it doesn't. */
export function faultIn(response: InteractionResponse, asked: InteractionContext): string | undefined {
  if (response.kind === 'cancel') return undefined;
  if (response.kind === 'permission' && asked.kind === 'permission') {
    const { decision } = response;
    if (decision.type === 'allow_once' && decision.note && asked.options.subject !== 'plan')
      return 'Only the approval of a plan takes a note. Send it as a message.';
    const offered = asked.options.grantSuggestions.map(({ id }) => id);
    if (!('suggestionId' in decision) || offered.includes(decision.suggestionId)) return undefined;
    return `That suggestion was not offered. The ids offered are: ${offered.join(', ') || 'none'}.`;
  }
  if (response.kind === 'question' && asked.kind === 'question') {
    const { questions } = asked.options;
    if (response.answers.length !== questions.length) {
      return `Give one answer for each question: ${questions.length} in all.`;
    }
    const single = response.answers.findIndex(
      (a, i) => Array.isArray(a) && a.length > 1 && !questions[i]?.multiple,
    );
    return single < 0 ? undefined : `Question ${single + 1} takes a single answer.`;
  }
  return `This Interaction is a ${asked.kind}, so the response's kind must be "${asked.kind}" or "cancel".`;
}

export const interactionMachine = setup({
  types: {
    context: {} as InteractionContext,
    input: {} as InteractionContext,
    events: {} as InteractionMachineEvent,
  },
  // The deadline is an absolute time, so that it holds across a restart.
  actors: { deadline: work<{ expiresAt: number | null }>() },
  actions: {
    keepResponse: assign(({ event }) => ('response' in event ? { response: event.response } : {})),
  },
  guards: {
    declines: ({ event }) => 'response' in event && event.response.kind === 'cancel',
    fits: ({ context, event }) => 'response' in event && faultIn(event.response, context) === undefined,
  },
}).createMachine({
  id: 'interaction',
  context: ({ input }) => input,
  initial: 'pending',
  states: {
    pending: {
      description: 'Any client may answer. The first valid answer wins.',
      invoke: { id: 'deadline', src: 'deadline', input: ({ context }) => ({ expiresAt: context.expiresAt }) },
      on: {
        'response.given': [
          { guard: 'declines', target: 'cancelled', actions: 'keepResponse' },
          { guard: 'fits', target: 'answered', actions: 'keepResponse' },
        ],
        'deadline.passed': 'expired',
        'interaction.abandoned': 'abandoned',
        'owner.lost': { target: 'pending', reenter: true },
      },
    },
    answered: { description: 'A person answered.', type: 'final' },
    cancelled: { description: 'A person declined. The Run goes on.', type: 'final' },
    expired: {
      description:
        'Nobody answered in time. A permission counts as rejected, and a question gets its default answer.',
      type: 'final',
    },
    abandoned: { description: 'Its Run no longer needs the answer.', type: 'final' },
  },
});
