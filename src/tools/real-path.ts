import { readlink, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { codeOf } from '../system/system-error.ts';

/** Where Linux gives up too. */
const maxLinks = 40;

/** The real target of a path that may not exist yet, with every link followed as the OS would. */
export async function realTarget(path: string, workDir: string): Promise<string> {
  let links = 0;

  async function resolve(absolute: string): Promise<string> {
    const real = await existing(absolute);
    if (real) return real;
    const folder = await resolve(dirname(absolute));
    const target = join(folder, basename(absolute));
    const link = await readlink(target).catch(() => undefined);
    if (link === undefined) return (await existing(target)) ?? target;
    if (++links > maxLinks) throw new Error(`${path} leads into a loop of symbolic links.`);
    return resolve(under(folder, link));
  }

  if (path.includes('\0')) throw new Error('A path cannot hold a NUL character.');
  return resolve(under(workDir, /^~(\/|$)/.test(path) ? homedir() + path.slice(1) : path));
}

/** Whether `path` is `folder` or lies below it. Both are real. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Not `join`, which would cancel `link/..` before the link is followed. */
function under(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

async function existing(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP'].includes(codeOf(error))) return undefined;
    throw error;
  }
}
