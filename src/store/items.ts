// Entries as screens show them. An entry may be megabytes long, and its item has only the start.
import { toItem } from '../contract/entry.ts';
import type { Item } from '../contract/item.ts';
import { limits } from '../contract/limits.ts';
import type { Reader } from './reader.ts';
import type { Value } from './sqlite.ts';

export interface ItemColumns {
  id: string;
  data: string | null;
}

/** Leaves a long entry on disk, so that a page of them is never in memory at once. */
export const itemColumns = `entries.id,
  CASE WHEN octet_length(entries.data) <= ${limits.stepBytes} THEN entries.data END AS data`;

/** Nothing where the Session has been deleted meanwhile. */
export async function itemOf(
  read: Reader,
  sessionId: string,
  { id, data }: ItemColumns,
): Promise<Item | undefined> {
  const entry = data === null ? await read.getFor(sessionId, 'entries', id) : JSON.parse(data);
  return entry && toItem(entry);
}

/** `sql` selects `itemColumns`, and takes the Session's id first. */
export async function selectItems(
  read: Reader,
  sql: string,
  sessionId: string,
  ...params: Value[]
): Promise<Item[]> {
  const items: Item[] = [];
  for (const row of await read.select<ItemColumns>(sql, sessionId, ...params)) {
    const item = await itemOf(read, sessionId, row);
    if (item) items.push(item);
  }
  return items;
}
