import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** In a folder that the single executable has unpacked, this has a file for each process that runs from it. */
export const usersOf = (unpacked: string): string => join(unpacked, '.users');

/** Keeps a newer executable from clearing that folder away while this process lives. In any other it does nothing. */
export function markInUse(folder: string): void {
  const mark = join(usersOf(folder), String(process.pid));
  try {
    writeFileSync(mark, '');
  } catch {
    // It is no such folder, or the disk is full or read-only, which must not stop a read.
    return;
  }
  process.on('exit', () => {
    try {
      rmSync(mark);
    } catch {
      // It is cleared later, as a killed process's is.
    }
  });
}
