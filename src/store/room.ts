// The room that the database takes, and how it is given back.
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '../contract/limits.ts';
import { freeBytes } from '../system/disk.ts';
import type { Reader } from './reader.ts';
import { sizeOf } from './reserve.ts';
import type { SqliteConnection } from './sqlite.ts';
import { sessionTables } from './tables.ts';

const incremental = 2;
/** What sqlite3 gives every connection. */
const driversBusyMs = 1000;

/** A file that was made without the map of its pages, which shrinking needs, is written anew once. */
export async function makeShrinkable(connection: SqliteConnection, path: string): Promise<void> {
  if (await isShrinkable(connection)) return;
  // It works as it is, so where there is no room for this, the next start tries again.
  if (freeBytes(dirname(path)) < 2 * sizeOf(path)) return;
  await connection.script('PRAGMA auto_vacuum = INCREMENTAL; VACUUM').catch(() => {});
  await connection.script('PRAGMA wal_checkpoint(TRUNCATE)').catch(() => {});
}

async function isShrinkable(connection: SqliteConnection): Promise<boolean> {
  const [mode] = await connection.all<{ auto_vacuum: number }>('PRAGMA auto_vacuum');
  return mode?.auto_vacuum === incremental;
}

export function isTight(path: string, afterBytes = 0): boolean {
  return freeBytes(dirname(path)) - afterBytes < limits.tightDiskBytes;
}

/** Gives back the room of the log, unless the database could not grow by what is in it and would take the rest trying. */
export async function foldIfItFits(connection: SqliteConnection, path: string): Promise<void> {
  const [{ bytes = 0 } = {}] = await connection.all<{ bytes?: number }>(
    'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size',
  );
  if (bytes - sizeOf(path) <= freeBytes(dirname(path)))
    await connection.script('PRAGMA main.wal_checkpoint(TRUNCATE)').catch(() => {});
}

/** Zeroing what a write deletes takes as much room in the log as that is long. `shrink` leaves nothing of it either. */
export async function withoutZeroing(
  connection: SqliteConnection,
  write: () => Promise<void>,
): Promise<void> {
  if (!(await isShrinkable(connection))) return write();
  await connection.script('PRAGMA secure_delete = FAST');
  await write().finally(() => connection.script('PRAGMA secure_delete = ON'));
}

/** Cuts the free pages off in short steps, between which commits go on. The log has copies of them, so it goes too. */
export async function shrink(
  connection: SqliteConnection,
  write = (sql: string): Promise<void> => connection.script(sql),
  fold = (task: () => Promise<void>): Promise<void> => task(),
  stepBytes: number = limits.shrinkStepBytes,
): Promise<void> {
  const [{ pages = 0, size = 1 } = {}] = await connection.all<{ pages?: number; size?: number }>(
    'SELECT freelist_count AS pages, page_size AS size FROM pragma_freelist_count, pragma_page_size',
  );
  const step = Math.ceil(stepBytes / size);
  for (let left = pages; left > 0; left -= step) await write(`PRAGMA main.incremental_vacuum(${step})`);
  let isEmpty = false;
  for (let tries = 0; !isEmpty && tries < limits.emptyLogTries; tries++) {
    if (tries > 0) await sleep(limits.emptyLogRetryMs);
    await fold(async () => {
      isEmpty = await emptyLog(connection);
    });
  }
}

/** False where a read is using the log. SQLite would wait for that, with every commit behind it. */
async function emptyLog(connection: SqliteConnection): Promise<boolean> {
  const [, [outcome]] = await Promise.all([
    connection.script('PRAGMA busy_timeout = 10'),
    connection.all<{ busy: number }>('PRAGMA main.wal_checkpoint(TRUNCATE)'),
    connection.script(`PRAGMA busy_timeout = ${driversBusyMs}`),
  ]);
  return outcome?.busy === 0;
}

/** The bytes in each listed Session's rows, with those of its agents. The largest is first. */
export function sessionSizes(read: Reader): Promise<SessionSize[]> {
  const rows = Object.keys(sessionTables)
    .map((table) => `SELECT session_id, sum(octet_length(data)) AS bytes FROM ${table} GROUP BY 1`)
    .join(' UNION ALL ');
  return read.select(
    `SELECT root.id, root.project_id AS projectId, root.data ->> '$.session.title' AS title,
       root.updated_at AS updatedAt, root.archived, sum(bytes) AS bytes
     FROM (SELECT id AS session_id, 0 AS bytes FROM sessions UNION ALL ${rows}) sizes
       JOIN sessions own ON own.id = sizes.session_id
       JOIN sessions root ON root.id = coalesce(own.data ->> '$.session.agentOf.sessionId', own.id)
     WHERE root.archived IN (0, 1) GROUP BY root.id ORDER BY 6 DESC`,
  );
}

interface SessionSize {
  id: string;
  projectId: string;
  title: string;
  updatedAt: number;
  archived: number;
  bytes: number;
}
