import type { AnyStateMachine } from 'xstate';
import { TroupeError } from '../../contract/errors.ts';
import { delivery } from '../../contract/input.ts';
import type { Prompt } from '../../contract/interaction.ts';
import { protocolVersion } from '../../contract/wire.ts';
import type { ConnectionIdentity, connectionMachine } from '../../machines/connection.ts';
import type { exitMachine } from '../../machines/exit.ts';
import type { inputMachine } from '../../machines/input.ts';
import type { interactionMachine } from '../../machines/interaction.ts';
import type { sessionMachine } from '../../machines/session.ts';
import type { toolCallMachine } from '../../machines/tool-call.ts';
import { run } from './run-samples.ts';
import { at, runId, type Samples, sessionId } from './sample.ts';
import {
  host,
  lesson,
  managedProcess,
  mcpServer,
  moduleProcess,
  outsideAgent,
  outsideCall,
  sandbox,
  sessionLoad,
  uplink,
} from './service-samples.ts';
import { workflowSamples } from './workflow-samples.ts';

const inputId = 'input-1';
const toolCallId = 'call-1';

const session: Samples<typeof sessionMachine> = {
  starts: { session: { sessionId } },
  events: (snapshot) => [
    ...delivery.options.flatMap((delivery) =>
      (delivery === 'steer' || delivery === 'redirect' ? [runId, 'an-older-run'] : [undefined]).map(
        (targetRunId) => ({ type: 'input.offered', inputId, delivery, targetRunId, runId }) as const,
      ),
    ),
    { type: 'queue.resumed' },
    { type: 'queue.ready', runId },
    { type: 'task.offered', runId },
    { type: 'stop.requested', park: true },
    { type: 'stop.requested', park: false },
    { type: 'interaction.opened' },
    { type: 'interactions.closed' },
    ...(snapshot.matches({ busy: 'stopping' })
      ? ([{ type: 'run.ended', phase: 'interrupted' }] as const)
      : ([
          { type: 'run.ended', phase: 'completed' },
          { type: 'run.ended', phase: 'failed' },
        ] as const)),
    { type: 'head.moved' },
    { type: 'restore.planned' },
    { type: 'restore.ended' },
    { type: 'merge.requested' },
    { type: 'merge.ended' },
    { type: 'session.deleted' },
    { type: 'owner.lost' },
  ],
};

const input: Samples<typeof inputMachine> = {
  starts: {
    after_run: { sessionId, inputId, delivery: 'after_run' },
    steer: { sessionId, inputId, delivery: 'steer' },
  },
  events: () => [
    { type: 'input.delivered', runId, entryId: 'entry-1' },
    { type: 'input.withdrawn' },
    { type: 'input.dropped' },
    { type: 'queue.parked' },
    { type: 'queue.resumed' },
  ],
};

const permission = {
  kind: 'permission',
  options: {
    subject: 'tool_call',
    toolName: 'bash',
    input: { command: 'npm test' },
    reason: 'The permission mode asks before each command.',
    grantSuggestions: [{ id: 'grant-1', kind: 'command', value: 'npm test', label: 'Allow `npm test`' }],
  },
} satisfies Prompt;
const question = {
  kind: 'question',
  options: { questions: [{ question: 'Which database?', choices: ['SQLite', 'Postgres'] }] },
} satisfies Prompt;
const allowOnce = { kind: 'permission', decision: { type: 'allow_once' } } as const;
const asker = {
  requestId: 'request-1',
  sessionId,
  runId,
  toolCallId,
  createdAt: at,
  expiresAt: at + 1_800_000,
};

const interaction: Samples<typeof interactionMachine> = {
  starts: { permission: { ...asker, ...permission }, question: { ...asker, ...question } },
  events: () => [
    { type: 'response.given', response: allowOnce },
    { type: 'response.given', response: { kind: 'permission', decision: { type: 'reject' } } },
    { type: 'response.given', response: { kind: 'question', answers: ['SQLite'] } },
    { type: 'response.given', response: { kind: 'cancel' } },
    { type: 'deadline.passed' },
    { type: 'interaction.abandoned' },
    { type: 'owner.lost' },
  ],
};

