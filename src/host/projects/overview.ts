// What a developer would look at first in a Project, which saves the model its first few calls.
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Services } from '../../actors/services.ts';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import { exists } from '../../system/stat.ts';
import { deniedBy } from '../../tools/secrets/deny-read.ts';
import { projectGit } from './diff.ts';
import { describeToolchains } from './toolchains.ts';

/** By the file that git keeps while each is under way. */
const unfinished = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};

/** A section of the system prompt. It is empty where the folder can't be listed. */
export async function describeProject(
  services: Services,
  workDir: string,
  env: Env,
  denyRead: readonly string[],
): Promise<string> {
  try {
    const { covers } = await deniedBy({ workDir, hostEnv: services.environment.hostEnv, denyRead });
    const [repository, entries] = await Promise.all([
      describeRepository(services, workDir, covers).catch(() => 'its state could not be read'),
      readdir(workDir, { withFileTypes: true }),
    ]);
    const shown = entries.filter(({ name }) => name !== '.git' && !covers(join(workDir, name)));
    // Where some must be left out, dotfiles say the least, and folders the most.
    const rank = (name: string): number => (name.startsWith('.') ? 2 : 0) + (name.endsWith('/') ? 0 : 1);
    const names = shown.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort();
    names.sort((a, b) => rank(a) - rank(b));
    return [
      "# The project, before today's work",
      `Git: ${repository}`,
      `Top level: ${someOf(names, limits.overviewEntries) || '(empty)'}`,
      ...describeToolchains(workDir, new Set(names), env),
    ].join('\n');
  } catch {
    return '';
  }
}

async function describeRepository(
  services: Services,
  workDir: string,
  isDenied: (path: string) => boolean,
): Promise<string> {
  const root = rootOf(workDir);
  if (!root) return 'no repository';
  const git = await projectGit(workDir, services, {
    maxBuffer: limits.overviewFileBytes,
    timeout: limits.overviewGitMs,
  });
  // A submodule's own config could name a program, and the index is not ours to refresh.
  const flags = ['--porcelain', '-z', '--branch', '--no-renames', '--ignore-submodules=all'];
  const { text, cut } = await git(['--no-optional-locks', 'status', ...flags, '--', '.']);
  const [branch = '', ...changes] = text.split('\0').slice(0, -1);
  const below = workDir === root ? '' : `${workDir.slice(root.length).replace(/^\//, '')}/`;
  const pathsOf = (isUntracked: boolean): string[] =>
    changes
      .filter((line) => line.startsWith('??') === isUntracked && !isDenied(join(root, line.slice(3))))
      .map((line) => line.slice(3 + below.length) || '.');
  const [changed, untracked] = [pathsOf(false), pathsOf(true)];
  const underWay = Object.entries(unfinished).find(([file]) => exists(join(root, '.git', file)))?.[1];
  return [
    head(branch.slice(3), 200),
    below && `the repository's root is ${JSON.stringify(root)}`,
    underWay && `a ${underWay} is under way`,
    changed.length > 0 && `changed: ${someOf(changed, limits.overviewChanges)}`,
    untracked.length > 0 && `untracked: ${someOf(untracked, limits.overviewChanges)}`,
    cut ? 'and many more' : changes.length === 0 && 'clean',
  ]
    .filter(Boolean)
    .join('; ');
}

function rootOf(folder: string): string | undefined {
  if (exists(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : rootOf(dirname(folder));
}

/** An odd name is quoted, so that it can't pass for a line of the prompt. */
function someOf(names: string[], most: number): string {
  const some = names
    .slice(0, most)
    .map((name) => (name.length > 80 ? `${head(name, 80)}…` : name))
    .map((name) => (/^[\p{L}\p{N}_.@+/-]+$/u.test(name) ? name : JSON.stringify(name)));
  return [...some, ...(names.length > most ? [`and ${names.length - most} more`] : [])].join(' ');
}
