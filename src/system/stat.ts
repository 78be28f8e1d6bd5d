// Every Run looks at its files anew, so that an edit needs no restart. A synchronous stat costs microseconds,
// and a trip to the thread pool far more. One step of a Run asks about the same few paths many times.
import { type Stats, statSync } from 'node:fs';
import { codeOf } from './system-error.ts';

const settleMs = 50;
const seen = new Map<string, Stats | undefined>();
let surveyor: ((path: string, stats: Stats | undefined) => void) | undefined;

/** What was made of some files, and a cheap test of whether they are still as they were. */
export interface Survey<Value> {
  value: Value;
  holds(): boolean;
}

/** `undefined` where nothing is there. The answer is kept until the event loop moves on. */
export function statOf(path: string): Stats | undefined {
  let stats = seen.get(path);
  if (!stats && !seen.has(path)) {
    stats = look(path);
    if (seen.size === 0) process.nextTick(forgetStats);
    seen.set(path, stats);
  }
  surveyor?.(path, stats);
  return stats;
}

/** Unlike `statOf`, it keeps no answer, and gives `undefined` for a path that can't be looked at too. */
export function statNow(path: string, stat: typeof statSync = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** `read` must find each of its files through `statOf`. A path at which that throws is not noted. */
export function survey<Value>(read: () => Value): Survey<Value> {
  const checks: (() => boolean)[] = [];
  const outer = surveyor;
  surveyor = (path, stats) => {
    checks.push(stats && !isSettled(stats) ? () => false : () => isStill(path, stats));
    outer?.(path, stats);
  };
  try {
    return { value: read(), holds: () => checks.every((check) => check()) };
  } finally {
    surveyor = outer;
  }
}

export function isSame(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.ino === b?.ino && a?.size === b?.size && a?.ctimeMs === b?.ctimeMs;
}

/** As `existsSync`, to which a path that can't be looked at is not there. */
export function exists(path: string): boolean {
  try {
    return statOf(path) !== undefined;
  } catch {
    return false;
  }
}

/** For a file that may hold a rule, and must not be passed over only because it can't be looked at. */
export function mayExist(path: string): boolean {
  try {
    return statOf(path) !== undefined;
  } catch {
    return true;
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

function isStill(path: string, stats: Stats | undefined): boolean {
  try {
    return isSame(stats, statOf(path));
  } catch {
    return false;
  }
}

function look(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}
