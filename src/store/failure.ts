import { messageOf, TroupeError } from '../contract/errors.ts';
import { sqliteCode } from './sqlite.ts';

const damaged =
  'It is damaged, and was left as it is. Restore it from a backup, or move it away to start afresh.';
const waysOut: Record<string, string> = {
  SQLITE_FULL: 'Free some disk space, then try again.',
  SQLITE_CORRUPT: damaged,
  SQLITE_NOTADB: damaged,
};

export function storeFailure(error: unknown, path: string): TroupeError {
  if (error instanceof TroupeError) return error;
  const wayOut = waysOut[sqliteCode(error) ?? ''] ?? 'Check the disk, its free space and the permissions.';
  return new TroupeError('store_failed', `The store ${path} failed (${messageOf(error)}). ${wayOut}`, {
    path,
  });
}
