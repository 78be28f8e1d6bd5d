import { constants, existsSync, type Stats } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { normalize, relative } from 'node:path';
import { z } from 'zod';
import { statOf } from '../../system/stat.ts';
import { codeOf } from '../../system/system-error.ts';
import { isInside, realTarget } from '../real-path.ts';
import { pathsOf, type ToolContext, type Workspace } from '../tool.ts';

export const filePath = z.string().min(1).describe('Absolute, or relative to the project folder.');

/** The folder that no file tool opens: it holds keys, and opening the Host's lock would release it. */
export function profilesFolder(place: Workspace): Promise<string> {
  return realTarget('profiles', place.homeDir);
}

/** The real target of a path. Under /tmp that is what sandboxed commands see, unless only this machine's own has it. */
export async function targetOf(path: string, place: Workspace): Promise<string> {
  const [whole, top = '/tmp'] = /^(\/tmp(?:\/[^/]+|\/?$)).*/s.exec(normalize(path)) ?? [];
  const isProjects = place.workDir === '/tmp' || (top.length > 5 && isInside(place.workDir, top));
  const tempDir = whole && process.platform === 'linux' && !isProjects && (await place.tempDir?.());
  const own = tempDir && whole.replace('/tmp', () => tempDir);
  const isOwn = own && (existsSync(own) || !existsSync(top));
  return realTarget(isOwn ? own : path, place.workDir);
}

/** The real target of a path, unless it lies in the profiles. */
export async function openableTarget(path: string, place: Workspace): Promise<string> {
  const target = await targetOf(path, place);
  if (isInside(target, await profilesFolder(place))) {
    throw new Error(`${target} is in Troupe's profile folder, which tools never open.`);
  }
  return target;
}

/** The same at run time, since a link may have changed while the gate waited for a person. */
export async function judgedTarget(path: string, context: ToolContext): Promise<string> {
  const target = await openableTarget(path, context);
  const judged = context.judged ? pathsOf(context.judged) : [];
  if (judged.length > 0 && !judged.includes(target)) {
    const allowed = judged.join(' or ');
    throw new Error(`${path} now leads to ${target}, not to ${allowed}, which was allowed. Call again.`);
  }
  return target;
}

/** A real path as the model should write it. */
export function shownPath(target: string, { workDir }: Workspace): string {
  return isInside(target, workDir) ? relative(workDir, target) || '.' : target;
}

export async function statIfPresent(target: string): Promise<Stats | undefined> {
  try {
    return await stat(target);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (codeOf(error) === 'ENOTDIR')
      throw new Error(`${target} cannot exist: a folder in that path is a file.`);
    throw error;
  }
}

/** Differs once the file has been saved, made or deleted. */
export function stampOf(target: string): string {
  const stats = statOf(target);
  return [stats?.ino, stats?.size, stats?.ctimeMs].join();
}

export function requireRegular(target: string, stats: Stats): void {
  if (stats.isFile()) return;
  const kind = stats.isDirectory()
    ? 'folder'
    : stats.isFIFO()
      ? 'FIFO'
      : stats.isSocket()
        ? 'socket'
        : 'device';
  throw new Error(`${target} is a ${kind}, not a regular file.`);
}

/** Opens a regular file. It neither waits on a FIFO nor follows a link that has just taken its place. */
export async function withFile<T>(
  target: string,
  stats: Stats,
  use: (file: FileHandle) => Promise<T>,
): Promise<T> {
  requireRegular(target, stats);
  const file = await open(target, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}
