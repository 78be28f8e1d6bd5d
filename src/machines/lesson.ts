import { assign, setup } from 'xstate';
import type { Draft, LessonContext } from '../contract/lesson.ts';
import { action, work } from './effects.ts';

export type LessonMachineEvent =
  | { type: 'draft.written'; draft: Draft }
  | { type: 'draft.failed' | 'file.failed'; error: string }
  | { type: 'lesson.trusted'; fingerprint: string }
  | { type: 'lesson.promoted' | 'lesson.disabled' | 'lesson.rolledBack' | 'lesson.rejected' }
  | { type: 'file.settled' }
  | { type: 'owner.lost' };

const trusted = { 'lesson.trusted': { guard: 'isWhatWasSeen', target: 'active' } } as const;

/** A decision is stored first and the file follows, so a crash between the two leaves a state to go on from. */
const filing = {
  settling: {
    description: 'Its file is being written or removed.',
    tags: 'busy',
    entry: 'clearError',
    invoke: { src: 'settleFile' },
    on: {
      'file.settled': 'settled',
      'file.failed': { target: 'stuck', actions: 'keepError' },
      'owner.lost': { target: 'settling', reenter: true },
    },
  },
  settled: { description: 'The files match this state.' },
  stuck: {
    description:
      'Its file could not be written or removed. The next decision, or the next Host, tries again.',
    on: { 'owner.lost': 'settling' },
  },
} as const;

const inUse = { initial: 'settling', states: filing } as const;
const outOfUse = {
  initial: 'settling',
  states: { ...filing, settled: { ...filing.settled, on: { 'lesson.rejected': '#lesson.rejected' } } },
} as const;

export const lessonMachine = setup({
  types: { context: {} as LessonContext, input: {} as LessonContext, events: {} as LessonMachineEvent },
  actors: { awaitDraft: work(), settleFile: work() },
  actions: {
    stopDrafting: action(),
    keepDraft: assign(({ event }) => ('draft' in event ? { draft: event.draft } : {})),
    keepError: assign(({ event }) => ('error' in event ? { error: event.error } : {})),
    clearError: assign({ error: undefined }),
  },
  guards: {
    isWhatWasSeen: ({ context, event }) =>
      'fingerprint' in event && event.fingerprint === context.draft?.fingerprint,
  },
}).createMachine({
  id: 'lesson',
  context: ({ input }) => input,
  initial: 'drafting',
  states: {
    drafting: {
      description: 'An agent with no tools writes a skill from the Session.',
      tags: 'busy',
      invoke: { src: 'awaitDraft' },
      on: {
        'draft.written': { target: 'ready.settled', actions: 'keepDraft' },
        'draft.failed': { target: 'failed', actions: 'keepError' },
        'lesson.rejected': { target: 'rejected', actions: 'stopDrafting' },
        // The agent's Run is recovered as any other, and its end decides.
        'owner.lost': { target: 'drafting', reenter: true },
      },
    },
    ready: { description: 'It waits for a person, and no model is shown it.', ...outOfUse, on: trusted },
    active: {
      description: 'A person trusts it, and it is a skill of its Project.',
      ...inUse,
      on: { 'lesson.promoted': 'promoted', 'lesson.disabled': 'disabled', 'lesson.rolledBack': 'ready' },
    },
    promoted: {
      description: "It is one of the user's own skills, in every Project.",
      ...inUse,
      on: { 'lesson.disabled': 'disabled', 'lesson.rolledBack': 'active' },
    },
    disabled: { description: 'A person took it out of use.', ...outOfUse, on: trusted },
    rejected: { description: 'A person turned it down.', type: 'final' },
    failed: {
      description: 'No draft came of it: the Run failed, was stopped or lost, or gave no skill.',
      type: 'final',
    },
  },
});
