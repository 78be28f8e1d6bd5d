import type { HostTables, SessionTables } from './rows.ts';
import type { Value } from './sqlite.ts';

/** A row is stored whole, as JSON in `data`. These are the columns beside it, by which it is found. */
interface Table<Row> {
  key: [column: string, of: (row: Row) => Value];
  columns?: Record<string, (row: Row) => Value>;
}
type Tables<Rows> = { [Name in keyof Rows]: Table<Rows[Name]> };

const ofProject: Table<{ id: string; projectId: string }> = {
  key: ['id', (row) => row.id],
  columns: { project_id: (row) => row.projectId },
};

/** Parents come before their children, as rows are written in this order. */
export const hostTables: Tables<HostTables> = {
  meta: { key: ['key', (row) => row.key] },
  projects: { key: ['id', (row) => row.projectId], columns: { work_dir: (row) => row.workDir } },
  sessions: {
    key: ['id', (row) => row.session.id],
    columns: {
      project_id: (row) => row.session.projectId,
      archived: (row) => (row.session.agentOf ? 2 : Number(row.session.archived)),
      busy: (row) => Number(row.session.status !== 'idle'),
      unseen: (row) => Number(row.unseenRunId !== undefined),
      updated_at: (row) => row.session.updatedAt,
    },
  },
  grants: {
    key: ['id', (row) => row.id],
    columns: { project_id: (row) => row.projectId, session_id: (row) => row.sessionId ?? null },
  },
  processes: { key: ['id', (row) => row.id] },
  exits: {
    key: ['id', (row) => `${row.clientId}/${row.receipt.requestId}`],
    columns: { client_id: (row) => row.clientId, settled: (row) => Number(row.isSettled) },
  },
  registrations: { key: ['id', (row) => row.id] },
  proposals: ofProject,
  lessons: ofProject,
  known_files: { key: ['id', knownFileKey] },
};

export function knownFileKey({ tree, path }: { tree: string; path: string }): string {
  return `${tree}/${path}`;
}

const bySeq: Table<{ seq: number }> = { key: ['seq', (row) => row.seq] };

/** Each also has `session_id`, as the first part of its key. */
export const sessionTables: Tables<SessionTables> = {
  entries: {
    key: ['id', (row) => row.id],
    columns: { parent_id: (row) => row.parentId, depth: (row) => row.depth, type: (row) => row.type },
  },
  events: bySeq,
  inputs: {
    key: ['id', (row) => row.input.inputId],
    columns: { queued: (row) => Number(row.input.state === 'queued') },
  },
  runs: { key: ['id', (row) => row.run.runId], columns: { seq: (row) => row.afterSeq } },
  requests: bySeq,
  tool_calls: bySeq,
  interactions: {
    key: ['id', (row) => row.requestId],
    columns: { pending: (row) => Number(row.state === 'pending') },
  },
  transitions: { ...bySeq, columns: { actor_id: (row) => row.transition.actorId } },
  intents: { key: ['id', (row) => row.id] },
  agents: bySeq,
  workflows: { key: ['id', (row) => row.id] },
  drafts: bySeq,
  images: { key: ['path', (row) => row.path] },
  outputs: { key: ['entry_id', (row) => row.entryId] },
  seen_files: { key: ['path', (row) => row.path] },
  file_changes: bySeq,
  recordings: { key: ['id', (row) => row.id] },
  restores: { key: ['seq', () => 0] },
};

export type TableName = keyof HostTables | keyof SessionTables;

const tables = { ...hostTables, ...sessionTables } as Record<TableName, Table<unknown>>;
export const tableNames = Object.keys(tables) as TableName[];

export function keyOf(name: TableName, row: unknown): Value {
  return tables[name].key[1](row);
}

/** A row's values, in the order that `upsertSql` takes them. The last is its JSON. */
export function valuesOf(name: TableName, row: unknown, sessionId?: string): Value[] {
  const values = sessionId === undefined ? [keyOf(name, row)] : [sessionId, keyOf(name, row)];
  for (const of of Object.values(tables[name].columns ?? {})) values.push(of(row));
  values.push(JSON.stringify(row));
  return values;
}

/** Writes all the rows of a JSON array in one statement, which is 7 times faster than one each; or else one row. */
export function upsertSql(name: TableName, jsonArray?: string): string {
  const keys = [...(name in sessionTables ? ['session_id'] : []), tables[name].key[0]];
  const others = [...Object.keys(tables[name].columns ?? {}), 'data'];
  const all = [...keys, ...others];
  const source = jsonArray
    ? `SELECT ${all.map((_, index) => `value ->> ${index}`).join(', ')} FROM json_each(${jsonArray})
       WHERE ${jsonArray} IS NOT NULL`
    : `VALUES (${all.map(() => '?').join(', ')})`;
  return `INSERT INTO ${name} (${all.join(', ')}) ${source}
    ON CONFLICT (${keys.join(', ')}) DO UPDATE SET ${others.map((c) => `${c} = excluded.${c}`).join(', ')}`;
}
