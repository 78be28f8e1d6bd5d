import type { ProductClient } from '../../client/node.ts';
import { makeWhole, type WholeItem } from '../../client/whole-item.ts';
import type { Image } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Run } from '../../contract/run.ts';
import { note, safeLine } from '../output.ts';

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

/** A fork's Runs are those of the Session that it came from, which may have been deleted. */
export async function storedRun(client: ProductClient, runId: string): Promise<Run | undefined> {
  try {
    return await client.runs.read(runId);
  } catch (error) {
    if (error instanceof TroupeError && error.code === 'not_found') return undefined;
    throw error;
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
