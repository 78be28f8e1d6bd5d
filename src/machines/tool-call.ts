import { assign, setup } from 'xstate';
import type { InteractionResponse, Prompt } from '../contract/interaction.ts';
import { action, type NextWork, nextWork, work } from './effects.ts';

/** What the model reads of a call. */
export interface Outcome {
  text: string;
  isError: boolean;
}

/** A person's go-ahead, and what they were shown. */
export interface Approval {
  response?: InteractionResponse;
  shown: string;
}

export interface ToolCallContext {
  toolCallId: string;
  name: string;
  approval?: Approval;
  outcome?: Outcome;
  /** A person's answer to whether its changes are kept. */
  isKept?: boolean;
}

export type ToolCallMachineEvent =
  | { type: 'turn.came' }
  | { type: 'gate.allowed'; next?: NextWork }
  | { type: 'gate.asked'; prompt: Prompt }
  | { type: 'call.approved'; approval: Approval }
  // By the gate, a person, a steer or a Stop.
  | { type: 'call.refused'; reason: string }
  // Stopped in the moment between storing its start and starting.
  | { type: 'call.cancelled'; reason: string }
  | { type: 'tool.returned'; outcome: Outcome; confirmed: boolean }
  // It ran to its end, and its result is an error. The log keeps only an event's name.
  | { type: 'tool.failed'; outcome: Outcome }
  // It ran to its end, and changed files that other programs run. That was taken back first.
  | { type: 'changes.held'; outcome: Outcome; prompt: Prompt }
  | { type: 'changes.answered'; isKept: boolean; note: string }
  | { type: 'changes.settled'; problems: string[] }
  | { type: 'owner.lost' };

const lost: Outcome = {
  text: 'The outcome of this call is unknown: it started, but its end was not seen. It may have had its effect in full, in part or not at all. Check before you repeat it.',
  isError: true,
};

const unanswered = 'Nobody answered, so what this command changed in those files stays undone.';
const cutShort = 'The Host was lost while it carried that out, so check those files.';

export const toolCallMachine = setup({
  types: { context: {} as ToolCallContext, input: {} as ToolCallContext, events: {} as ToolCallMachineEvent },
  actors: { check: work(), execute: work<NextWork>(), settle: work() },
  actions: {
    ask: action<Prompt>(),
    abandonInteraction: action(),
    keepReason: assign(({ event }) =>
      'reason' in event ? { outcome: { text: event.reason, isError: true } } : {},
    ),
    keepOutcome: assign({ outcome: ({ event }) => ('outcome' in event ? event.outcome : lost) }),
    addNotes: assign({
      outcome: ({ context: { outcome = lost } }, notes: string[]) => ({
        ...outcome,
        text: [outcome.text, ...notes.map((note) => `[${note}]`)].join('\n'),
      }),
    }),
  },
  guards: { confirmed: ({ event }) => 'confirmed' in event && event.confirmed },
}).createMachine({
  id: 'toolCall',
  context: ({ input }) => input,
  initial: 'prepared',
  states: {
    prepared: {
      description: 'Stored, and not started.',
      initial: 'queued',
      on: {
        'call.refused': { target: 'not_executed', actions: 'keepReason' },
      },
      states: {
        queued: { description: 'It waits for the calls before it.', on: { 'turn.came': 'checking' } },
        checking: {
          description: 'The permission gate judges it; again after an approval, as things may have changed.',
          invoke: { id: 'check', src: 'check' },
          on: {
            'gate.allowed': '#toolCall.executing',
            'gate.asked': { target: 'asking', actions: { type: 'ask', params: ({ event }) => event.prompt } },
            'owner.lost': 'queued',
          },
        },
        asking: {
          description: 'It waits for a person.',
          exit: 'abandonInteraction',
          on: {
            'call.approved': {
              target: 'checking',
              actions: assign({ approval: ({ event }) => event.approval }),
            },
          },
        },
      },
    },
    executing: {
      description: 'The tool runs. It is never run again.',
      invoke: { id: 'execute', src: 'execute', input: nextWork },
      on: {
        'tool.returned': [
          { guard: 'confirmed', target: 'completed', actions: 'keepOutcome' },
          { target: 'unknown', actions: 'keepOutcome' },
        ],
        'tool.failed': { target: 'completed', actions: 'keepOutcome' },
        'changes.held': {
          target: 'holding',
          actions: ['keepOutcome', { type: 'ask', params: ({ event }) => event.prompt }],
        },
        'call.cancelled': { target: 'not_executed', actions: 'keepReason' },
        'owner.lost': { target: 'unknown', actions: 'keepOutcome' },
      },
    },
    holding: {
      description:
        'Its command has ended, and changed files that other programs run. Clients see it as executing.',
      initial: 'asking',
      states: {
        asking: {
          description:
            'The change is undone, and a person is asked whether to keep it. The question outlives its Host.',
          exit: 'abandonInteraction',
          on: {
            'changes.answered': {
              target: 'settling',
              actions: [
                assign({ isKept: ({ event }) => event.isKept }),
                { type: 'addNotes', params: ({ event }) => [event.note] },
              ],
            },
            'call.refused': {
              target: '#toolCall.completed',
              actions: { type: 'addNotes', params: [unanswered] },
            },
          },
        },
        settling: {
          description: 'The files are made as the answer says.',
          invoke: { id: 'settle', src: 'settle' },
          on: {
            'changes.settled': {
              target: '#toolCall.completed',
              actions: { type: 'addNotes', params: ({ event }) => event.problems },
            },
            'owner.lost': {
              target: '#toolCall.completed',
              actions: { type: 'addNotes', params: [cutShort] },
            },
          },
        },
      },
    },
    completed: { description: 'It ran and ended. Its result may be an error.', type: 'final' },
    not_executed: { description: 'It was refused or skipped, and had no effect.', type: 'final' },
    unknown: { description: 'It started, and its end was not seen.', type: 'final' },
  },
});
