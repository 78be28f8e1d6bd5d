import { assign, setup } from 'xstate';
import type { Delivery } from '../contract/input.ts';
import type { RunError, RunPhase } from '../contract/run.ts';
import { action, work } from './effects.ts';

export interface SessionContext {
  sessionId: string;
  /** The active Run. */
  runId?: string;
}

/** An event that the Session can't take in its state is a `conflict` for whoever asked. */
export type SessionMachineEvent =
  // `runId` is for the Run that the Input starts, if it starts one.
  | { type: 'input.offered'; inputId: string; delivery: Delivery; targetRunId?: string; runId: string }
  | { type: 'queue.resumed' }
  | { type: 'queue.ready'; runId: string }
  | { type: 'task.offered'; runId: string }
  | { type: 'stop.requested'; park: boolean; error?: RunError }
  | { type: 'interaction.opened' }
  | { type: 'interactions.closed' }
  | { type: 'run.ended'; phase: RunPhase }
  | { type: 'head.moved' }
  | { type: 'restore.planned' }
  | { type: 'restore.ended' }
  | { type: 'merge.requested' }
  | { type: 'merge.ended' }
  | { type: 'session.deleted' }
  | { type: 'owner.lost' };

const dropInput = {
  type: 'dropInput',
  params: ({ event }: { event: { inputId: string } }) => event,
} as const;
const stopRun = { type: 'stopRun', params: ({ event }: { event: { error?: RunError } }) => event } as const;

export const sessionMachine = setup({
  types: {
    context: {} as SessionContext,
    input: {} as SessionContext,
    events: {} as SessionMachineEvent,
    tags: {} as 'busy' | 'waiting',
  },
  actors: { restore: work(), merge: work() },
  actions: {
    /** Sends `queue.ready` if any Input waits. */
    offerQueue: action(),
    /** The Input stays queued until its delivery point. */
    holdInput: action(),
    parkQueue: action(),
    dropSteers: action(),
    dropInput: action<{ inputId: string }>(),
    startRun: action<string>(),
    steerRun: action(),
    stopRun: action<{ error?: RunError }>(),
    forgetContext: action(),
    noteCutMerge: action(),
  },
  guards: {
    delivery: ({ event }, wanted: Delivery[]) => 'delivery' in event && wanted.includes(event.delivery),
    aimedAtRun: ({ context, event }, wanted: Delivery) =>
      'delivery' in event && event.delivery === wanted && event.targetRunId === context.runId,
    parks: ({ event }) => 'park' in event && event.park,
    completed: ({ event }) => 'phase' in event && event.phase === 'completed',
  },
}).createMachine({
  id: 'session',
  context: ({ input }) => input,
  initial: 'idle',
  states: {
    idle: {
      description: 'No Run is active. Parked Inputs wait to be resumed.',
      entry: [assign({ runId: undefined }), 'offerQueue'],
      on: {
        'input.offered': [{ guard: { type: 'delivery', params: ['steer'] }, actions: dropInput }, 'busy'],
        'queue.resumed': { actions: 'offerQueue' },
        'queue.ready': 'busy',
        'task.offered': 'busy',
        'head.moved': { actions: 'forgetContext' },
        'restore.planned': 'restoring',
        'merge.requested': 'merging',
        'session.deleted': 'deleted',
      },
    },
    restoring: {
      description:
        'Its changes to files are undone or redone, or its head is moved far, by a stored plan that the next Host would finish.',
      tags: 'busy',
      invoke: { id: 'restore', src: 'restore' },
      on: {
        'restore.ended': { target: 'idle', actions: 'forgetContext' },
        'owner.lost': { target: 'restoring', reenter: true },
      },
    },
    merging: {
      description:
        'Its worktree is merged into the Project. One that is cut short is finished by merging again.',
      tags: 'busy',
      invoke: { id: 'merge', src: 'merge' },
      on: {
        'merge.ended': 'idle',
        'owner.lost': { target: 'idle', actions: 'noteCutMerge' },
      },
    },
    busy: {
      description: 'A Run is active.',
      tags: 'busy',
      entry: [
        assign({ runId: ({ event }) => ('runId' in event ? event.runId : undefined) }),
        { type: 'startRun', params: ({ context }) => context.runId as string },
      ],
      exit: 'dropSteers',
      initial: 'working',
      on: {
        'input.offered': [
          { guard: { type: 'aimedAtRun', params: 'steer' }, actions: 'steerRun' },
          { guard: { type: 'delivery', params: ['steer'] }, actions: dropInput },
          {
            guard: { type: 'aimedAtRun', params: 'redirect' },
            target: '.stopping',
            actions: { type: 'stopRun', params: {} },
          },
          { guard: { type: 'delivery', params: ['after_turn', 'after_run'] }, actions: 'holdInput' },
        ],
        'stop.requested': [
          { guard: 'parks', target: '.stopping', actions: ['parkQueue', stopRun] },
          { target: '.stopping', actions: stopRun },
        ],
        'run.ended': [
          { guard: 'completed', target: 'idle' },
          { target: 'idle', actions: 'parkQueue' },
        ],
        'owner.lost': { actions: 'parkQueue' },
      },
      states: {
        working: {
          description: 'The agent is at work.',
          on: { 'interaction.opened': 'waiting' },
        },
        waiting: {
          description: 'The Run waits for a person.',
          tags: 'waiting',
          on: { 'interactions.closed': 'working' },
        },
        stopping: {
          description: 'The Run was told to stop. Inputs sent from now on start the next one.',
          entry: 'dropSteers',
          on: {
            'input.offered': { guard: { type: 'delivery', params: ['steer'] }, actions: dropInput },
            'run.ended': '#session.idle',
          },
        },
      },
    },
    deleted: { description: 'The Session is gone.', type: 'final' },
  },
});
