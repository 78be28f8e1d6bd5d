import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { entryOf, lastKept, requireHead, staleHistory } from '../../actors/head.ts';
import type { SessionActor } from '../../actors/session.ts';
import { askAside } from '../../actors/side-question.ts';
import { emptyReport } from '../../contract/changes.ts';
import { count } from '../../contract/common.ts';
import type { Entry } from '../../contract/entry.ts';
import { type ErrorCode, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { textOf } from '../../contract/model.ts';
import type { Run, RunError } from '../../contract/run.ts';
import { oneLine } from '../../contract/text.ts';
import { activePlaces, branchTips, type EntryPosition } from '../../store/history.ts';
import { activeItems } from '../../store/queries.ts';
import type { SessionRow } from '../../store/rows.ts';
import type { Query } from '../../store/search-query.ts';
import { searchedText } from '../../store/search-text.ts';
import { snippetOf } from '../../store/snippet.ts';
import type { HostCore } from '../core.ts';
import type { Target } from '../history/files.ts';
import { fork } from '../history/fork.ts';
import { files } from './changes.ts';
import { handle, storedProject, storedSession } from './handler.ts';
import { checkTextSize } from './input-content.ts';
import { defaultPageSize, fitting, fromCursor, toCursor } from './paging.ts';
import { readText } from './text-pages.ts';

const position = z.object({ revision: count, depth: count });

export const historyHandlers = handle({
  async 'sessions.readHistory'({ sessionId, cursor, limit = defaultPageSize }, { host }) {
    const { revision, head, incarnation } = await atRest(host, sessionId);
    const scope = ['history', incarnation];
    const from = fromCursor(cursor, scope, position) ?? { revision, depth: head?.depth ?? 0 };
    const { read } = host.services.store;
    const [entries, places] = await Promise.all([
      activeItems(read, sessionId, from.depth, limit),
      activePlaces(read, sessionId, from.depth, limit),
    ]);
    // Read again, since the head may have been moved between the reads.
    const now = (await atRest(host, sessionId)).revision;
    if (from.revision !== now) throw staleHistory(now);
    const newestFirst = entries.reverse().map((item) => ({
      ...item,
      historyBoundary: { entryId: item.id, sourceRevision: revision },
    }));
    const items = fitting(newestFirst).reverse();
    // Large items may have made the page shorter than `limit`.
    const first = items.length < entries.length ? places.find(({ id }) => id === items[0]?.id) : undefined;
    const depth = first ? first.depth - 1 : Math.max(0, from.depth - limit);
    return {
      items,
      revision,
      sourceRevision: revision,
      ...soundness(
        places.filter((it) => it.depth > depth),
        from.depth - depth,
      ),
      nextCursor: depth > 0 ? toCursor(scope, { revision, depth }) : undefined,
    };
  },

  'sessions.readHistoryEntry': ({ sessionId, entryId, ...page }, { host }) =>
    readText(host, sessionId, entryId, page),

  async 'sessions.searchHistory'({ sessionId, query, limit = defaultPageSize }, { host }) {
    await atRest(host, sessionId);
    return search(host, { sessionId, query, limit });
  },

  async 'sessions.search'({ projectId, query, limit = defaultPageSize }, { host }) {
    if (projectId) await storedProject(host, projectId);
    return search(host, { projectId, query, limit });
  },

  'sessions.forkSession'(params, { host: { sessions } }) {
    const { sessionId, newSessionId = randomUUID() } = params;
    return sessions
      .useWith(sessionId, newSessionId, (source) => fork(source, newSessionId, params))
      .finally(() => sessions.listChanges.note());
  },

  async 'sessions.rewindSession'(
    { historyBoundary, before, expectedHead, restoreFiles, choose },
    { session },
  ) {
    requireHead(session, expectedHead);
    if (restoreFiles) return moveWithFiles(session, { historyBoundary, before, choose });
    return moveAlone(session, await lastKept(session, historyBoundary, before));
  },

  async 'sessions.readLineage'({ sessionId }, { host }) {
    const row = await atRest(host, sessionId);
    const head = row.head?.id ?? null;
    const tips = await branchTips(await host.services.store.read.slow(), sessionId, head, limits.pageRecords);
    const branches = tips.map(({ id, depth, text, asked, at }) => ({
      leafId: id,
      active: id === head,
      length: depth,
      text: oneLine(text, 200),
      asked: oneLine(asked ?? '', 200),
      at,
    }));
    const last = row.undos?.at(-1);
    return { head, revision: row.revision, redoLeafId: last?.to === head ? last.from : undefined, branches };
  },

  async 'sessions.selectBranch'({ leafId, expectedHead, restoreFiles, choose }, { session }) {
    requireHead(session, expectedHead);
    if (restoreFiles) return moveWithFiles(session, { leafId, choose });
    return moveAlone(session, await entryOf(session, leafId));
  },

  async 'sessions.compact'({ sessionId, instructions, binding }, { host, client, signal }) {
    const runId = await host.sessions.use(sessionId, (session) =>
      session.startTask(
        { kind: 'compaction', instructions },
        client.authorize(binding, 'compaction'),
        'compact',
      ),
    );
    const run = await host.sessions.awaitRun(runId, signal);
    if (run.phase !== 'completed') throw compactionError(run);
    const summary = await host.services.store.read.getFor(sessionId, 'entries', run.result?.entryId ?? '');
    if (summary?.type === 'summary') {
      return {
        compacted: true,
        tokensBefore: summary.tokensBefore,
        tokensAfter: summary.tokensAfter,
        entryId: summary.id,
      };
    }
    const tokens = (await storedSession(host, sessionId)).context?.tokens ?? 0;
    return { compacted: false, tokensBefore: tokens, tokensAfter: tokens };
  },

  async 'sessions.ask'({ sessionId, question, binding }, { host, client, signal }) {
    checkTextSize(question);
    const session = await host.sessions.open(sessionId);
    const authority = client.authorize(binding, 'input');
    const outcome = await host.exits.clientTasks.run(client.id, (left) =>
      session.keptFor((closed) =>
        askAside(session, authority, question, AbortSignal.any([signal, left, closed])),
      ),
    );
    if ('failure' in outcome) {
      const { kind, message } = outcome.failure;
      throw new TroupeError(codes[kind] ?? 'model_failed', message, { kind });
    }
    const text = textOf(outcome.parts);
    if (!text.trim()) throw new TroupeError('model_failed', 'The model gave no answer.');
    return { text };
  },
});

/** A Session's row, once its head is on the way nowhere: until then its active entries are of neither branch. */
async function atRest(host: HostCore, sessionId: string): Promise<SessionRow> {
  const row = await storedSession(host, sessionId);
  if (row.session.state !== 'restoring') return row;
  await host.sessions.use(sessionId, () => {});
  return atRest(host, sessionId);
}

async function moveAlone(
  session: SessionActor,
  to: Entry | undefined,
): Promise<Result<'sessions.rewindSession'>> {
  await session.restores.moveOnlyHead(to);
  return { head: to?.id ?? null, revision: session.journal.row.revision, ...emptyReport() };
}

async function moveWithFiles(
  session: SessionActor,
  target: Target,
): Promise<Result<'sessions.rewindSession'>> {
  const report = await (await files()).restore(session, target);
  const { head, revision } = session.journal.row;
  return { head: head?.id ?? null, revision, ...report };
}

async function search({ services: { store } }: HostCore, query: Query): Promise<Result<'sessions.search'>> {
  const hits: Result<'sessions.search'>['hits'] = [];
  for (const found of await store.search.find(query)) {
    // One at a time, since each may be megabytes long. Its Session may have been deleted meanwhile.
    const entry = await store.read.getFor(found.sessionId, 'entries', found.itemId);
    if (!entry) continue;
    const snippet = snippetOf(searchedText(entry), query.query);
    hits.push({ ...found, type: entry.type, at: entry.at, snippet });
  }
  return { hits };
}

const codes: Partial<Record<RunError['kind'], ErrorCode>> = {
  config: 'invalid_params',
  credential_unavailable: 'credential_unavailable',
  auth: 'credential_unavailable',
  rate_limit: 'overloaded',
  context_overflow: 'too_large',
};

function compactionError({ runId, phase, error }: Run): TroupeError {
  if (!error)
    return new TroupeError('conflict', 'The compaction was stopped. The context is as it was.', { runId });
  return new TroupeError(codes[error.kind] ?? 'internal', error.message, { runId, phase, kind: error.kind });
}

/** Whether a page's entries are one unbroken line of `length`. Only a damaged store has any other. */
export function soundness(
  places: EntryPosition[],
  length: number,
): Pick<Result<'sessions.readHistory'>, 'status' | 'issues'> {
  const missing = length - new Set(places.map(({ depth }) => depth)).size;
  const strays = places.filter(({ depth, parentId }, index) => {
    const before = places[index - 1];
    return before?.depth === depth || (before?.depth === depth - 1 && before.id !== parentId);
  });
  const issues = [
    ...(missing > 0 ? [`${missing} entries of this page are missing from the store.`] : []),
    ...strays.map(({ id }) => `The entry ${id} does not follow the one before it: they are of two branches.`),
  ];
  return { status: strays.length > 0 ? 'ambiguous' : missing > 0 ? 'partial' : 'resolved', issues };
}
