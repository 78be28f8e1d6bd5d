import type { Entry } from '../contract/entry.ts';
import type { Item } from '../contract/item.ts';
import { limits } from '../contract/limits.ts';
import type { Batch } from './batch.ts';
import { itemColumns, selectItems } from './items.ts';
import type { Reader } from './reader.ts';

/** The entry `?2` and its ancestors, for as long as `condition` holds of the one before. */
function ancestry(condition: string): string {
  return `WITH RECURSIVE path AS (
    SELECT number, parent_id, depth, active FROM entries WHERE session_id = ?1 AND id = ?2
    UNION ALL
    SELECT e.number, e.parent_id, e.depth, e.active
    FROM path JOIN entries e ON e.session_id = ?1 AND e.id = path.parent_id WHERE ${condition})`;
}

/** An entry of any branch and the `count - 1` before it, oldest first. */
export function itemsUpTo(read: Reader, sessionId: string, entry: Entry, count: number): Promise<Item[]> {
  const sql = `${ancestry('path.depth > ?3')} SELECT ${itemColumns} FROM path JOIN entries USING (number) ORDER BY path.depth`;
  return selectItems(read, sql, sessionId, entry.id, entry.depth - count + 1);
}

export function activeEntry(read: Reader, sessionId: string, depth: number): Promise<Entry | undefined> {
  return read.first(
    'SELECT data FROM entries WHERE session_id = ? AND active = 1 AND depth = ?',
    sessionId,
    depth,
  );
}

export type EntryPosition = Pick<Entry, 'id' | 'parentId' | 'depth'>;

/** Where each entry of the active branch stands, in the order in which `activeItems` gives them. */
export function activePlaces(
  read: Reader,
  sessionId: string,
  depth: number,
  count: number,
): Promise<EntryPosition[]> {
  return read.select(
    `SELECT id, parent_id AS parentId, depth FROM entries
     WHERE session_id = ? AND active = 1 AND depth BETWEEN ? AND ? ORDER BY depth`,
    sessionId,
    depth - count + 1,
    depth,
  );
}

/** What the active branch would lose, the last entry first, and then gain, if its head went to that entry. */
export async function crossing<Column>(
  read: Reader,
  sessionId: string,
  entryId: string | null,
  column: string,
): Promise<{ left: Column[]; entered: Column[] }> {
  // As two JSON texts, since making an object of each row would hold the Host's thread for long.
  const list = (where: string, order: string): string =>
    `(SELECT json_group_array(${column} ORDER BY depth ${order}) FROM entries WHERE ${where})`;
  const isLeft =
    'session_id = ?1 AND active = 1 AND depth > (SELECT coalesce(max(depth), 0) FROM path WHERE active)';
  const [row] = await (await read.slow()).select<{ lost: string; gained: string }>(
    `${ancestry('NOT path.active')} SELECT ${list(isLeft, 'DESC')} AS lost,
       ${list('number IN (SELECT number FROM path WHERE NOT active)', 'ASC')} AS gained`,
    sessionId,
    entryId,
  );
  return { left: JSON.parse(row?.lost ?? '[]'), entered: JSON.parse(row?.gained ?? '[]') };
}

/**
 * The short commits that make the path to an entry the active branch, each as the numbers of the entries that change
 * sides. After any of them the active entries are still one unbroken line, from which the rest can be planned anew.
 */
export async function stepsTo(read: Reader, sessionId: string, entryId: string | null): Promise<number[][]> {
  const sized = 'json_array(number, octet_length(data))';
  const { left, entered } = await crossing<[number, number]>(read, sessionId, entryId, sized);
  const steps: number[][] = [];
  let bytes = 0;
  for (const [number, size] of left.concat(entered)) {
    const step = steps.at(-1);
    const fits = step && step.length < limits.stepRows && bytes < limits.stepBytes;
    if (fits) step.push(number);
    else steps.push([number]);
    bytes = fits ? bytes + size : size;
  }
  return steps;
}

export function changeSides(batch: Batch, numbers: number[]): void {
  const sql = 'UPDATE entries SET active = NOT active WHERE number IN (SELECT value FROM json_each(?))';
  batch.execute(sql, JSON.stringify(numbers));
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

/** The head, and each entry that has no child, the newest first, with the start of its text and of the message before it. */
export function branchTips(
  read: Reader,
  sessionId: string,
  headId: string | null,
  limit: number,
): Promise<(Pick<Entry, 'id' | 'depth' | 'text' | 'at'> & { asked: string | null })[]> {
  return read.select(
    `SELECT id, depth, substr(data ->> 'text', 1, ${limits.previewLength}) AS text, data ->> 'at' AS at,
       (WITH RECURSIVE path (parent_id, asked) AS (
          SELECT tip.id, NULL
          UNION ALL
          SELECT e.parent_id, iif(e.type = 'user' AND e.data ->> 'from' ISNULL, e.data ->> 'text', NULL)
          FROM path JOIN entries e ON e.session_id = ?1 AND e.id = path.parent_id WHERE path.asked ISNULL)
        SELECT substr(asked, 1, ${limits.previewLength}) FROM path WHERE asked NOTNULL) AS asked
     FROM entries tip WHERE number IN (
       SELECT number FROM entries WHERE session_id = ?1 AND id = ?2
       UNION ALL
       SELECT number FROM entries WHERE session_id = ?1 AND active = 0 AND id NOT IN (
         SELECT parent_id FROM entries WHERE session_id = ?1 AND active = 0 AND parent_id IS NOT NULL))
     ORDER BY id IS ?2 DESC, number DESC LIMIT ?3`,
    sessionId,
    headId,
    limit,
  );
}

export async function isActive(read: Reader, sessionId: string, entryId: string): Promise<boolean> {
  const sql = 'SELECT 1 FROM entries WHERE session_id = ? AND id = ? AND active';
  return (await read.select(sql, sessionId, entryId)).length > 0;
}
