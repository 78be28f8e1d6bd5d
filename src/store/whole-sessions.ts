// A Session can be too large to copy or delete in one commit, behind which every other would wait. So it is
// hidden meanwhile: its row has a NULL for `archived`, which no list shows, and reads as no Session.

import { limits } from '../contract/limits.ts';
import type { Batch } from './batch.ts';
import { eraseFromOlderFormats } from './copies.ts';
import type { Reader } from './reader.ts';
import type { SessionRow, SessionTables } from './rows.ts';
import type { Value } from './sqlite.ts';
import type { Store } from './store.ts';
import { sessionTables } from './tables.ts';

type Table = keyof SessionTables;

/** Once this is committed, the Session is gone for everyone, and `eraseHidden` is owed. */
export function hide(batch: Batch, { id, projectId }: { id: string; projectId: string }): Batch {
  return batch.execute(
    `INSERT INTO sessions (id, project_id, archived, busy, updated_at, data) VALUES (?, ?, NULL, 0, 0, 'null')
     ON CONFLICT DO UPDATE SET archived = NULL, busy = 0, data = 'null'`,
    id,
    projectId,
  );
}

/** Those whose copy or deletion was cut short. */
export async function hiddenSessionIds(read: Reader): Promise<string[]> {
  const rows = await read.select<{ id: string }>('SELECT id FROM sessions WHERE archived IS NULL');
  return rows.map(({ id }) => id);
}

/** If that id is of a hidden Session, takes all of it out of every file. */
export async function eraseHidden(store: Store, id: string): Promise<void> {
  const hidden = await store.read.select('SELECT 1 FROM sessions WHERE id = ? AND archived IS NULL', id);
  if (hidden.length === 0) return;
  await store.search.forget(id);
  await eraseFromOlderFormats(store.path, id);
  for (const table of Object.keys(sessionTables) as Table[]) {
    const remove = (keys: string): Batch =>
      store.batch.execute(`DELETE FROM ${table} WHERE ${hasKeys(table)}`, id, keys);
    while ((await inSteps(store, table, `LIMIT ${limits.stepRows}`, [id], remove)) === limits.stepRows);
  }
  // What was deleted with no room is not zeroed, so it is cut off while the row still says that this is owed.
  if (store.reserve.isDrawn) await store.shrink();
  await store.batch.delete('sessions', id).done;
  await store.shrink();
}

/** Stores `row` as a new Session that has the source's active branch down to its head, and what that refers to. */
export async function copyBranch(store: Store, sourceId: string, row: SessionRow): Promise<void> {
  const { id } = row.session;
  const copy = (table: Table, columns: string, keys: string, order = ''): Batch =>
    store.batch.execute(
      `INSERT INTO ${table} (session_id, ${columns}) SELECT ?3, ${columns} FROM ${table}
       WHERE ${hasKeys(table)} ${order}`,
      sourceId,
      keys,
      id,
    );
  // In order, since a search takes an entry's number for its age.
  const copyEntries = (keys: string): Batch =>
    copy('entries', 'id, parent_id, depth, type, data', keys, 'ORDER BY depth').execute(
      `INSERT INTO events SELECT ?1, depth, json_object('type', 'entry_added', 'seq', depth, 'id', id, 'at', data ->> 'at')
       FROM entries WHERE ${hasKeys('entries')}`,
      id,
      keys,
    );
  const isCopied = (entryId: string): string =>
    `EXISTS (SELECT 1 FROM entries WHERE session_id = ?2 AND id = ${entryId})`;
  const isAttached = `path IN (
    SELECT value ->> 'path' FROM entries, json_each(entries.data, '$.attachments') WHERE session_id = ?2)`;

  await hide(store.batch, row.session).done;
  const depth = row.head?.depth ?? 0;
  for (let done = 0; done < depth; done += limits.stepRows) {
    const next = 'AND active = 1 AND depth > ?2 AND depth <= ?3 ORDER BY depth';
    await inSteps(
      store,
      'entries',
      next,
      [sourceId, done, Math.min(depth, done + limits.stepRows)],
      copyEntries,
    );
  }
  for (const [table, columns, condition] of [
    ['images', 'path, data', isAttached],
    ['outputs', 'entry_id, data', isCopied('entry_id')],
    ['file_changes', 'seq, data', isCopied("file_changes.data ->> 'anchorId'")],
    ['seen_files', 'path, data', '?2 NOTNULL'],
  ] as const) {
    await inSteps(store, table, `AND ${condition}`, [sourceId, id], (keys) => copy(table, columns, keys));
  }
  await store.batch.put('sessions', row).done;
}

/** The rows of Session `?1` whose keys are in the JSON array `?2`. */
function hasKeys(table: Table): string {
  return `session_id = ?1 AND ${sessionTables[table].key[0]} IN (SELECT value FROM json_each(?2))`;
}

/** Gives `stage` the keys of the chosen rows of Session `?1`, as many at a time as make a short commit. Counts them. */
async function inSteps(
  store: Store,
  table: Table,
  choice: string,
  params: Value[],
  stage: (keys: string) => Batch,
): Promise<number> {
  const rows = await (await store.read.slow()).select<{ key: Value; bytes: number }>(
    `SELECT ${sessionTables[table].key[0]} AS key, octet_length(data) AS bytes FROM ${table} WHERE session_id = ?1 ${choice}`,
    ...params,
  );
  let [keys, bytes]: [Value[], number] = [[], 0];
  for (const row of rows) {
    keys.push(row.key);
    bytes += row.bytes;
    if (bytes < limits.stepBytes && row !== rows.at(-1)) continue;
    await stage(JSON.stringify(keys)).done;
    [keys, bytes] = [[], 0];
  }
  return rows.length;
}
