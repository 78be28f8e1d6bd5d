import { readFile, rm, stat } from 'node:fs/promises';
import type { SessionActor } from '../../actors/session.ts';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { type SavedVersion, versionsBelow } from '../../store/history.ts';
import type { FileVersionRow } from '../../store/rows.ts';
import { replaceFile } from '../../system/replace-file.ts';
import { codeOf } from '../../system/system-error.ts';
import { changing, hashOf } from '../../tools/files/change.ts';
import { realTarget } from '../../tools/real-path.ts';

type Report = Pick<Result<'sessions.rewindSession'>, 'restored' | 'skipped'>;

const changedByOthers = 'Something else has changed it since.';

/** Undoes what `write` and `edit` did below `depth`. A file that anything else changed is left, and reported. */
export async function restoreFiles(session: SessionActor, depth: number): Promise<Report> {
  const byPath = new Map<string, SavedVersion[]>();
  for (const version of await versionsBelow(await session.services.store.read.slow(), session.id, depth)) {
    const versions = byPath.get(version.path) ?? [];
    byPath.set(version.path, versions);
    versions.push(version);
  }
  const report: Report = { restored: [], skipped: [] };
  for (const [path, versions] of byPath) {
    try {
      if (await changing(path, () => restore(session, path, versions))) report.restored.push(path);
    } catch (error) {
      report.skipped.push({ path, reason: messageOf(error) });
    }
  }
  return report;
}

/** Follows a file's versions back from what is on disk, the newest first. Tells whether there was anything to undo. */
async function restore(session: SessionActor, path: string, versions: SavedVersion[]): Promise<boolean> {
  const read = await session.services.store.read.slow();
  const found = await hashOnDisk(path);
  let [hash, bytes]: [string | null, Buffer | null] = [found, null];
  /** What the file was wherever the trail breaks. */
  const othersLeft = new Set<string | null>();
  for (const { seq, wasWritten } of versions) {
    const version = (await read.getFor(session.id, 'file_versions', seq)) as FileVersionRow;
    if (hash !== version.afterHash && !wasWritten) continue;
    if (hash !== version.afterHash) othersLeft.add(hash);
    bytes = version.before === null ? null : Buffer.from(version.before, 'base64');
    hash = bytes && hashOf(bytes);
  }
  if (hash === found) return false;
  // Whoever only put the file back as it was loses nothing.
  othersLeft.delete(hash);
  if (othersLeft.size > 0 || (await hashOnDisk(path)) !== found) throw new Error(changedByOthers);
  await (bytes ? replaceFile(path, bytes) : rm(path));
  // Else `write` would take the restored file for one that someone else has changed.
  if (hash) session.journal.put('seen_files', { path, hash });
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
