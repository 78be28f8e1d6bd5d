import { describeReceipt } from '../../client/receipt.ts';
import { dateAndTime } from '../../client/wording.ts';
import { limits } from '../../contract/limits.ts';
import { withDistinctNames } from '../../contract/project-names.ts';
import type { Receipt } from '../../contract/receipt.ts';
import type { Run } from '../../contract/run.ts';
import type { Session } from '../../contract/session.ts';
import { type CommonOptions, projectHere, withClient, withReader } from '../connect.ts';
import { usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { note, safeLine, write, writeJson, writeTable } from '../output.ts';
import { wholeId } from '../session-id.ts';
import { formats } from './formats.ts';
import { storedRun, wholeHistory, withImages } from './history.ts';
import { printTimeline } from './timeline.ts';
import { deleteOrAsk } from './worktrees.ts';

export { deleteSessions as delete, exportSession as export };

interface ListOptions extends CommonOptions {
  here?: boolean;
  limit: string;
}

export function list(options: ListOptions & { archived?: boolean }): Promise<void> {
  const wanted = countOf(options.limit, Number.MAX_SAFE_INTEGER);
  return withReader(options, async (client) => {
    const projectId = options.here ? (await projectHere(client, options))?.projectId : undefined;
    const sessions: Session[] = [];
    let cursor: string | undefined;
    while ((projectId || !options.here) && sessions.length < wanted) {
      const limit = Math.min(wanted - sessions.length, limits.pageRecords);
      const page = await client.sessions.list({ projectId, archived: options.archived, cursor, limit });
      sessions.push(...page.sessions);
      cursor = page.nextCursor;
      if (!cursor) break;
    }
    if (options.json) return void (await writeJson(sessions));
    if (sessions.length === 0)
      return note(`There are no Sessions to list. Start one with: ${hint('-p "prompt"')}`);

    const names = new Map(
      withDistinctNames(await client.projects.list()).map((it) => [it.projectId, it.displayName]),
    );
    const rows = sessions.map(({ id, updatedAt, status, projectId, title, worktree, forkedFrom }) => [
      id,
      dateAndTime(updatedAt),
      status,
      (names.get(projectId) ?? '') + (worktree ? ` (${worktree.branch})` : ''),
      title + (forkedFrom ? ' (a fork)' : ''),
    ]);
    await writeTable([['ID', 'UPDATED', 'STATUS', 'PROJECT', 'TITLE'], ...rows]);
    if (cursor) note('There are more. Raise --limit to see them.');
  });
}

export function search(options: ListOptions & { session?: string }, words: string[]): Promise<void> {
  const query = { query: words.join(' '), limit: countOf(options.limit, limits.pageRecords) };
  return withReader(options, async (client) => {
    const projectId = options.here ? (await projectHere(client, options))?.projectId : undefined;
    const { hits } =
      options.session !== undefined
        ? await client.sessions.searchHistory(await wholeId(client, options.session), query)
        : options.here && !projectId
          ? { hits: [] }
          : await client.sessions.search({ ...query, projectId });
    if (options.json) await writeJson(hits);
    else if (hits.length === 0) note('Nothing was found.');
    else
      await writeTable([
        ['SESSION', 'WHEN', 'IN', 'TEXT'],
        ...hits.map((hit) => [hit.sessionId, dateAndTime(hit.at), hit.type, hit.snippet]),
      ]);
  });
}

export function show(
  options: CommonOptions & { timeline?: boolean; limit?: string; run?: string },
  id: string,
): Promise<void> {
  if (options.timeline) {
    const count = countOf(options.limit ?? '20', Number.MAX_SAFE_INTEGER);
    return withReader(options, async (client) =>
      printTimeline(client, await wholeId(client, id), { ...options, count }),
    );
  }
  return exportSession({ ...options, format: options.json ? 'json' : 'text' }, id);
}

function exportSession(
  options: CommonOptions & { format: keyof typeof formats },
  given: string,
): Promise<void> {
  const format = formats[options.format];
  return withReader(options, async (client) => {
    const id = await wholeId(client, given);
    await write(format.start(await client.sessions.read(id)));
    let index = 0;
    const receipts: Record<string, Receipt> = {};
    let runId: string | undefined;
    let run: Run | undefined;
    const endRun = async (): Promise<void> => {
      const receipt = run?.receipt;
      if (!runId || receipts[runId] || !receipt || !describeReceipt(receipt)) return;
      receipts[runId] = receipt;
      await write(format.receipt(receipt));
    };
    for await (const item of wholeHistory(client, id)) {
      if (item.runId && item.runId !== runId) {
        await endRun();
        runId = item.runId;
        run = await storedRun(client, runId);
      } else if (!item.runId && run && item.at > run.since) await endRun();
      const whole = options.format === 'json' ? await withImages(client, id, item) : item;
      if (!(await write(format.item(whole, index++)))) return;
      if (item.receipt && describeReceipt(item.receipt)) await write(format.receipt(item.receipt));
    }
    await endRun();
    await write(format.end(receipts));
  });
}

function deleteSessions(
  options: CommonOptions & { discardWorktree?: boolean },
  ids: string[],
): Promise<void> {
  return withClient(options, async (client) => {
    // All are looked up first, so that one wrong id deletes nothing.
    const sessions = new Map<string, Session>();
    for (const given of ids) {
      const session = await client.sessions.read(await wholeId(client, given));
      sessions.set(session.id, session);
    }
    for (const { id, title } of sessions.values()) {
      const isDeleted = await deleteOrAsk(client, id, options.discardWorktree);
      note(safeLine(`${isDeleted ? 'Deleted' : 'Kept'} ${id} ${title}`));
    }
  });
}

function countOf(text: string, most: number): number {
  if (!/^[1-9]\d*$/.test(text)) throw usageError('--limit takes a whole number, 1 or more.');
  if (Number(text) > most) throw usageError(`--limit is at most ${most} here.`);
  return Number(text);
}
