import { assertEvent, assign, setup } from 'xstate';
import type { Prompt } from '../contract/interaction.ts';
import { limits } from '../contract/limits.ts';
import type { RunContext, RunError } from '../contract/run.ts';
import { action, work } from './effects.ts';
import {
  canCompact,
  canFallBack,
  canRetry,
  type FailedAttempt,
  finalError,
  onFailure,
  overflowOf,
  waitMs,
} from './retry.ts';
import { hostLost, unconfirmed } from './run-errors.ts';

export type RunInput = Pick<RunContext, 'runId' | 'sessionId' | 'kind' | 'owner' | 'startedAt'> &
  Partial<Pick<RunContext, 'pendingTools'>>;
type Result = NonNullable<RunContext['result']>;

export type RunMachineEvent =
  | { type: 'trust.needed'; prompt: Prompt }
  | { type: 'trust.settled' }
  // `rechosen`: a fallback stood in for a provider or model that is no longer the Session's.
  | { type: 'context.prepared'; underPressure: boolean; rechosen?: boolean }
  | { type: 'request.replied'; tools: string[][]; result: Result; steered: boolean }
  | ({ type: 'request.failed' } & FailedAttempt)
  | { type: 'compaction.ended'; result: Result }
  | { type: 'tool.ended'; id: string; confirmed: boolean; result: Result; maxIterations: number }
  | { type: 'workflow.ended'; result?: Result; error?: RunError }
  | { type: 'steer.queued' }
  | { type: 'step.failed'; error: RunError }
  | { type: 'stop.requested'; error?: RunError }
  | { type: 'agent.ended'; confirmed: boolean }
  | { type: 'work.ended' }
  | { type: 'owner.lost'; inFlight: boolean; waiting: boolean };

function attemptOf(event: RunMachineEvent): FailedAttempt {
  assertEvent(event, 'request.failed');
  return event;
}

function toolsLeft({ pendingTools }: RunContext, event: RunMachineEvent): string[][] {
  assertEvent(event, 'tool.ended');
  return pendingTools
    .map((group) => group.filter((id) => id !== event.id))
    .filter((group) => group.length > 0);
}

const startTools = {
  type: 'startTools',
  params: ({ context }: { context: RunContext }) => context.pendingTools[0] ?? [],
} as const;

