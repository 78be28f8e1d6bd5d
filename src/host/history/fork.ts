import { isDeepStrictEqual } from 'node:util';
import { lastKept } from '../../actors/head.ts';
import type { SessionActor } from '../../actors/session.ts';
import { newSessionRow } from '../../actors/session-row.ts';
import { isUnfinished } from '../../contract/entry.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import type { Session } from '../../contract/session.ts';
import { activeItems } from '../../store/queries.ts';
import { copyBranch, eraseHidden } from '../../store/whole-sessions.ts';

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
  if (known) {
    const hasBoundary = (await store.read.getFor(id, 'entries', forkedFrom.entryId)) !== undefined;
    if (isDeepStrictEqual(known.forkedFrom, forkedFrom) && hasBoundary === !before) return known;
    throw new TroupeError('conflict', 'Another Session has that id. Choose another.');
  }

  const last = await lastKept(source, historyBoundary, before);
  const depth = last?.depth ?? 0;
  await requireEndedCalls(source, depth);
  const { settings, shell, modeBeforePlan, overview, recordSeq, forebears = [] } = source.journal.row;
  const { worktree } = source.root.info;
  const facts = { id, projectId: source.info.projectId, title, forkedFrom, ...(worktree && { worktree }) };
  const row = {
    ...newSessionRow(facts, settings, clock.now()),
    shell,
    modeBeforePlan,
    overview,
    forebears: [source.root.id, ...forebears].slice(0, limits.forebears),
    head: last ? { id: last.id, depth } : null,
    eventSeq: depth,
    recordSeq,
  };
  await eraseHidden(store, id);
  try {
    await copyBranch(store, source.id, row);
  } catch (error) {
    // If the store refuses this too, the next Host does it.
    await eraseHidden(store, id).catch(() => {});
    throw error;
  }
  return row.session;
}

/** The copy of a call would never get its result. */
async function requireEndedCalls({ id, run, services }: SessionActor, depth: number): Promise<void> {
  const recent = run ? await activeItems(services.store.read, id, depth, limits.pageRecords) : [];
  if (!recent.some(isUnfinished)) return;
  throw new TroupeError(
    'conflict',
    'A tool call before that point has yet to end. Wait for it, or fork earlier.',
  );
}
