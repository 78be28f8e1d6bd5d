import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { limits } from '../contract/limits.ts';
import { usersOf } from '../system/in-use.ts';
import { codeOf } from '../system/system-error.ts';

/** Deletes the folders beside `own` whose builds nobody runs any more, and what killed processes left in `own`. */
export function clearUnused(own: string): void {
  eachIn(usersOf(own), (path, name) => {
    if (!isAlive(name) && isOld(path)) rmSync(path);
  });
  eachIn(dirname(own), (folder, name) => {
    if (folder === own) return;
    if (/-[0-9a-f]{16}$/.test(name) && !isInUse(folder)) {
      // At a stroke, so that a start of that build unpacks anew, and not among files that are going.
      renameSync(folder, `${folder}.unused`);
      rmSync(`${folder}.unused`, { recursive: true });
    } else if (/-[0-9a-f]{16}\.unused$/.test(name)) rmSync(folder, { recursive: true });
  });
}

/** Each start and each exit changes the folder of users, and so its time. */
function isInUse(folder: string): boolean {
  const users = usersOf(folder);
  return existsSync(users) ? !isOld(users) || readdirSync(users).some(isAlive) : !isOld(folder);
}

function isOld(path: string): boolean {
  return Date.now() - statSync(path).mtimeMs > limits.unpackedKeptMs;
}

/** The name starts with a pid. If that was given out again, files are only kept for longer. */
function isAlive(name: string): boolean {
  try {
    return process.kill(Number.parseInt(name, 10), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Another start may be clearing the same, or the disk be read-only. Neither is a reason not to run. */
function eachIn(folder: string, clear: (path: string, name: string) => void): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    try {
      clear(join(folder, name), name);
    } catch {}
  }
}
