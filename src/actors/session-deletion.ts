import { notFound, TroupeError } from '../contract/errors.ts';
import { hasChanges } from '../store/changes.ts';
import { hasSessions } from '../store/queries.ts';
import { eraseHidden, hide } from '../store/whole-sessions.ts';
import type { SessionActor } from './session.ts';
import type { SessionCache } from './session-cache.ts';

/** Deletes an idle Session with its agents, under its lock. Once their jobs have ended, `lastly` may still refuse. */
export async function deleteSession(
  session: SessionActor,
  cache: SessionCache,
  lastly?: (session: SessionActor) => Promise<void>,
): Promise<void> {
  const { id } = session;
  const { store, processes, checkpoints, sandboxes, outputs } = session.services;
  const ids = [id, ...session.agents.all.map(({ sessionId }) => sessionId)];
  requireDeletable(session);
  await processes.end(({ sessionId }) => ids.includes(sessionId));
  await checkpoints.release(id);
  await lastly?.(session);
  // Before its rows, so that no crash leaves its text behind with no Session to delete.
  await outputs.remove(id);
  await store.settled();
  const hadChanges = await hasChanges(store.read, id);
  requireDeletable(session);
  const gone = notFound('Session', id);
  for (const agent of cache.agentsOf(session)) cache.unload(agent, gone, 'deleted');
  session.send({ type: 'session.deleted' });
  const batch = session.journal.stage();
  if (batch) for (const each of ids) hide(batch, { id: each, projectId: session.info.projectId });
  await session.journal.stored();
  cache.unload(session, gone, 'deleted');
  for (const each of ids) await eraseHidden(store, each);
  await sandboxes.end(id);
  const { projectId } = session.info;
  if (!(await hasSessions(store.read, projectId))) await sandboxes.removeCaches(projectId);
  // The Host's own round deletes what this could not.
  await checkpoints.collect(session.project, hadChanges).catch((error) => checkpoints.report(error));
}

export function requireDeletable(session: SessionActor): void {
  if (session.root !== session) {
    throw new TroupeError('invalid_params', "That is an agent's context, which is deleted with its Session.");
  }
  session.admit({ type: 'session.deleted' }, 'delete the Session');
  const [agent] = session.agents.active;
  if (agent)
    throw new TroupeError(
      'conflict',
      `Can't delete the Session while ${agent.actorPath} is at work. Wait for it, or interrupt it.`,
    );
}
