import { z } from 'zod';
import { notFound } from '../../contract/errors.ts';
import { explain } from '../../contract/explain.ts';
import { limits } from '../../contract/limits.ts';
import type { HostActor } from '../../contract/methods/inspection.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { hasEnded } from '../../contract/run.ts';
import { oneLine } from '../../contract/text.ts';
import { actorTransitions, agentContexts } from '../../store/queries.ts';
import { costOf } from '../../store/rows.ts';
import { usageOfRun } from '../../store/run-usage.ts';
import { actorsOf, runsBefore, traceOf } from '../../store/traces.ts';
import type { HostCore } from '../core.ts';
import { tokenUse } from '../history/token-use.ts';
import { handle, storedSession } from './handler.ts';
import { defaultPageSize, fromCursor, pageOf, toCursor } from './paging.ts';

export const inspectionHandlers = handle({
  async 'inspect.timeline'({ actorId, limit = limits.pageRecords, ...page }, { host }) {
    const { read } = host.services.store;
    const { sessionId } = page;
    const { rows, nextCursor } = await pageBySeq(
      host,
      `timeline of ${actorId}`,
      { ...page, limit },
      (seq, count) =>
        actorId
          ? actorTransitions(read, { sessionId, actorId }, seq, count)
          : read.after(sessionId, 'transitions', seq, count),
    );
    return { transitions: rows.map(({ transition }) => transition), nextCursor };
  },

  async 'inspect.runs'({ sessionId, cursor, limit = defaultPageSize }, { host }) {
    const { read } = host.services.store;
    const scope = ['runs', (await storedSession(host, sessionId)).incarnation];
    const found = await runsBefore(read, sessionId, fromCursor(cursor, scope, z.number()), limit + 1);
    const { rows, nextCursor } = pageOf(found, limit, ({ afterSeq }) => toCursor(scope, afterSeq));
    const actors = await actorsOf(
      read,
      sessionId,
      rows.map(({ run }) => ({ machine: 'run', actorId: run.runId })),
    );
    const runs = rows.map(({ run: { runId, phase, startedAt, since } }, index) => ({
      runId,
      label: actors[index]?.label ?? '',
      phase,
      startedAt,
      ...(hasEnded({ phase }) && { endedAt: since }),
    }));
    return { runs, nextCursor };
  },

  async 'inspect.trace'({ runId, cursor, limit = limits.pageRecords }, { host }) {
    const { read } = host.services.store;
    const row = await read.find('runs', runId);
    if (!row) throw notFound('turn', runId);
    const scope = ['trace', runId];
    const after = fromCursor(cursor, scope, z.number().nullable());
    const found = await traceOf(read, row, after ?? undefined, limit + 1);
    const rows = found.slice(0, limit);
    const transitions = rows.map(({ transition }) => transition);
    return {
      transitions,
      actors: await actorsOf(read, row.run.sessionId, transitions),
      cursor: toCursor(scope, rows.at(-1)?.seq ?? after),
      more: found.length > limit,
    };
  },

  async 'inspect.explain'(_, { session: { journal, feed } }) {
    await journal.stored();
    return explain(feed.view);
  },

  async 'inspect.hostActors'({ sessionId }, { host }) {
    const { agentOf } = (await storedSession(host, sessionId)).session;
    const rootId = agentOf?.sessionId ?? sessionId;
    const load = host.sessions.cache.loadOf(sessionId);
    const sandbox = host.services.sandboxes.find(rootId);
    const actors: HostActor[] = [{ machine: 'host', actorId: host.hostId, state: host.state }];
    if (load) actors.push({ machine: 'sessionLoad', actorId: sessionId, state: load.state });
    if (sandbox) actors.push({ machine: 'sandbox', actorId: rootId, state: sandbox.state });
    for (const { record, state } of host.services.processes.of([sessionId, rootId])) {
      const label = oneLine(record.command, limits.labelLength);
      actors.push({ machine: 'managedProcess', actorId: record.id, label, state });
    }
    for (const { id, name, state } of host.features.registrations.callsOf(sessionId).slice(-defaultPageSize))
      if (id) actors.push({ machine: 'outsideCall', actorId: id, label: name, state });
    return { actors };
  },

  async 'statistics.read'({ sessionId }, { host }) {
    const { totals, context, agentCount } = await storedSession(host, sessionId);
    const { operations = 0 } = totals;
    const requestsWithoutUsage = totals.physicalRequests - totals.requestsWithUsage;
    return {
      usage: totals.usage,
      cost: costOf(totals),
      requestCount: totals.requests,
      physicalRequestCount: totals.physicalRequests,
      requestsWithoutUsage,
      operationCount: operations,
      coverage: operations > 0 ? 'partial' : 'complete',
      contexts: [
        context ?? [],
        agentCount ? await agentContexts(host.services.store.read, sessionId) : [],
      ].flat(),
      issues: [
        requestsWithoutUsage > 0 &&
          `${requestsWithoutUsage} of ${totals.physicalRequests} requests have given no usage, so the totals leave them out.`,
        operations > 0 && "The Host can't see an outside agent's requests, so the totals leave them out.",
      ].filter((issue) => issue !== false),
    };
  },

  'statistics.readTokens': (_, { session }) => tokenUse(session),

  async 'statistics.readRun'({ runId }, { host }) {
    const { read } = host.services.store;
    const row = await read.find('runs', runId);
    if (!row) throw notFound('turn', runId);
    return usageOfRun(read, row);
  },

  async 'statistics.readRequests'(page, { host }) {
    const { rows, nextCursor } = await pageBySeq(host, 'requests', page, (seq, count) =>
      host.services.store.read.after(page.sessionId, 'requests', seq, count),
    );
    return { records: rows.map(({ record }) => record), nextCursor };
  },

  async 'statistics.readTools'(page, { host }) {
    const { rows, nextCursor } = await pageBySeq(host, 'tools', page, (seq, count) =>
      host.services.store.read.after(page.sessionId, 'tool_calls', seq, count),
    );
    return { records: rows.map(({ record }) => record), nextCursor };
  },
});

async function pageBySeq<Row extends { seq: number }>(
  host: HostCore,
  kind: string,
  { sessionId, cursor, limit = defaultPageSize }: ValidParams<'statistics.readTools'>,
  read: (afterSeq: number, count: number) => Promise<Row[]>,
): Promise<{ rows: Row[]; nextCursor?: string }> {
  const scope = [kind, (await storedSession(host, sessionId)).incarnation];
  const rows = await read(fromCursor(cursor, scope, z.number()) ?? 0, limit + 1);
  return pageOf(rows, limit, ({ seq }) => toCursor(scope, seq));
}
