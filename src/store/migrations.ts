import { TroupeError } from '../contract/errors.ts';
import { keepFormat } from './copies.ts';
import type { SqliteConnection } from './sqlite.ts';

const applicationId = 0x54525045; // "TRPE"
const ofProject = 'project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE';
const ofSession = 'session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE';

/** Gives each permission in a table the `subject` that format 1 lacked. `at` is the Interaction's path in a row. */
function addSubjects(table: string, at: string): string {
  const field = (name: string): string => `data ->> '${at}.${name}'`;
  return `
  UPDATE ${table} SET data = json_insert(data, '${at}.options.subject', CASE
    WHEN ${field('options.plan')} IS NOT NULL THEN 'plan'
    WHEN ${field('toolCallId')} IS NOT NULL THEN 'tool_call'
    WHEN ${field('options.toolName')} = 'trust_project' THEN 'trust'
    WHEN ${field('options.toolName')} = 'workflow_step' THEN 'workflow_step'
    ELSE 'tool_call'
  END)
  -- The first test spares the other rows from being parsed.
  WHERE instr(data, '"grantSuggestions"') AND ${field('kind')} = 'permission'`;
}

/** The format's version is the number of these applied. One that has been released never changes. */
const migrations: string[] = [
  `
  CREATE TABLE meta (key TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;
  CREATE TABLE projects (id TEXT PRIMARY KEY, work_dir TEXT NOT NULL UNIQUE, data TEXT NOT NULL) STRICT;

  -- "archived" is NULL while a Session is hidden, to be copied into or deleted, and 2 for an agent's.
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY, project_id TEXT NOT NULL REFERENCES projects,
    archived INTEGER, busy INTEGER NOT NULL, updated_at INTEGER NOT NULL, data TEXT NOT NULL
  ) STRICT;
  CREATE INDEX sessions_by_time ON sessions (archived, updated_at, id);
  CREATE INDEX sessions_by_project ON sessions (project_id, archived, updated_at, id);
  CREATE INDEX sessions_busy ON sessions (id) WHERE busy;

  CREATE TABLE grants (
    id TEXT PRIMARY KEY, ${ofProject},
    session_id TEXT REFERENCES sessions ON DELETE CASCADE, data TEXT NOT NULL
  ) STRICT;
  CREATE TABLE registrations (id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;
  CREATE TABLE proposals (id TEXT PRIMARY KEY, ${ofProject}, data TEXT NOT NULL) STRICT;
  CREATE TABLE lessons (id TEXT PRIMARY KEY, ${ofProject}, data TEXT NOT NULL) STRICT;
  CREATE TABLE processes (id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;
  CREATE TABLE exits (id TEXT PRIMARY KEY, client_id TEXT NOT NULL, settled INTEGER NOT NULL, data TEXT NOT NULL) STRICT;
  CREATE INDEX exits_by_client ON exits (client_id);
  CREATE INDEX exits_unsettled ON exits (settled) WHERE settled = 0;

  -- "active" marks the path from the first entry to the head. The search index follows "number".
  CREATE TABLE entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT, ${ofSession}, id TEXT NOT NULL, parent_id TEXT,
    depth INTEGER NOT NULL, type TEXT NOT NULL, active INTEGER NOT NULL DEFAULT 1, data TEXT NOT NULL,
    UNIQUE (id, session_id)
  ) STRICT;
  CREATE INDEX entries_by_depth ON entries (session_id, active, depth);
  CREATE INDEX entries_summaries ON entries (session_id, active, depth) WHERE type = 'summary';

  CREATE TABLE inputs (
    ${ofSession}, id TEXT NOT NULL, queued INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, id)
  ) STRICT;
  CREATE INDEX inputs_queued ON inputs (session_id) WHERE queued;

  CREATE TABLE runs (
    ${ofSession}, id TEXT NOT NULL, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, session_id)
  ) STRICT;
  CREATE INDEX runs_by_session ON runs (session_id, seq);

  CREATE TABLE interactions (
    ${ofSession}, id TEXT NOT NULL, pending INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, session_id)
  ) STRICT;
  CREATE INDEX interactions_by_session ON interactions (session_id, pending);
  CREATE INDEX interactions_pending ON interactions (pending) WHERE pending;

  CREATE TABLE transitions (
    ${ofSession}, seq INTEGER NOT NULL, actor_id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX transitions_by_actor ON transitions (session_id, actor_id, seq);

  CREATE TABLE events (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE requests (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE tool_calls (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE drafts (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE agents (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE workflows (
    ${ofSession}, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, session_id)
  ) STRICT;
  CREATE INDEX workflows_by_session ON workflows (session_id);
  CREATE TABLE intents (
    ${ofSession}, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, id)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE seen_files (
    ${ofSession}, path TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, path)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE images (
    ${ofSession}, path TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, path)
  ) STRICT;
  CREATE TABLE outputs (
    ${ofSession}, entry_id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, entry_id)
  ) STRICT;
  CREATE TABLE file_versions (
    ${ofSession}, seq INTEGER NOT NULL, entry_id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT;
  `,
  // `moveOldCopies` drops file_versions, once what it holds is in the private repositories.
  `
  CREATE TABLE known_files (id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE file_changes (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX file_changes_by_seq ON file_changes (seq);
  CREATE TABLE recordings (
    ${ofSession}, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, id)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE restores (
    ${ofSession}, seq INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session_id, seq)
  ) STRICT;
  ALTER TABLE sessions ADD COLUMN unseen INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX sessions_unseen ON sessions (updated_at, id) WHERE unseen AND archived = 0 AND NOT busy;
  ${addSubjects('interactions', '$')};
  ${addSubjects('events', '$.interaction')};
  `,
];

export const latestFormat = migrations.length;

/** Brings a database to today's format. One that is not ours, or is newer, is refused before any write, and an older one is copied first. */
export async function migrate(connection: SqliteConnection, path: string): Promise<void> {
  const format = await formatOf(connection, path);
  if (format > 0 && format < latestFormat) await keepFormat(path, format);
  // Only before its first write does this cost nothing.
  if (format === 0) await connection.script('PRAGMA auto_vacuum = INCREMENTAL');
  await connection.script('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  await upgrade(connection, format);
}

/** 0 for a blank one. */
export async function formatOf(connection: SqliteConnection, path: string): Promise<number> {
  const [{ version = 0, application = 0, objects = 0 } = {}] = await connection.all<{
    version?: number;
    application?: number;
    objects?: number;
  }>(
    `SELECT user_version AS version, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS objects
     FROM pragma_user_version, pragma_application_id`,
  );
  const isBlank = objects === 0 && version === 0 && application === 0;
  if (!isBlank && application !== applicationId) {
    throw new TroupeError('store_failed', `${path} is not a Troupe database. Move it away to start afresh.`, {
      path,
    });
  }
  if (version > migrations.length) {
    throw new TroupeError(
      'store_failed',
      `${path} was written by a newer Troupe (format ${version}; this one reads up to ${migrations.length}). Upgrade Troupe, or use another --profile.`,
      { path },
    );
  }
  return version;
}

export async function upgrade(connection: SqliteConnection, format: number): Promise<void> {
  for (const [index, sql] of migrations.entries()) {
    if (index < format) continue;
    await connection.script(
      `BEGIN; ${sql}; PRAGMA application_id = ${applicationId}; PRAGMA user_version = ${index + 1}; COMMIT`,
    );
  }
}
