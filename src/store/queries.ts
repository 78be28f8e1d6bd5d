import type { Entry, ToolEntry } from '../contract/entry.ts';
import type { DurableEvent } from '../contract/events.ts';
import type { Grant, Interaction } from '../contract/interaction.ts';
import type { Item } from '../contract/item.ts';
import { limits } from '../contract/limits.ts';
import { hasEnded } from '../contract/run.ts';
import type { Project } from '../contract/session.ts';
import type { ContextPressure } from '../contract/statistics.ts';
import { type ItemColumns, itemColumns, itemOf, selectItems } from './items.ts';
import type { Reader } from './reader.ts';
import type { AgentRow, DraftRow, ExitRow, InputRow, RunRow, SessionRow, SessionTables } from './rows.ts';

/** What a Session is loaded from. It costs the same however long its history is. */
export interface StoredSession {
  row: SessionRow;
  items: Item[];
  queue: InputRow[];
  /** Those of all its Inputs, or one more than `knownInputIds` of them. */
  inputIds: string[];
  runs: RunRow[];
  interactions: Interaction[];
  agents: AgentRow[];
  unfinished?: UnfinishedRun;
  activeWork?: ActiveWork;
}

/** What a Session and its agents have done since the oldest of their active Runs began. */
export interface ActiveWork {
  runIds: string[];
  calls: SessionTables['tool_calls'][];
  changes: SessionTables['file_changes'][];
}

/** What the last owner left in mid-Run. */
export interface UnfinishedRun {
  row: RunRow;
  requests: SessionTables['requests'][];
  calls: { row: SessionTables['tool_calls']; entry: ToolEntry }[];
  drafts: DraftRow[];
}

export async function readSession(read: Reader, id: string): Promise<StoredSession | undefined> {
  const row = await read.get('sessions', id);
  if (!row) return undefined;
  const [items, queue, inputs, runs, interactions, agents] = await Promise.all([
    activeItems(read, id, row.head?.depth ?? 0, limits.viewItems),
    read.rows<InputRow>(
      'SELECT data FROM inputs INDEXED BY inputs_queued WHERE session_id = ? AND queued',
      id,
    ),
    read.select<{ id: string }>(
      'SELECT id FROM inputs WHERE session_id = ? LIMIT ?',
      id,
      limits.knownInputIds + 1,
    ),
    read.rows<RunRow>(
      'SELECT data FROM runs WHERE session_id = ? ORDER BY seq DESC LIMIT ?',
      id,
      limits.viewRuns,
    ),
    pendingInteractions(read, id),
    row.agentCount ? read.after(id, 'agents', 0) : [],
  ]);
  const active = runs.find(({ run }) => run.runId === row.session.runId);
  const unfinished = active && (await readUnfinished(read, id, active));
  queue.sort((a, b) => a.seq - b.seq);
  const inputIds = inputs.map((it) => it.id);
  const activeWork = row.session.agentOf ? undefined : await readActiveWork(read, id, active, agents);
  return { row, items, queue, inputIds, runs: runs.reverse(), interactions, agents, unfinished, activeWork };
}

async function readActiveWork(
  read: Reader,
  sessionId: string,
  own: RunRow | undefined,
  agents: AgentRow[],
): Promise<ActiveWork | undefined> {
  const turns = agents.flatMap(({ agent: { turn } }) => (turn && !hasEnded(turn) ? turn : []));
  const found = await Promise.all(turns.map(({ runId }) => read.find('runs', runId)));
  const runs = [own, ...found].filter((it) => it !== undefined);
  if (runs.length === 0) return undefined;
  const calls = await read.after(sessionId, 'tool_calls', Math.min(...runs.map((it) => it.afterSeq)));
  const changes = await read.rows<SessionTables['file_changes']>(
    "SELECT data FROM file_changes WHERE session_id = ? AND data ->> 'at' >= ? ORDER BY seq",
    sessionId,
    Math.min(...runs.map(({ run }) => run.startedAt)),
  );
  return { runIds: runs.map(({ run }) => run.runId), calls, changes };
}

