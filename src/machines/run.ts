import { assign } from 'xstate';
import type { RunContext } from '../contract/run.ts';
import { nextWork } from './effects.ts';
import { onFailure } from './retry.ts';
import {
  checkFailed,
  cutTooOften,
  invalidOutput,
  looped,
  lostError,
  neverContent,
  stayedEmpty,
  unconfirmed,
} from './run-errors.ts';
import { outputFaultOf, type RunMachineEvent } from './run-events.ts';

import { noFailures, type RunInput, runSetup } from './run-setup.ts';

export type { RunInput, RunMachineEvent };

const untilRetry = {
  exit: 'forgetRetry',
  after: { retryWait: [{ guard: 'wasCompacting', target: 'compacting' }, { target: 'preparing' }] },
} as const;

const startTools = {
  type: 'startTools',
  params: ({ context }: { context: RunContext }) => context.pendingTools[0] ?? [],
} as const;

export const runMachine = runSetup.createMachine({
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
          { guard: 'inFlight', target: 'unknown', actions: { type: 'setError', params: lostError } },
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
            'inserts.needed': {
              target: 'usingTools',
              actions: assign({ pendingTools: ({ event }) => event.tools }),
            },
            'until.added': {
              actions: assign({
                until: ({ context, event }) => [...(context.until ?? []), ...event.commands],
              }),
            },
            'trust.needed': {
              target: 'waiting',
              actions: { type: 'ask', params: ({ event }) => event.prompt },
            },
          },
        },
        waiting: {
          description:
            "A person is asked whether the Project's own config, or other agents' MCP servers, are to be trusted.",
          exit: 'abandonInteractions',
          on: { 'trust.settled': 'preparing', 'owner.lost': { guard: 'onlyWaiting' } },
        },
        requesting: {
          description: 'The model is answering.',
          invoke: { id: 'request', src: 'request', input: nextWork },
          on: {
            'request.replied': [
              { guard: 'callsTools', target: 'usingTools', actions: 'countReply' },
              { guard: 'steered', target: 'preparing', actions: 'countReply' },
              { target: 'finishing', actions: ['countReply', 'keepResult'] },
            ],
            'request.cut': [
              {
                guard: 'canGoOn',
                target: 'preparing',
                actions: [
                  'keepDrafts',
                  'countShortReply',
                  { type: 'askToGoOn', params: ({ event }) => event },
                ],
              },
              {
                target: '#run.failed',
                actions: { type: 'setError', params: ({ event }) => cutTooOften(event.error) },
              },
            ],
            'request.empty': [
              { guard: 'canAskAgain', target: 'preparing', actions: ['countShortReply', 'askAgain'] },
              // A model may have nothing to add to what its tools did.
              { guard: 'hasWorked', target: 'finishing', actions: ['keepResult', 'noteSilence'] },
              { target: '#run.failed', actions: { type: 'setError', params: stayedEmpty } },
            ],
            'request.failed': onFailure('preparing'),
          },
        },
        finishing: {
          description: 'The model has stopped. Whether the work is done is decided here.',
          // The reply is judged first, since that costs nothing, and the checks then run once, on the final files.
          always: [
            {
              guard: 'invalidTooOften',
              target: '#run.failed',
              actions: [
                'dropResult',
                { type: 'setError', params: ({ event }) => invalidOutput(outputFaultOf(event)) },
              ],
            },
            {
              guard: 'invalidAtLastIteration',
              target: '#run.failed',
              actions: ['dropResult', 'reportIterations'],
            },
            {
              guard: 'invalidOutput',
              target: 'preparing',
              actions: [
                'dropResult',
                'countInvalidOutput',
                { type: 'askForOutput', params: ({ event }) => outputFaultOf(event) },
              ],
            },
            { guard: 'hasChecks', target: 'checking', actions: ['listChecks', 'forgetInvalidOutputs'] },
            { guard: 'hasStopHooks', target: 'askingHooks', actions: 'forgetInvalidOutputs' },
            '#run.completed',
          ],
        },
        askingHooks: {
          description: "The user's Stop hooks run, and may send the model back to work.",
          invoke: { id: 'askHooks', src: 'askHooks' },
          exit: 'leaveChecks',
          on: {
            'hooks.answered': [
              { guard: 'steered', target: 'preparing' },
              { guard: 'noObjection', target: '#run.completed', actions: 'keepResult' },
              {
                guard: 'sentBackTooOften',
                target: '#run.failed',
                actions: { type: 'setError', params: ({ event }) => neverContent(event.objection) },
              },
              { guard: 'outOfIterations', target: '#run.failed', actions: 'reportIterations' },
              {
                target: 'preparing',
                actions: [
                  'countSentBack',
                  { type: 'passOnObjection', params: ({ event }) => event.objection ?? '' },
                ],
              },
            ],
          },
        },
        checking: {
          description: 'The Host runs the commands that must pass, each as a tool call.',
          entry: 'startCheck',
          exit: 'leaveChecks',
          on: {
            'check.ended': [
              {
                guard: 'unconfirmed',
                target: '#run.stopping',
                actions: { type: 'setError', params: unconfirmed },
              },
              { guard: 'steered', target: 'preparing' },
              { guard: 'moreChecks', actions: ['strikeCheck', 'startCheck'] },
              { guard: 'passed', target: 'finishing', actions: 'keepResult' },
              {
                guard: 'cannotMend',
                target: '#run.failed',
                actions: { type: 'setError', params: ({ context, event }) => checkFailed(context, event) },
              },
              { guard: 'outOfIterations', target: '#run.failed', actions: 'reportIterations' },
              { target: 'preparing', actions: ['countFailedCheck', 'askToMend'] },
            ],
            'steer.queued': { actions: 'skipTools' },
            'owner.lost': { guard: 'onlyWaiting' },
          },
        },
        backingOff: { description: 'An attempt failed, and the next one waits.', ...untilRetry },
        awaitingReset: {
          description: "A provider's usage limit is reached, until it resets.",
          ...untilRetry,
        },
        usingTools: {
          description: "The model's calls run in order, reads side by side. So do a skill's commands.",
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
              {
                guard: 'loopsUnattended',
                target: '#run.failed',
                actions: ['strikeTool', { type: 'setError', params: ({ event }) => looped(event.repeat) }],
              },
              {
                guard: 'loops',
                target: 'looping',
                actions: ['strikeTool', assign({ repeat: ({ event }) => event.repeat })],
              },
              {
                guard: 'repeats',
                target: 'preparing',
                actions: ['strikeTool', { type: 'warnOfLoop', params: ({ event }) => event.repeat }],
              },
              { target: 'preparing', actions: 'strikeTool' },
            ],
            'steer.queued': { actions: 'skipTools' },
            'owner.lost': { guard: 'onlyWaiting', actions: startTools },
          },
        },
        looping: {
          description: 'The model repeats itself despite a warning. A person is asked whether it may go on.',
          entry: 'askAboutLoop',
          exit: ['abandonInteractions', 'forgetRepeat'],
          on: {
            'loop.allowed': {
              target: 'preparing',
              actions: { type: 'passOnAdvice', params: ({ event }) => event.advice },
            },
            'loop.refused': {
              target: '#run.failed',
              actions: { type: 'setError', params: ({ event }) => looped(event.repeat) },
            },
            'steer.queued': 'preparing',
            'owner.lost': { guard: 'onlyWaiting' },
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
              { target: 'preparing', actions: assign(noFailures) },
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
        'check.ended': { guard: 'unconfirmed', actions: { type: 'setError', params: unconfirmed } },
        'work.ended': [
          { guard: 'leftUnconfirmed', target: 'unknown' },
          { guard: 'hasError', target: 'failed' },
          'interrupted',
        ],
        'owner.lost': [
          { guard: 'inFlight', target: 'unknown', actions: { type: 'setError', params: lostError } },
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
