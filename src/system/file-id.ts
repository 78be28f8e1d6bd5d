import { type BigIntStats, statSync } from 'node:fs';
import { codeOf } from './system-error.ts';

/** What is at a path: `null` for nothing, and `undefined` where that can't be told. */
export function lookAt(path: string): BigIntStats | null | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false }) ?? null;
  } catch (error) {
    return codeOf(error) === 'ENOTDIR' ? null : undefined;
  }
}

/** No other file has it while this one is open, even once it is deleted. */
export function fileIdOf(found: BigIntStats | null | undefined): string | undefined {
  return found ? `${found.dev}:${found.ino}` : undefined;
}

/** Whether the file that had this id is known to be at its path no longer. */
export function isDisplaced(id: string | undefined, found: BigIntStats | null | undefined): boolean {
  return id !== undefined && found !== undefined && fileIdOf(found) !== id;
}
