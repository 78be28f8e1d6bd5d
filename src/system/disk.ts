import { randomBytes } from 'node:crypto';
import { accessSync, constants, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskFault, type OwnFault } from './own-fault.ts';
import { codeOf } from './system-error.ts';

/** More than any one file that SQLite makes as it opens a database. */
const trialBytes = 65_536;

/** What keeps a file from being written in that folder. It is tried, since the free space tells of no quota. */
export function tryWriting(folder: string): OwnFault | undefined {
  const trial = join(folder, `.troupe-${randomBytes(8).toString('hex')}.tmp`);
  try {
    writeFileSync(trial, randomBytes(trialBytes), { flag: 'wx', mode: 0o600 });
    return undefined;
  } catch (error) {
    return writeFault(error, folder);
  } finally {
    try {
      rmSync(trial);
    } catch {
      // It was never made.
    }
  }
}

/** Nothing for what does not exist. */
export function readOnlyFault(path: string): OwnFault | undefined {
  try {
    accessSync(path, constants.W_OK);
    return undefined;
  } catch (error) {
    return writeFault(error, path);
  }
}

/** Endless where the file system does not tell. */
export function freeBytes(folder: string): number {
  try {
    const { bavail, bsize, blocks } = statfsSync(folder);
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function writeFault(error: unknown, path: string): OwnFault | undefined {
  const code = codeOf(error);
  if (code !== 'EACCES' && code !== 'EPERM') return diskFault(code, path);
  const message = `${path} is read-only for this user (${code}). Check its owner and permissions.`;
  return { reason: 'read_only', message };
}
