import { dirname } from 'node:path';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { readOnlyFault, tryWriting } from '../system/disk.ts';
import { diskFault, lackOfDescriptors, type OwnFault, ownFaultOf } from '../system/own-fault.ts';
import { sqliteCode } from './sqlite.ts';

export function storeFailure(error: unknown, path: string): TroupeError {
  if (error instanceof TroupeError) return error;
  const own = causeOf(error, path);
  if (own) return new TroupeError('store_failed', own.message, { path, reason: own.reason });
  const wayOut = /CORRUPT|NOTADB/.test(sqliteCode(error) ?? '')
    ? 'It is damaged, and was left as it is. Restore it from a backup, or move it away to start afresh.'
    : 'Check the disk, its free space and the permissions.';
  return new TroupeError('store_failed', `The store ${path} failed (${messageOf(error)}). ${wayOut}`, {
    path,
  });
}

export function isDiskFull(error: unknown, path: string): boolean {
  return storeFailure(error, path).details.reason === 'disk_full';
}

/** SQLite does not pass on what the OS said, so that is asked again. */
function causeOf(error: unknown, path: string): OwnFault | undefined {
  const code = sqliteCode(error);
  if (!code) return ownFaultOf(error);
  if (code === 'SQLITE_FULL') return diskFault('ENOSPC', path);
  if (!/IOERR|CANTOPEN|READONLY/.test(code)) return undefined;
  return lackOfDescriptors() ?? readOnlyFault(path) ?? tryWriting(dirname(path));
}
