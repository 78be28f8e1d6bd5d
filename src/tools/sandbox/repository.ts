// Synchronous, since every command asks, and a trip to the thread pool takes far longer than a stat.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { KiB } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';

/** The git repository that a folder is in. All paths are real. */
export interface Repository {
  root: string;
  gitDir: string;
  /** For a linked worktree, the git folder that holds its objects and refs. */
  commonDir?: string;
}

export function findRepository(folder: string): Repository | undefined {
  const dotGit = join(folder, '.git');
  const gitDir = pointer(dotGit, 'gitdir: ') ?? real(dotGit);
  if (gitDir && isGitDir(gitDir)) return { root: folder, gitDir, commonDir: commonDirOf(gitDir, dotGit) };
  return dirname(folder) === folder ? undefined : findRepository(dirname(folder));
}

/** All that is git's own: its folder, and the `.git` file that names it. */
export function wholeOf({ root, gitDir, commonDir }: Repository): string[] {
  return [...new Set([commonDir ?? gitDir, real(join(root, '.git')) ?? gitDir])];
}

/** A `.git` file can name any folder, so it is believed only if that repository points back. */
function commonDirOf(gitDir: string, dotGit: string): string | undefined {
  const commonDir = dirname(dirname(gitDir));
  const isListed = basename(dirname(gitDir)) === 'worktrees' && isGitDir(commonDir);
  return isListed && pointer(join(gitDir, 'gitdir'), '') === dotGit ? commonDir : undefined;
}

/** The real path that a one-line file names. */
export function pointer(file: string, prefix: string): string | undefined {
  const stats = statNow(file);
  if (!stats?.isFile() || stats.size > 8 * KiB) return undefined;
  try {
    const text = readFileSync(file, 'utf8');
    return text.startsWith(prefix)
      ? real(resolve(dirname(file), text.slice(prefix.length).trim()))
      : undefined;
  } catch {
    return undefined;
  }
}

function isGitDir(folder: string): boolean {
  return statNow(join(folder, 'HEAD'))?.isFile() ?? false;
}

/** `undefined` where there is nothing. */
export function real(path: string): string | undefined {
  try {
    return statNow(path) && realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Whether a background command line may write to git's folder: it names the program, by its path or not. */
export function usesGit(command: string): boolean {
  return /(?<![\w.-])git(?![\w./@:-])/.test(command);
}
