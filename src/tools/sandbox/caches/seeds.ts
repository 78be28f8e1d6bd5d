import { lstatSync } from 'node:fs';
import type { Seed } from './context.ts';

export function isMissing(path: string): boolean {
  try {
    return !lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/** For `runProgram`. */
export function planter(): void {
  const fs = process.getBuiltinModule('node:fs');
  const { dirname } = process.getBuiltinModule('node:path');
  // Process ids repeat from one sandbox to the next.
  const part = `.${crypto.randomUUID()}`;
  for (const { from, to, isCopy } of JSON.parse(fs.readFileSync(0, 'utf8')) as Seed[]) {
    try {
      if (fs.existsSync(to)) continue;
      fs.mkdirSync(dirname(to), { recursive: true });
      if (isCopy) {
        fs.cpSync(from, to + part, { recursive: true, mode: fs.constants.COPYFILE_FICLONE });
        fs.renameSync(to + part, to);
      } else fs.symlinkSync(from, to);
    } catch {
      // It is denied, or another command was first.
    }
  }
}
