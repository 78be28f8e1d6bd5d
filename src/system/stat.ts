// Every Run looks at its files anew, so that an edit needs no restart. A synchronous stat costs microseconds,
// and a trip to the thread pool far more. One step of a Run asks about the same few paths many times.
import { type Stats, statSync } from 'node:fs';
import { codeOf } from './system-error.ts';

const settleMs = 50;
const seen = new Map<string, Stats | undefined>();

/** `undefined` where nothing is there. The answer is kept until the event loop moves on. */
export function statOf(path: string): Stats | undefined {
  if (seen.has(path)) return seen.get(path);
  const stats = look(path);
  if (seen.size === 0) process.nextTick(forgetStats);
  seen.set(path, stats);
  return stats;
}

/** As `existsSync`, to which a path that can't be looked at is not there. */
export function exists(path: string): boolean {
  try {
    return statOf(path) !== undefined;
  } catch {
    return false;
  }
}

/** File times tick coarsely, so a fresher file can change again and keep its time. */
export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs >= settleMs;
}

/** A client in this process can change a file, and call, before the event loop moves on. */
export function forgetStats(): void {
  seen.clear();
}

function look(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}
