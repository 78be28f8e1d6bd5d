import type { SessionActor } from '../../actors/session.ts';
import { newSessionRow } from '../../actors/session-row.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import type { Session } from '../../contract/session.ts';
import { copyBranch } from '../../store/history.ts';
import { activeEntries } from '../../store/queries.ts';
import { lastKept } from './move-head.ts';

/** Copies a branch into a new Session, which starts with its source's settings and no statistics. */
export async function fork(
  source: SessionActor,
  id: string,
  params: ValidParams<'sessions.forkSession'>,
): Promise<Session> {
  const { store, clock } = source.services;
  const { historyBoundary, before, title = source.info.title } = params;
  const forkedFrom = { sessionId: source.id, entryId: historyBoundary.entryId };
  const known = (await store.read.get('sessions', id))?.session;
  if (known?.forkedFrom?.sessionId === source.id && known.forkedFrom.entryId === forkedFrom.entryId)
    return known;
  if (known) throw new TroupeError('conflict', 'Another Session has that id. Choose another.');

  const last = await lastKept(source, historyBoundary, before);
  const depth = last?.depth ?? 0;
  const recent = source.run ? await activeEntries(store.read, source.id, depth, limits.pageRecords) : [];
  if (
    recent.some((entry) => entry.type === 'tool' && ['prepared', 'executing'].includes(entry.tool.status))
  ) {
    throw new TroupeError(
      'conflict',
      'A tool call before that point has yet to end. Wait for it, or fork earlier.',
    );
  }

  const { settings, recordSeq } = source.journal.row;
  const row = newSessionRow(
    { id, projectId: source.info.projectId, title, forkedFrom },
    settings,
    clock.now(),
  );
  const batch = store.batch.put('sessions', {
    ...row,
    head: last ? { id: last.id, depth } : null,
    eventSeq: depth,
    recordSeq,
  });
  copyBranch(batch, source.id, id, depth);
  await batch.done;
  return row.session;
}
