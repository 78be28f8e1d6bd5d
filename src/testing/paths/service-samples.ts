import type { hostMachine } from '../../machines/host.ts';
import type { lessonMachine } from '../../machines/lesson.ts';
import type { managedProcessMachine } from '../../machines/managed-process.ts';
import type { mcpServerMachine } from '../../machines/mcp-server.ts';
import type { moduleProcessMachine } from '../../machines/module-process.ts';
import type { outsideAgentMachine } from '../../machines/outside-agent.ts';
import type { outsideCallMachine } from '../../machines/outside-call.ts';
import type { sandboxMachine } from '../../machines/sandbox.ts';
import type { sessionLoadMachine } from '../../machines/session-load.ts';
import type { uplinkMachine } from '../../machines/uplink.ts';
import { at, runId, type Samples, sessionId } from './sample.ts';

const fingerprint = 'fingerprint-1';
const draft = { name: 'release', description: 'How to release.', text: 'Tag it.', fingerprint };

export const lesson: Samples<typeof lessonMachine> = {
  starts: { review: { lessonId: 'lesson-1', projectId: 'project-1', sessionId, runId, createdAt: at } },
  events: () => [
    { type: 'draft.written', draft },
    { type: 'draft.failed', error: 'The Run was stopped.' },
    { type: 'lesson.trusted', fingerprint },
    { type: 'lesson.trusted', fingerprint: 'of-another-text' },
    { type: 'lesson.promoted' },
    { type: 'lesson.disabled' },
    { type: 'lesson.rolledBack' },
    { type: 'lesson.rejected' },
    { type: 'file.settled' },
    { type: 'file.failed', error: 'The disk is full.' },
    { type: 'owner.lost' },
  ],
};

export const mcpServer: Samples<typeof mcpServerMachine> = {
  starts: {
    enabled: { enabled: true },
    disabled: { enabled: false },
    invalid: { enabled: true, error: 'It needs a "command" or a "url".' },
  },
  events: () => [
    { type: 'server.needed' },
    { type: 'restart.requested' },
    { type: 'tools.listed' },
    { type: 'call.started' },
    { type: 'calls.ended' },
    { type: 'link.lost', error: 'It exited with code 1.' },
    { type: 'token.refused', error: 'It needs a login.' },
    { type: 'scope.refused', error: 'It needs a login that allows more.' },
    { type: 'login.changed' },
    { type: 'process.ended' },
  ],
};

export const moduleProcess: Samples<typeof moduleProcessMachine> = {
  starts: { process: {} },
  events: () => [
    { type: 'call.started' },
    { type: 'calls.ended' },
    { type: 'retire.requested' },
    { type: 'process.lost' },
    { type: 'process.ended', gone: true },
    { type: 'process.ended', gone: false },
  ],
};

export const outsideAgent: Samples<typeof outsideAgentMachine> = {
  starts: { agent: { name: 'gemini-cli' } },
  events: () => [
    { type: 'conversation.opened' },
    { type: 'turn.began' },
    { type: 'turn.ended', tidy: true },
    { type: 'turn.ended', tidy: false },
    { type: 'stop.requested' },
    { type: 'end.requested', fault: { kind: 'auth', message: 'needs a login.' } },
    { type: 'process.ended', gone: true },
    { type: 'process.ended', gone: false },
  ],
};

export const sandbox: Samples<typeof sandboxMachine> = {
  starts: { sandbox: {} },
  events: () => [
    { type: 'command.started', needsNetwork: true, backend: { backend: 'bubblewrap', argv: ['bwrap'] } },
    { type: 'command.started', needsNetwork: false },
    { type: 'commands.ended' },
    { type: 'network.opened' },
    { type: 'network.failed' },
    { type: 'network.lost' },
    { type: 'end.requested' },
    { type: 'folder.removed' },
  ],
};

export const uplink: Samples<typeof uplinkMachine> = {
  starts: { uplink: undefined },
  events: () => [
    { type: 'relay.wanted' },
    { type: 'relay.unwanted' },
    { type: 'link.made' },
    { type: 'link.lost', error: 'The connection through the relay was lost. Try again.' },
  ],
  allows: ({ context }, { type }) => type !== 'link.lost' || context.failures < 2,
};

export const host: Samples<typeof hostMachine> = {
  starts: { host: {} },
  events: () => [
    { type: 'close.requested' },
    { type: 'crash.requested' },
    { type: 'files.missed' },
    { type: 'store.lost' },
    ...['startParts', 'recover', 'putBack', 'endStranded', 'stopWork', 'release', 'discard'].flatMap((id) => [
      { type: `xstate.done.actor.${id}`, output: true } as const,
      { type: `xstate.error.actor.${id}`, error: 'The disk is full.' } as const,
    ]),
  ],
};

const found = { code: 0, signal: null, hadDescendants: false };

export const managedProcess: Samples<typeof managedProcessMachine> = {
  starts: { process: {} },
  events: () => [
    { type: 'start.recorded' },
    { type: 'process.exited' },
    { type: 'time.expired' },
    { type: 'end.requested' },
    { type: 'host.crashed', findings: { ...found, gone: false } },
    { type: 'xstate.done.actor.drain' },
    ...['terminate', 'terminateAgain'].flatMap((id) =>
      [true, false].map((gone) => ({ type: `xstate.done.actor.${id}`, output: { ...found, gone } }) as const),
    ),
  ],
};

export const outsideCall: Samples<typeof outsideCallMachine> = {
  starts: { call: {} },
  events: () => [
    { type: 'call.reported', status: 'in_progress' },
    { type: 'call.reported', status: 'completed' },
    { type: 'call.reported', status: 'failed' },
    { type: 'call.refused', reason: 'A person said no.' },
    { type: 'turn.ended' },
  ],
};

export const sessionLoad: Samples<typeof sessionLoadMachine> = {
  starts: { stored: { isNew: false }, new: { isNew: true } },
  events: () => [
    { type: 'rows.outdated' },
    { type: 'actors.built' },
    { type: 'recovery.stored' },
    { type: 'load.failed', error: 'There is no such Session.' },
    { type: 'session.used' },
    { type: 'sweep.came', isIdle: true },
    { type: 'sweep.came', isIdle: false },
    { type: 'session.dropped', error: 'A commit failed.' },
  ],
};
