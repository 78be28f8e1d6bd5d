import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';

/** The git repository that a folder is in. All paths are real. */
export interface Repository {
  root: string;
  gitDir: string;
  /** For a linked worktree, the git folder that holds its objects and refs. */
  commonDir?: string;
}

export async function findRepository(folder: string): Promise<Repository | undefined> {
  const dotGit = join(folder, '.git');
  const gitDir = (await pointer(dotGit, 'gitdir: ')) ?? (await real(dotGit));
  if (gitDir && (await isGitDir(gitDir))) {
    return { root: folder, gitDir, commonDir: await commonDirOf(gitDir, dotGit) };
  }
  return dirname(folder) === folder ? undefined : findRepository(dirname(folder));
}

/** A `.git` file can name any folder, so it is believed only if that repository points back. */
async function commonDirOf(gitDir: string, dotGit: string): Promise<string | undefined> {
  const commonDir = dirname(dirname(gitDir));
  const isListed = basename(dirname(gitDir)) === 'worktrees' && (await isGitDir(commonDir));
  return isListed && (await pointer(join(gitDir, 'gitdir'), '')) === dotGit ? commonDir : undefined;
}

/** The real path that a one-line file names. */
async function pointer(file: string, prefix: string): Promise<string | undefined> {
  if (!(await isFile(file))) return undefined;
  const text = await readFile(file, 'utf8').catch(() => '');
  return text.startsWith(prefix) ? real(resolve(dirname(file), text.slice(prefix.length).trim())) : undefined;
}

function isGitDir(folder: string): Promise<boolean> {
  return isFile(join(folder, 'HEAD'));
}

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}

/** `undefined` where there is nothing. */
export function real(path: string): Promise<string | undefined> {
  return realpath(path).catch(() => undefined);
}
