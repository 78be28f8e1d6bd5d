import type { ProductClient } from '../../client/node.ts';
import type { Image } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { Item } from '../../contract/item.ts';
import { limits } from '../../contract/limits.ts';
import type { Params } from '../../contract/methods/table.ts';
import { note, safeLine } from '../output.ts';

type Part = Params<'sessions.readHistoryEntry'>['part'];

/** An item with nothing shortened. */
export interface WholeItem extends Item {
  /** All that a tool printed, where the model saw less. */
  output?: string;
}

/** A Session's active branch, oldest first, holding one page at a time. */
export async function* wholeHistory(client: ProductClient, sessionId: string): AsyncGenerator<WholeItem> {
  const read = (cursor?: string) =>
    client.sessions.readHistory(sessionId, { cursor, limit: limits.pageRecords });
  // Pages come newest first, so a first pass keeps only the way back to each.
  const newest = await read();
  const cursors: string[] = [];
  for (let cursor = newest.nextCursor; cursor; cursor = (await read(cursor)).nextCursor) cursors.push(cursor);

  for (const cursor of [...cursors.reverse(), undefined]) {
    const { items, issues } = cursor ? await read(cursor) : newest;
    for (const issue of issues) note(`warning: ${safeLine(issue)}`);
    for (const { historyBoundary: _, ...item } of items) yield await makeWhole(client, sessionId, item);
  }
}

/** The same item, with the bytes of its images. */
export async function withImages(
  client: ProductClient,
  sessionId: string,
  item: WholeItem,
): Promise<WholeItem> {
  if (!item.attachments) return item;
  const read = (path: string): Promise<Image> => client.sessions.readAttachment(sessionId, path);
  const attachments = await Promise.all(
    item.attachments.map(async ({ path }) => ({ path, ...(await read(path)) })),
  );
  return { ...item, attachments };
}

export async function makeWhole(client: ProductClient, sessionId: string, item: Item): Promise<WholeItem> {
  async function read(part: Part): Promise<string> {
    let page = await client.sessions.readHistoryEntry(sessionId, item.id, { part });
    let { text, revision } = page;
    while (page.nextOffset !== undefined) {
      page = await client.sessions.readHistoryEntry(sessionId, item.id, { part, offset: page.nextOffset });
      if (page.revision !== revision) {
        throw new TroupeError('resync_required', 'The Session changed while it was read. Try again.');
      }
      text += page.text;
    }
    return text;
  }

  const whole: WholeItem = {
    ...item,
    text: item.text.length < item.totalLength ? await read('text') : item.text,
  };
  if (!item.tool) return whole;
  const tool = { ...item.tool };
  if (tool.input === undefined) tool.input = JSON.parse((await read('input')) || 'null');
  // A cut never parts a character, so it may fall one short of the bound.
  if (tool.diff && tool.diff.length >= limits.itemDetailLength - 1) tool.diff = await read('diff');
  return { ...whole, tool, ...(tool.outputLength && { output: await read('output') }) };
}
