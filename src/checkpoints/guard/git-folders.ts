// Finds the git folders that a command can write to, and the files in them that make git run something.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { isSettled } from '../../system/stat.ts';
import { hookNames, targetOf } from '../../tools/policy/run-by-others.ts';
import { isInside } from '../../tools/real-path.ts';
import { peek } from '../disk.ts';
import type { Git } from '../git.ts';
import { findRepository, namesOrNone } from '../repository.ts';
import { stampOf } from '../scan.ts';
import { type Copies, copyOf } from './copies.ts';

export const rebaseTodo = 'rebase-merge/git-rebase-todo';

export interface GitFolders {
  /** The folders that have, or may get, a `.git`. */
  tops: Set<string>;
  /** Real paths. */
  gitDirs: Set<string>;
  /** Those in which a git folder may appear. */
  parents: Set<string>;
}

/** Where a command can write. */
export interface Writable {
  roots: string[];
  /** The exceptions within them. */
  readOnly?: string[];
}

export function canWrite({ roots, readOnly = [] }: Writable, path: string): boolean {
  return roots.some((root) => isInside(path, root)) && !readOnly.some((kept) => isInside(path, kept));
}

/** From `tops`, through submodules and worktrees. It leaves out what is not `writable`. */
export async function findGitFolders(
  git: Git,
  tops: Iterable<string>,
  writable: Writable,
): Promise<GitFolders> {
  const found: GitFolders = { tops: new Set(tops), gitDirs: new Set(), parents: new Set() };
  const isWritable = (path: string): boolean => canWrite(writable, path);
  const add = (gitDir: string): void => {
    if (found.gitDirs.has(gitDir) || !isWritable(gitDir) || !peek(gitDir)?.isDirectory()) return;
    found.gitDirs.add(gitDir);
    for (const name of ['worktrees', 'modules']) search(join(gitDir, name));
  };
  // A submodule's name may have slashes.
  const search = (folder: string): void => {
    if (!peek(folder)?.isDirectory()) return;
    if (peek(join(folder, 'HEAD'))?.isFile()) add(folder);
    else if (found.parents.add(folder)) for (const name of namesOrNone(folder)) search(join(folder, name));
  };
  for (const top of found.tops) {
    // Git takes a folder that looks like a git folder for one.
    if (peek(join(top, 'HEAD')) && (peek(join(top, 'refs')) || peek(join(top, 'commondir'))))
      add(targetOf(top));
    const place = findRepository(top, false);
    if (!place) continue;
    const gitDir = targetOf(place.gitDir);
    add(gitDir);
    if (place.commonDir !== place.gitDir) add(targetOf(place.commonDir));
    for (const path of await gitlinks(git, top, gitDir)) {
      if (isWritable(path) && targetOf(path) === path) found.tops.add(path);
    }
  }
  return found;
}

/** By their paths within it. Those of `old` that a stat shows to be the same are not read again. */
export function controlFiles(gitDir: string, old: Copies = {}): Copies {
  const hooks = hooksIn(join(gitDir, 'hooks')).map((name) => `hooks/${name}`);
  const copies: Copies = {};
  for (const name of ['commondir', 'config', 'config.worktree', 'hooks', rebaseTodo, ...hooks]) {
    const copy = copyOf(`${gitDir}/${name}`, old[name]);
    if (copy) copies[name] = copy;
  }
  return copies;
}

function hooksIn(folder: string): string[] {
  if (!peek(folder)?.isDirectory()) return [];
  try {
    return readdirSync(folder).filter((name) => !name.endsWith('.sample'));
  } catch {
    // Git need not list a folder to run what is in it.
    return hookNames;
  }
}

const gitlinkMode = Buffer.from([0, 0, 0xe0, 0]);
/** How the index says that most of it is in another file. */
const splitMark = 'link\0\0';
const lastListed = new Map<string, { stamp: string; paths: string[] }>();

/** The repositories that a `git status` here enters, ignored or not. */
async function gitlinks(git: Git, top: string, gitDir: string): Promise<string[]> {
  const index = join(gitDir, 'index');
  const stats = peek(index);
  if (!stats?.isFile()) return [];
  const [stamp, last] = [stampOf(stats), lastListed.get(top)];
  if (last?.stamp === stamp) return last.paths;
  let paths: string[] = [];
  try {
    const bytes = stats.size < limits.checkpointFileBytes ? readFileSync(index) : gitlinkMode;
    if (bytes.includes(gitlinkMode) || bytes.includes(splitMark)) {
      const listed = await git.run(gitDir, ['ls-files', '--stage', '-z'], { env: { GIT_WORK_TREE: top } });
      paths = [...String(listed).matchAll(/(?:^|\0)160000 [^\t]*\t([^\0]*)/g)].map(([, path = '']) =>
        join(top, path),
      );
    }
  } catch {
    // What git can't list, it does not enter.
    return [];
  }
  if (lastListed.size > limits.guardedFiles) lastListed.clear();
  if (isSettled(stats)) lastListed.set(top, { stamp, paths });
  return paths;
}