export const runMachine = setup({
  types: {
    context: {} as RunContext,
    input: {} as RunInput,
    events: {} as RunMachineEvent,
    tags: {} as 'active' | 'ended',
  },
  actors: {
    prepare: work(),
    request: work(),
    compact: work(),
    /** Sends `work.ended` once every request and tool has confirmed its end. */
    awaitWork: work(),
  },
  actions: {
    startTools: action<string[]>(),
    startWorkflow: action(),
    ask: action<Prompt>(),
    abandonInteractions: action(),
    skipTools: action(),
    stopTools: action(),
    noteFallback: action<string>(),
    /** Text that streamed without a finish stays for people, unless another attempt takes its place. */
    keepDrafts: action(),
    discardDrafts: action(),
    countCompaction: assign({ compactions: ({ context }) => context.compactions + 1 }),
    noteOverflow: assign({
      overflow: ({ context, event }) => context.overflow ?? overflowOf(attemptOf(event)),
    }),
    nextRoute: assign({ route: ({ context }) => context.route + 1, failures: 0 }),
    followChoice: assign(({ event }) =>
      'rechosen' in event && event.rechosen ? { route: 0, failures: 0 } : {},
    ),
    planRetry: assign(({ context, event }, again: string) => {
      const attempt = attemptOf(event);
      const wait = waitMs(context, attempt);
      const retry = { reason: attempt.failure.message, waitMs: wait, at: attempt.at + wait };
      return { failures: context.failures + 1, retry: { ...retry, compacting: again === 'compacting' } };
    }),
    giveUp: assign({ error: ({ context, event }) => finalError(context, attemptOf(event)) }),
    countReply: assign(({ context, event }) => {
      assertEvent(event, 'request.replied');
      return {
        iterations: context.iterations + 1,
        failures: 0,
        compactions: 0,
        overflow: undefined,
        pendingTools: event.tools,
      };
    }),
    strikeTool: assign({ pendingTools: ({ context, event }) => toolsLeft(context, event) }),
    keepResult: assign({ result: ({ event }) => ('result' in event ? event.result : undefined) }),
    keepError: assign({ error: ({ event }) => ('error' in event ? event.error : undefined) }),
    setError: assign({ error: (_, error: RunError) => error }),
    reportIterations: assign({
      error: ({ context }): RunError => ({
        kind: 'max_iterations',
        message: `The Run made ${context.iterations} model requests, its limit (maxIterations). Send another Input to go on.`,
      }),
    }),
  },
  guards: {
    kind: ({ context }, kind: RunContext['kind']) => context.kind === kind,
    shouldCompact: ({ context, event }) =>
      event.type === 'context.prepared' && event.underPressure && context.compactions === 0,
    callsTools: ({ event }) => 'tools' in event && event.tools.length > 0,
    steered: ({ event }) => 'steered' in event && event.steered,
    canCompact: ({ context, event }) => canCompact(context, attemptOf(event)),
    canRetry: ({ context, event }) => canRetry(context, attemptOf(event)),
    canFallBack: ({ context, event }) => canFallBack(context, attemptOf(event)),
    wasCompacting: ({ context }) => context.retry?.compacting === true,
    bringsResult: ({ event }) => 'result' in event && event.result !== undefined,
    bringsUnconfirmed: ({ event }) => 'error' in event && event.error?.kind === 'unconfirmed',
    unconfirmed: ({ event }) => 'confirmed' in event && !event.confirmed,
    moreTools: ({ context, event }) => toolsLeft(context, event).length > 0,
    outOfIterations: ({ context, event }) =>
      'maxIterations' in event && context.iterations >= event.maxIterations,
    inFlight: ({ event }) => 'inFlight' in event && event.inFlight,
    onlyWaiting: ({ event }) => 'waiting' in event && event.waiting && !event.inFlight,
    leftUnconfirmed: ({ context }) => context.error?.kind === 'unconfirmed',
    hasError: ({ context }) => context.error !== undefined,
  },
  delays: {
    retryWait: ({ context }) => context.retry?.waitMs ?? 0,
    stopDeadline: limits.stopConfirmMs,
  },
}).createMachine({
  id: 'run',
  context: ({ input }) => ({
    iterations: 0,
    failures: 0,
    route: 0,
    compactions: 0,
    pendingTools: [],
    ...input,
  }),
  initial: 'running',
  states: {
    running: {
      description: 'The agent works: model requests and tool calls, until it stops.',
      tags: 'active',
      initial: 'starting',
      exit: 'keepDrafts',
      on: {
        'stop.requested': { target: 'stopping', actions: 'keepError' },
        'step.failed': { target: 'failed', actions: 'keepError' },
        'owner.lost': [
          { guard: 'inFlight', target: 'unknown', actions: { type: 'setError', params: hostLost } },
          'interrupted',
        ],
      },
      states: {
        starting: {
          description: 'Its kind decides where it begins.',
          always: [
            { guard: { type: 'kind', params: 'tool' }, target: 'usingTools' },
            {
              guard: { type: 'kind', params: 'compaction' },
              target: 'compacting',
              actions: 'countCompaction',
            },
            { guard: { type: 'kind', params: 'workflow' }, target: 'conducting' },
            'preparing',
          ],
        },
        preparing: {
          description: 'Waiting Inputs join, and the history becomes a request.',
          invoke: { id: 'prepare', src: 'prepare' },
          on: {
            'context.prepared': [
              { guard: 'shouldCompact', target: 'compacting', actions: ['followChoice', 'countCompaction'] },
              { target: 'requesting', actions: 'followChoice' },
            ],
            'trust.needed': {
              target: 'waiting',
              actions: { type: 'ask', params: ({ event }) => event.prompt },
            },
          },
        },
        waiting: {
          description: "A person is asked whether the Project's own config is to be trusted.",
          exit: 'abandonInteractions',
          on: { 'trust.settled': 'preparing', 'owner.lost': { guard: 'onlyWaiting' } },
        },
        requesting: {
          description: 'The model is answering.',
          invoke: { id: 'request', src: 'request' },
          on: {
            'request.replied': [
              { guard: 'callsTools', target: 'usingTools', actions: 'countReply' },
              { guard: 'steered', target: 'preparing', actions: 'countReply' },
              { target: '#run.completed', actions: ['countReply', 'keepResult'] },
            ],
            'request.failed': onFailure('preparing'),
          },
        },
        backingOff: {
          description: 'An attempt failed, and the next one waits.',
          exit: assign({ retry: undefined }),
          after: { retryWait: [{ guard: 'wasCompacting', target: 'compacting' }, { target: 'preparing' }] },
        },
        usingTools: {
          description: "Tools run in the model's order, reads side by side.",
          entry: startTools,
          on: {
            'tool.ended': [
              {
                guard: 'unconfirmed',
                target: '#run.stopping',
                actions: { type: 'setError', params: unconfirmed },
              },
              { guard: 'moreTools', actions: ['strikeTool', startTools] },
              {
                guard: { type: 'kind', params: 'tool' },
                target: '#run.completed',
                actions: ['strikeTool', 'keepResult'],
              },
              {
                guard: 'outOfIterations',
                target: '#run.failed',
                actions: ['strikeTool', 'reportIterations'],
              },
              { target: 'preparing', actions: 'strikeTool' },
            ],
            'steer.queued': { actions: 'skipTools' },
            'owner.lost': { guard: 'onlyWaiting', actions: startTools },
          },
        },
        compacting: {
          description: 'The model sums up the older context, to make room.',
          invoke: { id: 'compact', src: 'compact' },
          on: {
            'compaction.ended': [
              {
                guard: { type: 'kind', params: 'compaction' },
                target: '#run.completed',
                actions: 'keepResult',
              },
              { target: 'preparing', actions: assign({ failures: 0 }) },
            ],
            'request.failed': onFailure('compacting'),
          },
        },
        conducting: {
          description: "A workflow's own machine is at work, with an agent for each step.",
          entry: 'startWorkflow',
          exit: 'abandonInteractions',
          on: {
            'workflow.ended': [
              { guard: 'bringsResult', target: '#run.completed', actions: 'keepResult' },
              { target: '#run.stopping', actions: 'keepError' },
            ],
            'owner.lost': { guard: 'onlyWaiting' },
          },
        },
      },
    },
    stopping: {
      description: 'Its work was told to end, and has yet to confirm it.',
      tags: 'active',
      entry: [assign({ pendingTools: [] }), 'stopTools'],
      invoke: { id: 'awaitWork', src: 'awaitWork' },
      after: { stopDeadline: { target: 'unknown', actions: { type: 'setError', params: unconfirmed } } },
      on: {
        'tool.ended': { guard: 'unconfirmed', actions: { type: 'setError', params: unconfirmed } },
        'agent.ended': { guard: 'unconfirmed', actions: { type: 'setError', params: unconfirmed } },
        'workflow.ended': { guard: 'bringsUnconfirmed', actions: 'keepError' },
        'work.ended': [
          { guard: 'leftUnconfirmed', target: 'unknown' },
          { guard: 'hasError', target: 'failed' },
          'interrupted',
        ],
        'owner.lost': [
          { guard: 'inFlight', target: 'unknown', actions: { type: 'setError', params: hostLost } },
          { guard: 'leftUnconfirmed', target: 'unknown' },
          'interrupted',
        ],
      },
    },
    completed: { description: 'The model finished, and all is stored.', tags: 'ended', type: 'final' },
    failed: { description: "It can't go on. Its error says why.", tags: 'ended', type: 'final' },
    interrupted: { description: 'It was stopped, and its work has ended.', tags: 'ended', type: 'final' },
    unknown: { description: 'Work was in flight, and its end was not seen.', tags: 'ended', type: 'final' },
  },
});
