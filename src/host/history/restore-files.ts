import { readFile, rm, stat } from 'node:fs/promises';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import type { Reader } from '../../store/reader.ts';
import type { FileVersionRow } from '../../store/rows.ts';
import { replaceFile } from '../../system/replace-file.ts';
import { codeOf } from '../../system/system-error.ts';
import { changing, hashOf } from '../../tools/files/change.ts';
import { realTarget } from '../../tools/real-path.ts';

type Report = Pick<Result<'sessions.rewindSession'>, 'restored' | 'skipped'>;

const changedByOthers = 'Something else has changed it since.';

/** Undoes saved changes, given the newest first. A file that anything else changed is left, and reported. */
export async function restoreFiles(
  read: Reader,
  sessionId: string,
  versions: Pick<FileVersionRow, 'seq' | 'path'>[],
): Promise<Report> {
  const report: Report = { restored: [], skipped: [] };
  for (const path of new Set(versions.map((version) => version.path))) {
    const seqs = versions.filter((version) => version.path === path).map(({ seq }) => seq);
    try {
      if (await changing(path, () => restore(read, sessionId, path, seqs))) report.restored.push(path);
    } catch (error) {
      report.skipped.push({ path, reason: messageOf(error) });
    }
  }
  return report;
}

/** Whether there was anything to undo. */
async function restore(read: Reader, sessionId: string, path: string, seqs: number[]): Promise<boolean> {
  const found = await hashOnDisk(path);
  let [hash, bytes]: [string | null, Buffer | null] = [found, null];
  for (const seq of seqs) {
    const version = (await read.getFor(sessionId, 'file_versions', seq)) as FileVersionRow;
    bytes = version.before === null ? null : Buffer.from(version.before, 'base64');
    const before = bytes && hashOf(bytes);
    // A version is saved before its write, which may then have failed.
    if (hash !== version.afterHash && hash !== before) throw new Error(changedByOthers);
    hash = before;
  }
  if (hash === found) return false;
  if ((await hashOnDisk(path)) !== found) throw new Error(changedByOthers);
  await (bytes ? replaceFile(path, bytes) : rm(path));
  return true;
}

/** `null` where there is no file. */
async function hashOnDisk(path: string): Promise<string | null> {
  if ((await realTarget(path, '/')) !== path) throw new Error('A link now stands in its path.');
  const stats = await stat(path).catch((error) =>
    codeOf(error) === 'ENOENT' ? null : Promise.reject(error),
  );
  if (stats && (!stats.isFile() || stats.size > limits.editFileBytes)) throw new Error(changedByOthers);
  return stats && hashOf(await readFile(path));
}