async function readUnfinished(read: Reader, sessionId: string, row: RunRow): Promise<UnfinishedRun> {
  // Its agents' records are among a Session's own.
  const { runId } = row.run;
  const requests = await read.after(sessionId, 'requests', row.afterSeq);
  const calls: UnfinishedRun['calls'] = [];
  for (const call of await read.after(sessionId, 'tool_calls', row.afterSeq)) {
    if (call.record.endedAt !== undefined || call.record.runId !== runId) continue;
    const entry = await read.getFor(sessionId, 'entries', call.record.id);
    if (entry?.type === 'tool') calls.push({ row: call, entry });
  }
  const drafts = await read.after(sessionId, 'drafts', 0);
  const sent = requests.filter(
    ({ record }) =>
      record.state === 'sent' && record.target.runId === runId && record.purpose !== 'side_question',
  );
  return { row, requests: sent, calls, drafts };
}

/** The `count` entries of the active branch that end at `depth`, oldest first. */
export function activeItems(read: Reader, sessionId: string, depth: number, count: number): Promise<Item[]> {
  return selectItems(
    read,
    `SELECT ${itemColumns} FROM entries WHERE session_id = ? AND active = 1 AND depth BETWEEN ? AND ? ORDER BY depth`,
    sessionId,
    depth - count + 1,
    depth,
  );
}

/** The one call of a Run that a person's own tool call began. */
export function callOfRun(read: Reader, sessionId: string, runId: string): Promise<Entry | undefined> {
  return read.first(
    `SELECT data FROM entries WHERE session_id = ? AND type = 'tool' AND data ->> 'runId' = ?
     ORDER BY active DESC, depth DESC LIMIT 1`,
    sessionId,
    runId,
  );
}

const fromLastSummary = `entries WHERE session_id = ?1 AND active = 1 AND depth >= coalesce(
  (SELECT data ->> 'keptFromDepth' FROM entries INDEXED BY entries_summaries
   WHERE session_id = ?1 AND active = 1 AND type = 'summary' ORDER BY depth DESC LIMIT 1), 0)`;

/** The entries that the model's context is made of: all from where the last summary leaves off. */
export function contextEntries(read: Reader, sessionId: string): Promise<Entry[]> {
  return read.rows(
    `SELECT data FROM ${fromLastSummary}
     AND (type NOT IN ('notice', 'error') OR data ->> 'toModel' NOTNULL OR data ->> 'masksToDepth' NOTNULL)
     ORDER BY depth`,
    sessionId,
  );
}

/** About how much those are, without reading them. */
export async function contextSize(
  read: Reader,
  sessionId: string,
): Promise<{ bytes: number; hasImages: boolean }> {
  const [size] = await read.select<{ bytes: number; images: number }>(
    `SELECT total(octet_length(data)) AS bytes, EXISTS (SELECT 1 FROM images WHERE session_id = ?1) AS images
     FROM ${fromLastSummary}`,
    sessionId,
  );
  return { bytes: size?.bytes ?? 0, hasImages: size?.images === 1 };
}

/** Those of one Session include its agents'. */
export function pendingInteractions(read: Reader, sessionId?: string): Promise<Interaction[]> {
  return read.rows(
    `SELECT data FROM interactions INDEXED BY interactions_pending
     WHERE pending AND (?1 IS NULL OR ?1 IN (session_id, data ->> 'sessionId')) ORDER BY rowid`,
    sessionId ?? null,
  );
}

/** The latest pressure of each of a Session's agents. */
export function agentContexts(read: Reader, sessionId: string): Promise<ContextPressure[]> {
  return read.rows(
    `SELECT sessions.data -> 'context' AS data FROM agents
     CROSS JOIN sessions ON sessions.id = agents.data ->> '$.agent.sessionId'
     WHERE session_id = ? AND sessions.data ->> 'context' NOTNULL ORDER BY seq`,
    sessionId,
  );
}

/** The tokens that each of a Session's agents has used, by its path. */
export function agentUsage(read: Reader, sessionId: string): Promise<{ name: string; tokens: number }[]> {
  return read.select(
    `SELECT agents.data ->> '$.agent.actorPath' AS name, sessions.data ->> '$.totals.usage.total' AS tokens FROM agents
     CROSS JOIN sessions ON sessions.id = agents.data ->> '$.agent.sessionId'
     WHERE session_id = ? AND tokens > 0`,
    sessionId,
  );
}

