// A backup is a profile's folder, as a Host that was killed at that moment would have left it.
import { randomUUID } from 'node:crypto';
import { constants, type Dirent, existsSync } from 'node:fs';
import { copyFile, mkdir, open, readdir, readlink, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { copyDatabase } from '../../store/copies.ts';
import type { SqliteConnection } from '../../store/sqlite.ts';
import { codeOf } from '../../system/system-error.ts';
import { isInside } from '../../tools/real-path.ts';
import type { ProfilePaths } from '../../transport/profile.ts';
import type { HostParts } from '../host-parts.ts';

const leftOut = [
  // Copied as one moment, or made anew.
  /^(troupe|search)\.db/,
  // Of the Host that runs now. Its guards would take back whatever was changed since.
  /^(host\.|guards$|\.troupe-)/,
  // A backup gets passed around, and an old list of pairings would let a revoked client in again.
  /^((keys|mcp-logins|relay|access)\.json|open\.html)/,
];

/** Beside the profiles, since no tool may look there. */
const defaultStart = ({ profileDir }: ProfilePaths): string => `${profileDir}.backup-`;

export async function backupsBeside(paths: ProfilePaths): Promise<string[]> {
  const folder = dirname(paths.profileDir);
  const all = (await readdir(folder)).map((name) => join(folder, name));
  return all.filter((path) => path.startsWith(defaultStart(paths)));
}

export async function backUp({ paths, services }: HostParts, given: string | undefined): Promise<string> {
  const target = given ?? defaultStart(paths) + new Date().toISOString().replace(/[:.]/g, '-');
  if (!isAbsolute(target)) throw new TroupeError('invalid_params', "Give the backup's whole path.");
  if (isInside(resolve(target), paths.profileDir))
    throw new TroupeError('invalid_params', "A backup can't be inside the profile. Name another folder.");
  if (existsSync(target)) throw new TroupeError('conflict', `${target} is there already. Name a new folder.`);

  const draft = `${resolve(target)}.partial-${randomUUID().slice(0, 8)}`;
  try {
    await mkdir(draft, { recursive: true, mode: 0o700 });
    // The rows come first: a blob is on disk before any row names it.
    await services.checkpoints.withoutUpkeep(async () => {
      await copyDatabase(paths.database, join(draft, basename(paths.database)), detach);
      // It was opened by its path, where another may lie by now.
      await services.store.check();
      const entries = await readdir(paths.profileDir, { withFileTypes: true });
      await copyAll(
        entries.filter(({ name }) => !leftOut.some((it) => it.test(name))),
        draft,
      );
    });
    await rename(draft, target);
    await sync(dirname(target));
    return target;
  } catch (error) {
    await rm(draft, { recursive: true, force: true }).catch(() => {});
    if (error instanceof TroupeError) throw error;
    throw new TroupeError('store_failed', `No backup was made at ${target} (${messageOf(error)}).`);
  }
}

/** A Host that opens the copy must not end this one's jobs, or finish a change of files that is long past. */
async function detach(copy: SqliteConnection): Promise<void> {
  const changing = await copy.all(
    "SELECT 1 FROM sessions WHERE busy AND data ->> '$.session.state' IN ('restoring', 'merging')",
  );
  if (changing.length > 0)
    throw new TroupeError('conflict', 'An undo or a merge is under way. Try again once it has ended.');
  await copy.script("DELETE FROM processes; DELETE FROM meta WHERE key = 'owner'");
}

async function copyAll(entries: Dirent[], into: string): Promise<void> {
  for (const entry of entries) {
    await copy(entry, join(into, entry.name)).catch((error) => {
      // A draft that was renamed meanwhile.
      if (codeOf(error) !== 'ENOENT' || existsSync(join(entry.parentPath, entry.name))) throw error;
    });
  }
  await sync(into);
}

async function copy(entry: Dirent, to: string): Promise<void> {
  const from = join(entry.parentPath, entry.name);
  if (entry.isSymbolicLink()) return symlink(await readlink(from), to);
  if (entry.isFile()) return copyFile(from, to, constants.COPYFILE_FICLONE).then(() => sync(to));
  if (!entry.isDirectory()) return;
  await mkdir(to);
  await copyAll(await readdir(from, { withFileTypes: true }), to);
}

async function sync(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}
