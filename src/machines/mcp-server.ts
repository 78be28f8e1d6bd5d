import { assign, setup } from 'xstate';
import { limits } from '../contract/limits.ts';
import { doubled } from './backoff.ts';
import { work } from './effects.ts';

export interface McpServerInput {
  enabled: boolean;
  /** What is wrong with its entry. */
  error?: string;
}

export interface McpServerContext extends McpServerInput {
  /** Ends in a row that nobody asked for. `error` is the cause of the latest. */
  failures: number;
}

export type McpServerEvent =
  | { type: 'server.needed' }
  | { type: 'restart.requested' }
  | { type: 'tools.listed' }
  | { type: 'call.started' }
  | { type: 'calls.ended' }
  | { type: 'link.lost'; error: string }
  // It answered 401, and no refresh helped; or 403, for one request that the login does not cover.
  | { type: 'token.refused'; error: string }
  | { type: 'scope.refused'; error: string }
  | { type: 'login.changed' }
  // The Host itself ended the process: for an Exit, or with its Session.
  | { type: 'process.ended' };

/** Another login may be offered other tools. */
const relink = {
  target: '#mcpServer.enabled.linked',
  reenter: true,
  actions: ['forgetFailures', 'forgetError'],
} as const;

export const mcpServerMachine = setup({
  types: { context: {} as McpServerContext, input: {} as McpServerInput, events: {} as McpServerEvent },
  actors: { link: work() },
  actions: {
    noteFailure: assign(({ context, event }) => ({
      failures: context.failures + 1,
      error: 'error' in event ? event.error : `It did not answer in ${limits.mcpStartMs / 1000} s.`,
    })),
    noteRefusal: assign(({ event }) => ({ error: 'error' in event ? event.error : undefined })),
    forgetFailures: assign({ failures: 0 }),
    forgetError: assign({ error: undefined }),
  },
  guards: {
    isDisabled: ({ context }) => !context.enabled,
    isInvalid: ({ context }) => context.error !== undefined,
    isOutOfRestarts: ({ context }) => context.failures > limits.mcpRestarts,
  },
  delays: {
    startLimit: limits.mcpStartMs,
    backoff: ({ context }) => doubled(limits.mcpBackoffMs, context.failures - 1),
    forgiveness: limits.mcpForgiveMs,
    idleness: limits.mcpIdleMs,
  },
}).createMachine({
  id: 'mcpServer',
  context: ({ input }) => ({ ...input, failures: 0 }),
  initial: 'declared',
  states: {
    declared: {
      description: 'Its entry has been read.',
      always: [
        { guard: 'isDisabled', target: 'disabled' },
        { guard: 'isInvalid', target: 'invalid' },
        { target: 'enabled' },
      ],
    },
    disabled: { description: 'Its entry turns it off.', type: 'final' },
    invalid: { description: 'Its entry is broken, and `error` says how.', type: 'final' },
    enabled: {
      description: 'Runs may use it.',
      initial: 'idle',
      on: {
        'restart.requested': { target: '.linked', actions: ['forgetFailures', 'forgetError'] },
      },
      states: {
        idle: {
          description: 'Nothing runs until it is needed.',
          on: { 'server.needed': 'linked' },
        },
        linked: {
          description: 'Its process runs, or its address is in use. Leaving this state ends that.',
          invoke: { id: 'link', src: 'link' },
          initial: 'starting',
          on: {
            'link.lost': { target: 'backingOff', actions: 'noteFailure' },
            'process.ended': 'idle',
            'token.refused': { target: 'needsLogin', actions: 'noteRefusal' },
          },
          states: {
            starting: {
              description: 'It is greeted, and asked for its tools.',
              on: {
                'tools.listed': { target: 'ready', actions: 'forgetError' },
                'scope.refused': { target: '#mcpServer.enabled.needsLogin', actions: 'noteRefusal' },
              },
              after: { startLimit: { target: '#mcpServer.enabled.backingOff', actions: 'noteFailure' } },
            },
            ready: {
              description: 'Its tools can be called.',
              after: { forgiveness: { actions: 'forgetFailures' } },
              initial: 'quiet',
              states: {
                quiet: {
                  description: 'No call is in flight. Unneeded for long, it is ended.',
                  on: {
                    'server.needed': { target: 'quiet', reenter: true },
                    'call.started': 'calling',
                    'login.changed': relink,
                  },
                  after: { idleness: '#mcpServer.enabled.idle' },
                },
                calling: {
                  description: 'Calls are in flight.',
                  on: {
                    'calls.ended': 'quiet',
                    'token.refused': { target: 'refused', actions: 'noteRefusal' },
                  },
                },
                refused: {
                  description: 'Its login has ended. The calls that it took before may finish.',
                  on: {
                    'calls.ended': '#mcpServer.enabled.needsLogin',
                    'token.refused': { actions: 'noteRefusal' },
                    'login.changed': { target: 'calling', actions: 'forgetError' },
                  },
                },
              },
            },
          },
        },
        backingOff: {
          description: 'It ended, or did not start. It waits, twice as long after each failure.',
          always: { guard: 'isOutOfRestarts', target: 'failed' },
          after: { backoff: 'linked' },
        },
        needsLogin: {
          description: 'It wants a person to sign in. Its tools are not offered, and it is not tried again.',
          tags: 'withdrawn',
          on: { 'login.changed': relink },
        },
        failed: {
          tags: 'withdrawn',
          description: 'Its restarts are used up, and its tools are no longer offered.',
          on: { 'login.changed': relink },
          after: { forgiveness: { target: 'idle', actions: 'forgetFailures' } },
        },
      },
    },
  },
});