export async function busySessionIds(read: Reader): Promise<string[]> {
  const rows = await read.select<{ id: string }>(
    'SELECT id FROM sessions INDEXED BY sessions_busy WHERE busy',
  );
  return rows.map(({ id }) => id);
}

export async function hasSessions(read: Reader, projectId: string): Promise<boolean> {
  return (await read.select('SELECT 1 FROM sessions WHERE project_id = ? LIMIT 1', projectId)).length > 0;
}

/** The most recently active first, from just after `[updatedAt, id]`. */
export function listSessions(
  read: Reader,
  { projectId, archived }: { projectId?: string; archived?: boolean },
  after: [number, string] | undefined,
  limit: number,
): Promise<SessionRow[]> {
  return read.rows(
    `SELECT data FROM sessions WHERE ${projectId ? 'project_id = ?1' : '?1 IS NULL'} AND archived = ?2
     AND (updated_at, id) < (?3, ?4) ORDER BY updated_at DESC, id DESC LIMIT ?5`,
    projectId ?? null,
    Number(archived ?? false),
    ...(after ?? [Number.MAX_SAFE_INTEGER, '']),
    limit,
  );
}

export function actorTransitions(
  read: Reader,
  { sessionId, actorId }: { sessionId: string; actorId: string },
  afterSeq: number,
  limit: number,
): Promise<SessionTables['transitions'][]> {
  return read.rows(
    `SELECT data FROM transitions INDEXED BY transitions_by_actor
     WHERE session_id = ? AND actor_id = ? AND seq > ? ORDER BY seq LIMIT ?`,
    sessionId,
    actorId,
    afterSeq,
    limit,
  );
}

/** The grants that hold in a Session: its own, and its Project's. */
export function grantsOf(read: Reader, projectId: string, sessionId: string): Promise<Grant[]> {
  return read.rows(
    'SELECT data FROM grants WHERE project_id = ? AND (session_id IS NULL OR session_id = ?)',
    projectId,
    sessionId,
  );
}

/** Stored events after `seq`, each with the entry that it is about, if it is about one. */
export async function wholeEvents(
  read: Reader,
  sessionId: string,
  seq: number,
  limit: number,
): Promise<DurableEvent[]> {
  const rows = await read.select<ItemColumns & { event: string; parentId: string | null }>(
    `SELECT events.data AS event, entries.parent_id AS parentId, ${itemColumns} FROM events
     LEFT JOIN entries ON entries.session_id = events.session_id AND entries.id = events.data ->> 'id'
     WHERE events.session_id = ? AND seq > ? ORDER BY seq LIMIT ?`,
    sessionId,
    seq,
    limit,
  );
  const events: DurableEvent[] = [];
  for (const row of rows) {
    const event = JSON.parse(row.event);
    const item = row.id && (await itemOf(read, sessionId, row));
    const { parentId } = row;
    events.push(item ? { ...event, item, ...(event.type === 'entry_added' && { parentId }) } : event);
  }
  return events;
}

export function projectAt(read: Reader, workDir: string): Promise<Project | undefined> {
  return read.first('SELECT data FROM projects WHERE work_dir = ?', workDir);
}

/** The Sessions in which a client has a queued Input or the active Run. */
export async function sessionsWithWorkOf(read: Reader, owner: string): Promise<string[]> {
  const rows = await read.select<{ id: string }>(
    `SELECT session_id AS id FROM inputs INDEXED BY inputs_queued WHERE queued AND data ->> 'owner' = ?1
     UNION SELECT sessions.id FROM sessions INDEXED BY sessions_busy
     CROSS JOIN runs ON runs.id = sessions.data ->> '$.session.runId'
     WHERE busy AND runs.data ->> '$.run.owner' = ?1`,
    owner,
  );
  return rows.map(({ id }) => id);
}

export function exitsOf(read: Reader, clientId: string): Promise<ExitRow[]> {
  return read.rows('SELECT data FROM exits WHERE client_id = ? ORDER BY rowid', clientId);
}

export function unsettledExits(read: Reader): Promise<ExitRow[]> {
  return read.rows('SELECT data FROM exits WHERE settled = 0');
}
