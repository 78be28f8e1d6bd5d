import { assign, setup, stateIn, transition } from 'xstate';
import type { StateValue } from '../contract/common.ts';
import type { ExitContext, ExitReceipt } from '../contract/exit.ts';
import { limits } from '../contract/limits.ts';
import { action, work } from './effects.ts';

export type OwnedWork = Pick<ExitContext, 'runIds' | 'actorTurns' | 'operationIds' | 'withdrawnInputs'>;

export type ExitMachineEvent =
  // The first request and each repeat. `held` is whether another client, or other work, holds the Host.
  | { type: 'exit.requested'; held: boolean }
  | { type: 'work.found'; work: OwnedWork }
  | { type: 'cleanup.ended'; outcome: 'succeeded' | 'unknown' | 'failed'; issues: string[] }
  | { type: 'host.checked'; held: boolean }
  | { type: 'host.closed'; clean: boolean }
  | { type: 'process.gone' }
  | { type: 'owner.lost' };

const issue = (text: string) => ({ type: 'addIssue', params: text }) as const;

const retried = { 'exit.requested': { target: 'pending', actions: 'clearIssues' } } as const;
const asked = {
  'exit.requested': [
    { guard: 'wantsHeldHost', target: 'protected' },
    { guard: 'wantsShutdown', target: 'accepted' },
  ],
} as const;

export const exitMachine = setup({
  types: { context: {} as ExitContext, input: {} as ExitContext, events: {} as ExitMachineEvent },
  actors: { cleanUp: work(), checkHost: work() },
  actions: {
    closeHost: action(),
    keepWork: assign(({ event }) => ('work' in event ? event.work : {})),
    keepIssues: assign(({ event }) => ('issues' in event ? { issues: event.issues } : {})),
    addIssue: assign(({ context }, text: string) => ({ issues: [...context.issues, text] })),
    clearIssues: assign({ issues: [] }),
  },
  guards: {
    outcome: ({ event }, outcome: string) => 'outcome' in event && event.outcome === outcome,
    wantsShutdown: ({ context }) => context.shutdownHost,
    wantsHeldHost: ({ context, event }) => context.shutdownHost && 'held' in event && event.held,
    clean: ({ event }) => 'clean' in event && event.clean,
  },
  // A little longer than a Stop may take, so that a Run's own verdict comes first.
  delays: { cleanupDeadline: limits.stopConfirmMs + 2000 },
}).createMachine({
  id: 'exit',
  context: ({ input }) => input,
  type: 'parallel',
  states: {
    cleanup: {
      description: "The end of this client's own work.",
      initial: 'pending',
      states: {
        pending: {
          description: 'Its Inputs are withdrawn, and its Runs and processes told to end.',
          invoke: { id: 'cleanUp', src: 'cleanUp' },
          after: { cleanupDeadline: { target: 'unknown', actions: issue('Some work did not end in time.') } },
          on: {
            'work.found': { actions: 'keepWork' },
            'cleanup.ended': [
              { guard: { type: 'outcome', params: 'succeeded' }, target: 'succeeded' },
              { guard: { type: 'outcome', params: 'failed' }, target: 'failed', actions: 'keepIssues' },
              { target: 'unknown', actions: 'keepIssues' },
            ],
            'owner.lost': {
              target: 'unknown',
              actions: issue('The Host was lost before the cleanup ended.'),
            },
          },
        },
        succeeded: { description: 'Every executor and process is verified gone.', type: 'final' },
        unknown: {
          description: 'Something was not seen to end. Repeat the request to try again.',
          on: retried,
        },
        failed: {
          description: 'The cleanup could not be done. Repeat the request to try again.',
          on: retried,
        },
      },
    },
    host: {
      description: 'The end of the Host.',
      initial: 'not_requested',
      states: {
        not_requested: { description: 'The Host was not asked to end.', on: asked },
        protected: { description: 'Another client, or other work, holds the Host.', on: asked },
        accepted: {
          description: 'The Host is to end.',
          initial: 'awaitingCleanup',
          on: { 'owner.lost': 'unknown' },
          states: {
            awaitingCleanup: {
              description: 'The cleanup comes first.',
              always: [
                { guard: stateIn({ cleanup: 'succeeded' }), target: 'checking' },
                { guard: stateIn({ cleanup: 'unknown' }), target: '#exit.host.failed' },
                { guard: stateIn({ cleanup: 'failed' }), target: '#exit.host.failed' },
              ],
            },
            checking: {
              description: 'Someone may have come meanwhile.',
              invoke: { id: 'checkHost', src: 'checkHost' },
              on: { 'host.checked': [{ guard: 'wantsHeldHost', target: '#exit.host.protected' }, 'closing'] },
            },
            closing: {
              description: 'The Host is shutting down.',
              entry: 'closeHost',
              on: { 'host.closed': [{ guard: 'clean', target: 'closed' }, '#exit.host.unknown'] },
            },
            closed: {
              description: 'A clean shutdown is stored. The process has yet to be seen gone.',
              on: { 'process.gone': '#exit.host.succeeded', 'owner.lost': {} },
            },
          },
        },
        succeeded: { description: 'It shut down cleanly, and that very process is gone.', type: 'final' },
        unknown: { description: 'It was lost, with no clean shutdown stored.', type: 'final' },
        failed: { description: 'It stays, since the cleanup was not verified.', on: asked },
      },
    },
  },
});

export function toReceipt({ value, context }: { value: StateValue; context: ExitContext }): ExitReceipt {
  const regions = value as Record<'cleanup' | 'host', StateValue>;
  const host = typeof regions.host === 'string' ? regions.host : 'accepted';
  const states = { cleanup: { state: regions.cleanup }, host: { state: host } } as Pick<
    ExitReceipt,
    'cleanup' | 'host'
  >;
  return { ...context, ...states, state: value, accepted: true, replacementRunning: false };
}

export function contextOf(receipt: ExitReceipt): ExitContext {
  const { cleanup, host, state, accepted, replacementRunning, ...context } = receipt;
  return context;
}

/** What a receipt means now, given what has become of its Host. A reader needs no Host to work this out. */
export function receiptNow(
  receipt: ExitReceipt,
  facts: { isLost: boolean; isProcessGone: boolean; replacementRunning: boolean },
): ExitReceipt {
  let snapshot = exitMachine.resolveState({ value: receipt.state, context: contextOf(receipt) });
  if (facts.isLost || facts.isProcessGone)
    [snapshot] = transition(exitMachine, snapshot, { type: 'owner.lost' });
  if (facts.isProcessGone) [snapshot] = transition(exitMachine, snapshot, { type: 'process.gone' });
  return { ...toReceipt(snapshot), replacementRunning: facts.replacementRunning };
}
