import type { Entry } from '../contract/entry.ts';
import { notFound, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { HistoryBoundary } from '../contract/methods/history.ts';
import { createView } from '../contract/reducer.ts';
import type { SessionMachineEvent } from '../machines/session.ts';
import { activate, changeSides, isActive, itemsUpTo, stepsTo } from '../store/history.ts';
import type { SessionCore } from './session-core.ts';

/** What moving a head needs of its Session. */
export interface Movable extends SessionCore {
  admit(event: SessionMachineEvent, what: string): void;
  send(event: SessionMachineEvent): void;
}

export async function entryOf({ id, services }: Movable, entryId: string): Promise<Entry> {
  const entry = await services.store.read.getFor(id, 'entries', entryId);
  if (!entry) throw notFound('entry of this Session', entryId);
  return entry;
}

/** The last entry to keep: the boundary's own, or the one `before` it, of which the first has none. */
export async function lastKept(
  session: Movable,
  { entryId, sourceRevision }: HistoryBoundary,
  before = false,
): Promise<Entry | undefined> {
  const { revision } = session.journal.row;
  if (sourceRevision !== revision) throw staleHistory(revision);
  const entry = await entryOf(session, entryId);
  if (!(await isActive(session.services.store.read, session.id, entryId))) throw staleHistory(revision);
  if (!before) return entry;
  return entry.parentId ? entryOf(session, entry.parentId) : undefined;
}

export function staleHistory(revision: number): TroupeError {
  return new TroupeError('resync_required', 'The head has been moved since. Read the history again.', {
    revision,
  });
}

/** Throws unless the Session is idle, with its head where the caller believes it to be. */
export function requireHead(session: Movable, expectedHead: string | null | undefined): void {
  session.admit({ type: 'head.moved' }, 'rewind or switch branches');
  const head = session.journal.row.head?.id ?? null;
  if (expectedHead === undefined || expectedHead === head) return;
  throw new TroupeError('conflict', 'The Session has moved on since. Look at it again first.', { head });
}

/** Whether a move there crosses more entries than one short commit takes. */
export async function isFar({ id, services }: Movable, head: string | null): Promise<boolean> {
  return (await stepsTo(services.store.read, id, head)).length > 1;
}

/** Moves the head any distance, by commits that no other Session waits long behind. Only while it is `restoring`. */
export async function walkHead(session: Movable, head: string | null): Promise<void> {
  const { id, journal, services } = session;
  const to = head === null ? undefined : await entryOf(session, head);
  for (const numbers of (await stepsTo(services.store.read, id, head)).slice(0, -1)) {
    const batch = journal.stage();
    if (batch) changeSides(batch, numbers);
    await journal.stored();
  }
  await moveHead(session, to);
}

/** In one commit, so only for an entry that is near. */
export async function moveHead(session: Movable, to: Entry | undefined): Promise<void> {
  const { id, journal, feed, services } = session;
  const items = to ? await itemsUpTo(services.store.read, id, to, limits.viewItems) : [];
  const head = to?.id ?? null;
  const batch = journal.stage();
  if (batch) activate(batch, id, head);
  journal.row.head = to ? { id: to.id, depth: to.depth } : null;
  journal.row.estimateShortfall = 0;
  session.send({ type: 'head.moved' });
  // Through a view, so that the event keeps to a view's bounds.
  feed.record({
    type: 'head_moved',
    head,
    items: createView({ ...feed.view, items }).items,
  });
  journal.row.revision++;
}
