// A mount can't hide what does not exist yet, and goes when its file is replaced, as a login is when it is renewed.
// So a job, which may run for days, sees in the folders where logins go only what they held when it started.
import { readdir, readlink, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { isInside } from '../real-path.ts';
import { accessAt, type Layout } from './layout.ts';
import { real } from './repository.ts';

/** A folder that is made anew in memory, with a mount or a link for each of its entries. */
export interface FrozenFolder {
  path: string;
  entries: { path: string; linksTo?: string }[];
}

/** `places` are where stores would be, whether or not they exist. */
export async function frozenFolders(places: string[], { areas, workDir }: Layout): Promise<FrozenFolder[]> {
  const files = areas.flatMap(({ path, access }) => (access === 'deny-file' ? path : []));
  const folders = [...new Set([...places, ...files].map(nearestFolder))].filter(
    (path) =>
      !/^\/($|(dev|proc|sys|home)$|(dev|proc|sys)\/)/.test(path) &&
      !isInside(path, workDir) &&
      (accessAt(path, areas) ?? 'read') === 'read',
  );
  return (await Promise.all(folders.map(freeze))).flat();
}

function nearestFolder(path: string): string {
  return real(dirname(path)) ?? nearestFolder(dirname(path));
}

async function freeze(folder: string): Promise<FrozenFolder[]> {
  const found = await readdir(folder, { withFileTypes: true }).catch(() => undefined);
  if (!found || found.length > limits.frozenEntries) return [];
  const entries = found.map(async (entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return [{ path, linksTo: await readlink(path) }];
    // A mount whose server is gone would keep the job from starting.
    const stats = await stat(path);
    return stats.isFile() || stats.isDirectory() ? [{ path }] : [];
  });
  return [{ path: folder, entries: (await Promise.all(entries.map((it) => it.catch(() => [])))).flat() }];
}
