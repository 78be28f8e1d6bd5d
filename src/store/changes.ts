import type { Batch } from './batch.ts';
import type { FileChangeRow, KnownFileRow, RecordingRow, RestoreRow } from './checkpoint-rows.ts';
import { crossing } from './history.ts';
import type { Reader } from './reader.ts';
import { knownFileKey } from './tables.ts';

const ofProject = 'session_id IN (SELECT id FROM sessions WHERE project_id = ?1)';
const pageRows = 2000;

/** A folder's last checkpoint, a page at a time. */
export async function* knownFiles(read: Reader, tree: string): AsyncGenerator<KnownFileRow[]> {
  const sql = `SELECT data FROM known_files WHERE id > ? AND id < ? ORDER BY id LIMIT ${pageRows}`;
  for (let after = tree; ; ) {
    const page = await read.rows<KnownFileRow>(sql, after, `${tree}~`);
    yield page;
    if (page.length < pageRows) return;
    after = knownFileKey(page[pageRows - 1] as KnownFileRow);
  }
}

/** Some of the checkpoints whose tree starts so. Says whether any may be left. */
export async function dropKnownFiles(
  store: { read: Reader; batch: Batch },
  prefix: string,
): Promise<boolean> {
  const some = `SELECT id FROM known_files WHERE id > ?1 AND id < ?1 || '~' LIMIT ${pageRows}`;
  const { length } = await store.read.select(some, prefix);
  if (length > 0) await store.batch.execute(`DELETE FROM known_files WHERE id IN (${some})`, prefix).done;
  return length === pageRows;
}

export function recordings(read: Reader): Promise<RecordingRow[]> {
  return read.rows('SELECT data FROM recordings');
}

export async function lastChangeSeq(read: Reader): Promise<number> {
  const [row] = await read.select<{ seq: number | null }>('SELECT max(seq) AS seq FROM file_changes');
  return row?.seq ?? 0;
}

/** All of a Session's, oldest first. */
export function changesOf(read: Reader, sessionId: string): Promise<FileChangeRow[]> {
  return read.rows('SELECT data FROM file_changes WHERE session_id = ? ORDER BY seq', sessionId);
}

export async function hasChanges(read: Reader, sessionId: string): Promise<boolean> {
  return (await read.select('SELECT 1 FROM file_changes WHERE session_id = ? LIMIT 1', sessionId)).length > 0;
}

/** The entries that the active branch would lose and gain, if its head went to that entry. */
export async function entriesCrossed(
  read: Reader,
  sessionId: string,
  entryId: string | null,
): Promise<{ left: Set<string>; entered: Set<string> }> {
  const { left, entered } = await crossing<string>(read, sessionId, entryId, 'id');
  return { left: new Set(left), entered: new Set(entered) };
}

/** Those changes are certain after all. */
export function clearDoubts(batch: Batch, sessionId: string, seqs: number[]): void {
  patchChanges(batch, sessionId, seqs, { doubt: null });
}

export function markChanges(batch: Batch, sessionId: string, marks: RestoreRow['marks']): void {
  for (const undone of new Set(marks.map((mark) => mark.undone))) {
    const seqs = marks.filter((mark) => mark.undone === undone).map(({ seq }) => seq);
    patchChanges(batch, sessionId, seqs, { undone });
  }
}

export function patchChanges(batch: Batch, sessionId: string, seqs: number[], patch: object): void {
  const sql = `UPDATE file_changes SET data = json_patch(data, ?3)
    WHERE session_id = ?1 AND seq IN (SELECT value FROM json_each(?2))`;
  batch.execute(sql, sessionId, JSON.stringify(seqs), JSON.stringify(patch));
}

/** Every blob that a row of the Project names. */
export async function blobsInUse(read: Reader, projectId: string, treePrefix: string): Promise<Set<string>> {
  const rows = await read.select<{ id: string | null }>(
    `SELECT data ->> '$.state.id' AS id FROM known_files WHERE known_files.id > ?2 AND known_files.id < ?2 || '~'
     UNION SELECT data ->> '$.before.id' FROM file_changes WHERE ${ofProject}
     UNION SELECT data ->> '$.after.id' FROM file_changes WHERE ${ofProject}
     UNION SELECT atom FROM restores, json_tree(restores.data) WHERE ${ofProject} AND json_tree.key = 'id'`,
    projectId,
    treePrefix,
  );
  return new Set(rows.flatMap(({ id }) => id ?? []));
}

const isKept = `(data ->> '$.before.id' NOTNULL OR data ->> '$.after.id' NOTNULL)`;

/** When the Project's changes that can still be undone were made, the oldest first. */
export async function timesOfChanges(
  read: Reader,
  projectId: string,
): Promise<{ at: number; since: number | null }[]> {
  return read.select(
    `SELECT data ->> 'at' AS at, min(data ->> 'since') AS since FROM file_changes
     WHERE ${ofProject} AND ${isKept} GROUP BY 1 ORDER BY 1`,
    projectId,
  );
}

/** The rows stay, so that an undo can say what it no longer has. */
export function expireChanges(batch: Batch, projectId: string, upTo: number): Batch {
  const expired = (side: string): string =>
    `'$.${side}', iif(data ->> '$.${side}' ISNULL, NULL, json('{"kind":"unkept","why":"expired"}'))`;
  return batch.execute(
    `UPDATE file_changes SET data = json_set(data, ${expired('before')}, ${expired('after')})
     WHERE ${ofProject} AND ${isKept} AND data ->> 'at' <= ?2`,
    projectId,
    upTo,
  );
}
