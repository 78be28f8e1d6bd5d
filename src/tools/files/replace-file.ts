import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { statIfPresent } from './target.ts';

/**
 * Puts `bytes` at a real path, all or nothing, keeping the file's mode and owner. write-file-atomic
 * will not do: on a nearly full disk it takes a short write for a whole one, and renames it into place.
 */
export async function replaceFile(target: string, bytes: Buffer): Promise<void> {
  const old = await statIfPresent(target);
  await mkdir(dirname(target), { recursive: true });
  const draft = join(dirname(target), `.troupe-${randomUUID()}.tmp`);
  const file = await open(draft, 'wx', old ? 0o600 : 0o666);
  try {
    await file.writeFile(bytes);
    if (old) {
      // Only root may give a file away.
      await file.chown(old.uid, old.gid).catch(() => {});
      await file.chmod(old.mode);
    }
    await file.sync();
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
