import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';

/**
 * Puts `bytes` at a real path, all or nothing, keeping the file's owner and, unless one is given, its mode.
 * write-file-atomic will not do: on a nearly full disk it takes a short write for a whole one.
 */
export async function replaceFile(
  target: string | Buffer,
  bytes: Buffer | string,
  mode?: number,
): Promise<void> {
  const draft = await draftFor(target, bytes, mode);
  await rename(draft, target).catch(async (error) => {
    await rm(draft, { force: true });
    throw error;
  });
}

/** Writes a file beside `target` that only a rename keeps from replacing it, and gives its path. */
export async function draftFor(
  target: string | Buffer,
  bytes: Buffer | string,
  mode?: number,
): Promise<Buffer> {
  const old = await stat(target).catch(() => undefined);
  // As bytes, since a name need not be UTF-8.
  const folder = Buffer.from(dirname(Buffer.from(target).toString('latin1')), 'latin1');
  await mkdir(folder, { recursive: true });
  const draft = Buffer.concat([folder, Buffer.from(`/.troupe-${randomUUID()}.tmp`)]);
  const file = await open(draft, 'wx', mode ?? (old ? 0o600 : 0o666));
  try {
    await file.writeFile(bytes);
    if (old) {
      // Only root may give a file away.
      await file.chown(old.uid, old.gid).catch(() => {});
      await file.chmod(mode ?? old.mode);
    }
    await file.sync();
    return draft;
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
