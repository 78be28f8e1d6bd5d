import type { SnapshotFrom } from 'xstate';
import { notFound } from '../contract/errors.ts';
import type { InputReceipt } from '../contract/input.ts';
import type { Interaction } from '../contract/interaction.ts';
import type { Run } from '../contract/run.ts';
import type { Session } from '../contract/session.ts';
import { inputMachine } from '../machines/input.ts';
import { interactionMachine } from '../machines/interaction.ts';
import { runMachine } from '../machines/run.ts';
import { sessionMachine } from '../machines/session.ts';
import type { ClientCore } from './core.ts';
import { follow } from './follow.ts';
import { type ExitSnapshot, followExit } from './follow-exit.ts';
import type { RemoteActor } from './remote-actor.ts';

export type SessionSnapshot = SnapshotFrom<typeof sessionMachine>;
export type InputSnapshot = SnapshotFrom<typeof inputMachine>;
export type RunSnapshot = SnapshotFrom<typeof runMachine>;
export type InteractionSnapshot = SnapshotFrom<typeof interactionMachine>;

/** The Host's actors, as real snapshots of the exported machines. Finished ones can still be read. */
export interface RemoteActors {
  session(sessionId: string): Promise<RemoteActor<SessionSnapshot>>;
  input(sessionId: string, inputId: string): Promise<RemoteActor<InputSnapshot>>;
  run(runId: string): Promise<RemoteActor<RunSnapshot>>;
  interaction(requestId: string): Promise<RemoteActor<InteractionSnapshot>>;
  exit(requestId: string): Promise<RemoteActor<ExitSnapshot>>;
}

export function createRemoteActors(core: ClientCore): RemoteActors {
  const { call } = core;
  return {
    exit: (requestId) => followExit(core, requestId),

    session: (sessionId) =>
      follow<Session, SessionSnapshot>(core, {
        read: () => call('sessions.read', { sessionId }),
        sessionOf: () => sessionId,
        recordIn: (event) => (event.type === 'session_changed' ? event.session : undefined),
        snapshotOf: ({ state, runId }) =>
          sessionMachine.resolveState({ value: state, context: { sessionId, runId } }),
      }),

    input: (sessionId, inputId) =>
      follow<InputReceipt, InputSnapshot>(core, {
        async read() {
          const accepted = await call('inputs.read', { sessionId, inputId });
          if (!accepted) throw notFound('message', inputId);
          return accepted;
        },
        sessionOf: () => sessionId,
        recordIn: (event) =>
          event.type === 'input_changed' && event.input.inputId === inputId ? event.input : undefined,
        snapshotOf: ({ state, parked, delivery, runId, entryId }) =>
          inputMachine.resolveState({
            value: state === 'queued' ? { queued: parked ? 'parked' : 'waiting' } : state,
            context: { sessionId, inputId, delivery, runId, entryId },
          }),
      }),

    run: (runId) =>
      follow<Run, RunSnapshot>(core, {
        read: () => call('runs.read', { runId }),
        sessionOf: (run) => run.sessionId,
        recordIn(event) {
          if (event.type !== 'run_changed' || event.run.runId !== runId) return undefined;
          // Events leave out a Run's result.
          return event.run.phase === 'completed' ? 'read' : event.run;
        },
        snapshotOf: (run) => runMachine.resolveState({ value: run.state, context: run }),
      }),

    interaction: (requestId) =>
      follow<Interaction, InteractionSnapshot>(core, {
        read: () => call('interactions.read', { requestId }),
        sessionOf: (interaction) => interaction.sessionId,
        recordIn: (event) =>
          event.type === 'interaction_changed' && event.interaction.requestId === requestId
            ? event.interaction
            : undefined,
        snapshotOf: ({ state, ...context }) => interactionMachine.resolveState({ value: state, context }),
      }),
  };
}
