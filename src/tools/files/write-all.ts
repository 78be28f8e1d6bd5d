import { chmod, rename, rm, rmdir, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { draftFor, replaceFile } from '../../system/replace-file.ts';
import { statOf } from '../../system/stat.ts';
import type { FileWrite } from '../tool.ts';

/**
 * Makes all the changes or none. Every new content is on the disk before any takes its place, so a full disk
 * stops it with nothing to take back. Deletes go last, so a crash in a move leaves two copies rather than none.
 */
export async function writeAll(writes: FileWrite[]): Promise<void> {
  const newFolders = writes.flatMap(({ target }) => missingFolders(target));
  const drafts = new Map<FileWrite, Buffer>();
  const done: FileWrite[] = [];
  try {
    for (const write of writes) {
      if (!write.after) continue;
      const draft = await draftFor(write.target, write.after, write.mode);
      drafts.set(write, draft);
      // The umask has narrowed a new file's mode.
      if (write.mode !== undefined) await chmod(draft, write.mode);
    }
    for (const write of [...drafts.keys(), ...writes.filter(({ after }) => !after)]) {
      const [draft, mode] = [drafts.get(write), statOf(write.target)?.mode];
      await (draft ? rename(draft, write.target) : unlink(write.target));
      done.push({ ...write, mode });
    }
  } catch (error) {
    for (const draft of drafts.values()) await rm(draft, { force: true });
    const left = await takeBack(done);
    for (const folder of newFolders.sort().reverse()) await rmdir(folder).catch(() => {});
    if (writes.length === 1) throw error;
    const state = left.length > 0 ? `These stay changed: ${left.join(', ')}.` : 'No file was changed.';
    throw new Error(`${messageOf(error)}. ${state}`);
  }
}

/** Gives the paths that could not be put back. */
async function takeBack(done: FileWrite[]): Promise<string[]> {
  const left: string[] = [];
  for (const { target, before, mode } of done)
    await (before ? replaceFile(target, before, mode) : unlink(target)).catch(() => left.push(target));
  return left;
}

function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return statOf(folder) ? [] : [folder, ...missingFolders(folder)];
}
