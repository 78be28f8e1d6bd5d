// Reading a database where nothing can be written beside it. SQLite would make two files there, even to read.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { formatOf, latestFormat, upgrade } from './migrations.ts';
import { sizeOf } from './reserve.ts';
import { type Source, SqliteConnection } from './sqlite.ts';

/** Gives a way to all that is committed, in today's format. Close `holder` once another connection has it open. */
export async function openReadOnly(path: string): Promise<{ source: Source; holder: SqliteConnection }> {
  const source = sourceOf(path);
  const connection = await SqliteConnection.read(source);
  try {
    const format = await formatOf(connection, path);
    if (format === latestFormat) return { source, holder: connection };
    const upgraded = await upgradeInMemory(connection, format);
    await connection.close();
    return upgraded;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

function sourceOf(path: string): Source {
  const url = pathToFileURL(path);
  if (sizeOf(`${path}-wal`) === 0) return { name: `${url}?immutable=1` };
  // The last commits are in the log alone. SQLite indexes it in memory, unless a Host has that index open.
  if (existsSync(`${path}-shm`)) return { name: `${url}?mode=ro&readonly_shm=1` };
  // With no such file, it does so only for a connection that is alone, and the lock for that would be a write.
  return { name: `${url}?mode=ro&vfs=unix-none`, first: 'PRAGMA locking_mode = EXCLUSIVE' };
}

async function upgradeInMemory(old: SqliteConnection, format: number): ReturnType<typeof openReadOnly> {
  const name = `file:/${randomUUID()}?vfs=memdb`;
  const holder = await SqliteConnection.open(name, 'write');
  try {
    await old.all('VACUUM INTO ?', name);
    await upgrade(holder, format);
    return { source: { name }, holder };
  } catch (error) {
    await holder.close();
    throw error;
  }
}