const toolCall: Samples<typeof toolCallMachine> = {
  starts: { bash: { toolCallId, name: 'bash' } },
  events: () => [
    { type: 'turn.came' },
    { type: 'gate.allowed' },
    { type: 'gate.asked', prompt: permission },
    { type: 'call.approved', approval: { response: allowOnce, shown: permission.options.reason } },
    { type: 'call.refused', reason: 'Not run: the user rejected this call.' },
    { type: 'call.cancelled', reason: 'Not run: the Run was stopped first.' },
    { type: 'tool.returned', outcome: { text: '12 tests passed.', isError: false }, confirmed: true },
    { type: 'tool.failed', outcome: { text: '2 tests failed.', isError: true } },
    { type: 'tool.returned', outcome: { text: 'It was not seen to end.', isError: true }, confirmed: false },
    { type: 'changes.held', outcome: { text: 'Installed.', isError: false }, prompt: permission },
    { type: 'changes.answered', isKept: true, note: 'The user kept it.' },
    { type: 'changes.answered', isKept: false, note: 'The user did not keep it.' },
    { type: 'changes.settled', problems: [] },
    { type: 'owner.lost' },
  ],
};

const noWork = { runIds: [], actorTurns: [], operationIds: [], withdrawnInputs: [], issues: [] };
const leaving = { requestId: 'exit-1', hostId: 'host-1', requestedAt: at, ...noWork };

const exit: Samples<typeof exitMachine> = {
  starts: { leave: { ...leaving, shutdownHost: false }, shutdown: { ...leaving, shutdownHost: true } },
  events: () => [
    { type: 'exit.requested', held: false },
    { type: 'exit.requested', held: true },
    {
      type: 'work.found',
      work: { runIds: [runId], actorTurns: [], operationIds: [], withdrawnInputs: [{ sessionId, inputId }] },
    },
    { type: 'cleanup.ended', outcome: 'succeeded', issues: [] },
    { type: 'cleanup.ended', outcome: 'unknown', issues: ['A tool did not confirm its end.'] },
    { type: 'cleanup.ended', outcome: 'failed', issues: ['The disk is full.'] },
    { type: 'host.checked', held: false },
    { type: 'host.checked', held: true },
    { type: 'host.closed', clean: true },
    { type: 'host.closed', clean: false },
    { type: 'process.gone' },
    { type: 'owner.lost' },
  ],
};

const identity: ConnectionIdentity = {
  protocolVersion,
  deviceId: 'device-1',
  deviceDisplayName: 'laptop',
  hostId: 'host-1',
  clientId: 'client-1',
  capabilities: {},
  version: '1.0.0',
  builtAt: at,
};

const connection: Samples<typeof connectionMachine> = {
  starts: { client: undefined },
  events: () => [
    { type: 'connect.requested' },
    { type: 'disconnect.requested' },
    { type: 'link.lost' },
    ...['dial', 'redial'].flatMap((id) => [
      { type: `xstate.done.actor.${id}`, output: { identity } } as const,
      {
        type: `xstate.error.actor.${id}`,
        error: new TroupeError('host_unavailable', 'No Host answers.'),
      } as const,
      {
        type: `xstate.error.actor.${id}`,
        error: new TroupeError('unauthorized', 'The token is wrong.'),
      } as const,
    ]),
  ],
  allows: ({ context }, event) => !('error' in event) || context.failures < 2,
};

const byMachineId = new Map<string, unknown>(
  Object.entries({
    session,
    input,
    run,
    toolCall,
    interaction,
    exit,
    lesson,
    connection,
    outsideAgent,
    mcpServer,
    moduleProcess,
    sandbox,
    sessionLoad,
    host,
    managedProcess,
    outsideCall,
    uplink,
  }),
);

/** The starts, events and bounds that take one of Troupe's machines through all of its transitions. */
export function samplesOf<Machine extends AnyStateMachine>(machine: Machine): Samples<Machine> {
  const samples = machine.id === 'workflow' ? workflowSamples(machine) : byMachineId.get(machine.id);
  if (samples) return samples as Samples<Machine>;
  throw new TypeError(
    `There are no samples for the machine "${machine.id}". Give your own, after the machine.`,
  );
}
