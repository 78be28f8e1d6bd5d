import { toolsOf } from '../../actors/run/prepare.ts';
import type { SessionActor } from '../../actors/session.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { SessionTables } from '../../store/rows.ts';
import { handle } from './handler.ts';
import { fingerprintOf, reusedId } from './input-content.ts';

type Outcome = Pick<SessionTables['intents'], 'runId' | 'accepted'>;

export const runHandlers = handle({
  'runs.read': ({ runId }, { host }) => host.sessions.readRun(runId),
  'runs.await': ({ runId }, { host, signal }) => host.sessions.awaitRun(runId, signal),

  async 'runs.stop'({ runId }, { host }) {
    const { sessionId } = await host.sessions.readRun(runId);
    return host.sessions.use(sessionId, (session) => ({ accepted: stop(session, runId) }));
  },

  'sessions.cancel': ({ sessionId, expectedRunId: runId, requestId }, { host }) =>
    host.sessions.use(sessionId, async (session) => {
      if ((await host.sessions.readRun(runId)).sessionId !== sessionId)
        throw notFound('Run of this Session', runId);
      const { accepted } = await once(session, 'cancel', requestId, runId, () => {
        const active = session.run?.runId ?? runId;
        if (active === runId) return { runId, accepted: stop(session, runId) };
        throw new TroupeError(
          'conflict',
          `That Run is over, and Run ${active} is active now. It was not stopped.`,
          { runId: active },
        );
      });
      return { accepted };
    }),

  'runs.startTool': ({ sessionId, inputId, name, input, binding }, { host, client }) =>
    host.sessions.use(sessionId, async (session) => {
      const { runId } = await once(session, 'tool', inputId, [name, input], () => {
        const authority = client.authorize(binding, 'tool');
        const names = toolsOf(session, authority).map(({ descriptor }) => descriptor.name);
        if (!names.includes(name)) {
          throw new TroupeError(
            'invalid_params',
            `There is no tool named "${name}". The tools are: ${names.join(', ')}.`,
          );
        }
        return {
          runId: session.startTask({ kind: 'tool', name, input }, authority, 'run a tool'),
          accepted: true,
        };
      });
      return { runId };
    }),
});

function stop(session: SessionActor, runId: string): boolean {
  const isActive = session.run?.runId === runId;
  if (isActive) session.send({ type: 'stop.requested', park: true });
  return isActive;
}

/** Acts the first time that it sees an id. A repeat gets the first outcome, across restarts too. */
async function once(
  session: SessionActor,
  kind: string,
  callerId: string,
  content: unknown,
  act: () => Outcome,
): Promise<Outcome> {
  const [id, fingerprint] = [`${kind}:${callerId}`, fingerprintOf(content)];
  const known = await session.services.store.read.getFor(session.id, 'intents', id);
  if (known && known.fingerprint !== fingerprint) throw reusedId(callerId);
  if (known) return known;
  const outcome = act();
  session.journal.put('intents', { id, fingerprint, ...outcome });
  return outcome;
}
