import { join } from 'node:path';
import PQueue from 'p-queue';
import type { HostTables, SessionTables } from '../../src/store/rows.ts';
import { SqliteConnection } from '../../src/store/sqlite.ts';

const ofSession = [
  'entries',
  'events',
  'inputs',
  'runs',
  'requests',
  'tool_calls',
  'interactions',
  'agents',
  'workflows',
  'file_changes',
] as const;
const ofHost = ['sessions', 'exits', 'processes'] as const;

export type Stored = {
  [Name in (typeof ofSession)[number]]: (SessionTables[Name] & { sessionId: string })[];
} & { [Name in (typeof ofHost)[number]]: HostTables[Name][] } & {
  damage: string[];
  /** Agents' requests and tool calls as their Sessions count them. The other lists have each only once. */
  copies: (SessionTables['requests' | 'tool_calls'] & { sessionId: string })[];
};

export const runOf = ({ runs }: Stored, id?: string) => runs.find(({ run }) => run.runId === id)?.run;

// A Session that is being deleted is hidden, and what is left of it is read by nobody.
const hidden = '(SELECT id FROM sessions WHERE archived ISNULL)';

// One statement, so that it sees one moment.
const everything = [
  ...ofSession.map(
    (name) =>
      `SELECT '${name}' AS name, session_id AS sessionId, data FROM ${name} WHERE session_id NOT IN ${hidden}`,
  ),
  ...ofHost.map((name) => `SELECT '${name}', NULL, data FROM ${name} WHERE data != 'null'`),
].join(' UNION ALL ');

/**
 * A kill can fall between a commit's write to the log and its entry in the log's index. SQLite makes that index
 * anew only for a connection that is alone, as the next Host's is. Any other would miss that commit.
 */
const oneAtATime = new PQueue({ concurrency: 1 });

/** What is in the database file, read past the Host, and what SQLite's own checks find wrong with it. */
export function readStored(homeDir: string): Promise<Stored> {
  return oneAtATime.add(() => readAlone(homeDir));
}

/** Holds those reads back, for a fault under which only the Host can read its database. */
export function whileUnread(task: () => Promise<void>): Promise<void> {
  return oneAtATime.add(task);
}

async function readAlone(homeDir: string): Promise<Stored> {
  const connection = await SqliteConnection.open(join(homeDir, 'profiles/default/troupe.db'), 'read');
  try {
    await connection.script('PRAGMA busy_timeout = 5000');
    const stored: any = Object.fromEntries([...ofSession, ...ofHost].map((name) => [name, []]));
    for (const { name, sessionId, data } of await connection.all<any>(everything)) {
      stored[name].push({ ...JSON.parse(data), sessionId });
    }
    stored.copies = [];
    for (const name of ['requests', 'tool_calls']) {
      const isCopy = ({ sessionId, record }) =>
        sessionId !== runOf(stored, record.runId ?? record.target.runId)?.sessionId;
      stored.copies.push(...stored[name].filter(isCopy));
      stored[name] = stored[name].filter((row) => !isCopy(row));
    }
    const integrity = await connection.all<any>('PRAGMA integrity_check');
    const orphans = await connection.all('PRAGMA foreign_key_check');
    const damage = [...integrity.filter((row) => row.integrity_check !== 'ok'), ...orphans];
    return { ...stored, damage: damage.map((row) => JSON.stringify(row)) };
  } finally {
    await connection.close();
  }
}
