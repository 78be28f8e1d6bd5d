// The row that names a database's one writer. It holds where a lock file would not: it can't be deleted apart.
import { TroupeError } from '../contract/errors.ts';
import { fileIdOf, lookAt } from '../system/file-id.ts';
import { isRunning, type ProcessIdentity } from '../system/process-identity.ts';
import { SqliteConnection } from './sqlite.ts';

export interface Claimant {
  hostId: string;
  /** The process is nothing but this Host, so it may be ended for it. */
  isDaemon?: boolean;
  /** The id of the lock file that it holds. */
  lock?: string;
}

/** One that has let go keeps only its `hostId`. */
export interface Owner extends Claimant, Partial<ProcessIdentity> {
  /** The database's own id, so that a copy of it has no owner. */
  file?: string;
}

export const ownerSql = "SELECT data FROM meta WHERE key = 'owner'";

export function isAtWork(owner: Owner | undefined, path: string): owner is Owner & ProcessIdentity {
  if (owner?.pid === undefined || owner.startTime === undefined) return false;
  return owner.file === fileIdOf(lookAt(path)) && isRunning({ pid: owner.pid, startTime: owner.startTime });
}

/** The Host that has this database open, whatever became of its other files. */
export async function liveOwner(path: string): Promise<(Owner & ProcessIdentity) | undefined> {
  const owner = await ownerInFile(path).catch(() => undefined);
  return isAtWork(owner, path) ? owner : undefined;
}

/** Reads the file alone, without its log. That takes no lock and makes no file. */
export async function ownerInFile(path: string): Promise<Owner | undefined> {
  const connection = await SqliteConnection.open(path, 'peek');
  const [row] = await connection.all<{ data: string }>(ownerSql).finally(() => connection.close());
  return row && JSON.parse(row.data);
}

export function owned(by?: Owner & ProcessIdentity): TroupeError {
  const who = by ? ` (pid ${by.pid})` : '';
  return new TroupeError(
    'conflict',
    `Another Host${who} owns this profile. Connect to it, or stop it first.`,
    {
      reason: 'locked',
      ...(by && { holder: { pid: by.pid, startTime: by.startTime, isDaemon: by.isDaemon } }),
    },
  );
}
