import { fileIdOf, lookAt } from '../system/file-id.ts';
import { storeFailure } from './failure.ts';
import { liveOwner, owned } from './owner.ts';
import { SqliteConnection, sqliteCode } from './sqlite.ts';

export interface ProfileLock {
  /** Of the file that is locked, which may since have been deleted. */
  id: string | undefined;
  release(): Promise<void>;
}

// A lock is silently lost if its handle is collected.
const held = new Set<SqliteConnection>();

/** Picks the one among racing processes that may open `database`. The OS frees it at a kill. */
export async function lockProfile(paths: { lock: string; database: string }): Promise<ProfileLock> {
  const path = paths.lock;
  const connection = await SqliteConnection.open(path, 'write').catch((error) => {
    throw storeFailure(error, path);
  });
  const id = fileIdOf(lookAt(path));
  try {
    await connection.script('PRAGMA busy_timeout = 100; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  } catch (error) {
    await connection.close();
    if (sqliteCode(error) !== 'SQLITE_BUSY') throw storeFailure(error, path);
    throw owned(await liveOwner(paths.database));
  }
  held.add(connection);
  return {
    id,
    async release() {
      if (held.delete(connection)) await connection.close();
    },
  };
}
