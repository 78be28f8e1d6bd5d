import type { Entry } from '../contract/entry.ts';
import type { Batch } from './batch.ts';
import type { Reader } from './reader.ts';
import type { FileVersionRow } from './rows.ts';

/** The entry `?2` and its ancestors, for as long as `condition` holds of the one before. */
function ancestry(condition: string): string {
  return `WITH RECURSIVE path AS (
    SELECT number, parent_id, depth, active FROM entries WHERE session_id = ?1 AND id = ?2
    UNION ALL
    SELECT e.number, e.parent_id, e.depth, e.active
    FROM path JOIN entries e ON e.session_id = ?1 AND e.id = path.parent_id WHERE ${condition})`;
}

/** An entry of any branch and the `count - 1` before it, oldest first. */
export function entriesUpTo(read: Reader, sessionId: string, entry: Entry, count: number): Promise<Entry[]> {
  const sql = `${ancestry('path.depth > ?3')} SELECT data FROM path JOIN entries USING (number) ORDER BY path.depth`;
  return read.rows(sql, sessionId, entry.id, entry.depth - count + 1);
}

/** Makes the path to an entry the active branch, or none. It touches only the entries that change sides. */
export function activate(batch: Batch, sessionId: string, entryId: string | null): void {
  const toFork = ancestry('NOT path.active');
  batch.execute(
    `${toFork} UPDATE entries SET active = 0
     WHERE session_id = ?1 AND active = 1 AND depth > (SELECT coalesce(max(depth), 0) FROM path WHERE active)`,
    sessionId,
    entryId,
  );
  batch.execute(
    `${toFork} UPDATE entries SET active = 1 WHERE number IN (SELECT number FROM path WHERE NOT active)`,
    sessionId,
    entryId,
  );
}

/** Copies the active branch down to `depth` into a new Session, with what its entries refer to. */
export function copyBranch(batch: Batch, fromId: string, toId: string, depth: number): void {
  const copied = 'SELECT id FROM entries WHERE session_id = ?2';
  batch.execute(
    `INSERT INTO entries (session_id, id, parent_id, depth, type, data)
     SELECT ?2, id, parent_id, depth, type, data FROM entries
     WHERE session_id = ?1 AND active = 1 AND depth <= ?3 ORDER BY depth`,
    fromId,
    toId,
    depth,
  );
  for (const sql of [
    `INSERT INTO events SELECT ?2, depth, json_object('type', 'entry_added', 'seq', depth, 'id', id, 'at', data ->> 'at')
     FROM entries WHERE session_id = ?2`,
    `INSERT INTO images SELECT ?2, path, data FROM images WHERE session_id = ?1 AND path IN (
       SELECT value ->> 'path' FROM entries, json_each(data, '$.attachments') WHERE session_id = ?2)`,
    `INSERT INTO outputs SELECT ?2, entry_id, data FROM outputs WHERE session_id = ?1 AND entry_id IN (${copied})`,
    `INSERT INTO file_versions SELECT ?2, seq, entry_id, data FROM file_versions
     WHERE session_id = ?1 AND entry_id IN (${copied})`,
    'INSERT INTO seen_files SELECT ?2, path, data FROM seen_files WHERE session_id = ?1',
  ]) {
    batch.execute(sql, fromId, toId);
  }
}

/** The head, and each entry that has no child, the newest first. */
export function branchTips(
  read: Reader,
  sessionId: string,
  headId: string | null,
  limit: number,
): Promise<Entry[]> {
  return read.rows(
    `SELECT data FROM entries WHERE session_id = ?1 AND (id = ?2 OR active = 0 AND id NOT IN (
       SELECT parent_id FROM entries WHERE session_id = ?1 AND active = 0 AND parent_id IS NOT NULL))
     ORDER BY id IS ?2 DESC, number DESC LIMIT ?3`,
    sessionId,
    headId,
    limit,
  );
}

/** Which file versions the active branch saved below `depth`, the newest first. Their bytes stay on disk. */
export function versionsBelow(
  read: Reader,
  sessionId: string,
  depth: number,
): Promise<Pick<FileVersionRow, 'seq' | 'path'>[]> {
  return read.select(
    `SELECT v.seq, v.data ->> 'path' AS path FROM file_versions v
     CROSS JOIN entries e ON e.session_id = v.session_id AND e.id = v.entry_id
     WHERE v.session_id = ? AND e.active = 1 AND e.depth > ? ORDER BY v.seq DESC`,
    sessionId,
    depth,
  );
}

export async function isActive(read: Reader, sessionId: string, entryId: string): Promise<boolean> {
  const sql = 'SELECT 1 FROM entries WHERE session_id = ? AND id = ? AND active';
  return (await read.select(sql, sessionId, entryId)).length > 0;
}
