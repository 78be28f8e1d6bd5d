// The command that commits chosen files. Hooks, filters and signers are programs, and may load what a model
// wrote, so the Host's own git only reads, and the command runs as any other does.
import { lstat, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { quote } from 'shlex';
import type { Services } from '../../actors/services.ts';
import { pastLimit, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { counted } from '../../contract/text.ts';
import { somePaths } from '../../contract/worktree.ts';
import { projectDiff, projectGit } from './diff.ts';

type Wanted = Pick<ValidParams<'sessions.commit'>, 'message' | 'files'>;

/** The command's last line of output, and what it prints in place of committing other content. */
export const committedLine = /^Committed ([\da-f]{40,64}) ?(.*)$/gm;
export const changedLine = 'A file has changed since it was shown.';
export const hookLine = 'A hook changed what would be committed.';

export async function commitCommand(workDir: string, wanted: Wanted, services: Services): Promise<string> {
  const paths = [...new Set(wanted.files.map(({ path }) => path))];
  requireRoom(paths.join(' '));
  const git = await projectGit(workDir, services);
  const kinds = await Promise.all(paths.map((path) => lstat(join(workDir, path)).catch(() => undefined)));
  const regular = paths.filter((_, at) => kinds[at]?.isFile());
  // Hashed before the versions are compared, so that no change can fall between the two.
  const hashing = ['hash-object', '--no-filters', '--', ...regular];
  const hash = (await git(['hash-object', '--stdin'], { input: (await git(hashing)).bytes })).text.trim();
  const links = await Promise.all(
    paths
      .filter((_, at) => kinds[at]?.isSymbolicLink())
      .map(async (path) => [path, await readlink(join(workDir, path))] as const),
  );
  await requireAsShown(workDir, wanted, services);

  const folders = paths.filter((_, at) => kinds[at]?.isDirectory());
  if (folders.length > 0) {
    const message = `Git can't commit by name a file that has become a folder: ${somePaths(folders)}. Leave it out, or commit with git itself.`;
    throw new TroupeError('conflict', message);
  }

  const hasCommit = (await git(['rev-parse', '-q', '--verify', 'HEAD'], { mayFail: true })).text !== '';
  const known = new Set((await git(['ls-files', '-z', '--', ...paths.map(literal)])).text.split('\0'));
  const untracked = paths.filter((path, at) => kinds[at] && !known.has(path));
  const gone = paths.filter((_, at) => !kinds[at]);
  // A prompt may wait between now and the commit, and a job or an editor may write meanwhile.
  const isUnchanged = [
    `git ${hashing.map(quote).join(' ')} | git hash-object --stdin | grep -qx ${hash}`,
    ...gone.map((path) => `test ! -e ${quote(path)}`),
    ...links.map(([path, target]) => `test "$(readlink -- ${quote(path)})" = ${quote(target)}`),
  ];
  // A hook may stage more. Git starts its editor once it has settled what to commit, and gives up if that fails.
  const guard = `git write-tree | grep -qx $tree || { echo ${quote(hookLine)}; exit 1; } #`;
  const commit = `GIT_EDITOR="${guard}" git commit --only --edit --no-status --cleanup=whitespace -m ${quote(wanted.message)} -- ${pathspecs(paths)}`;
  const command = [
    `# Commit ${counted(paths.length, 'file')}, only as shown`,
    '# Note what is to be committed, and check that it has not changed',
    'scratch=$(mktemp -d) || exit 1',
    `tree=$(export GIT_INDEX_FILE="$scratch/index"; git read-tree ${hasCommit ? 'HEAD' : '--empty'} && git update-index --add --remove --replace -- ${paths.map(quote).join(' ')} && git write-tree)`,
    'rm -r "$scratch"; test -n "$tree" || exit 1',
    `${isUnchanged.join(' && ')} || { echo ${quote(changedLine)}; exit 1; }`,
    '# Commit with your hooks, and give up if one of them stages anything else',
    // `--only` takes no file that git does not know. If git refuses, it is made unknown again.
    ...(untracked.length > 0
      ? [
          `git add --intent-to-add -- ${pathspecs(untracked)} &&`,
          `${commit} || { git rm -q --cached --ignore-unmatch -- ${pathspecs(untracked)}; exit 1; }`,
        ]
      : [`${commit} || exit 1`]),
    "git log -1 --no-show-signature --format='Committed %H %s'",
  ].join('\n');
  requireRoom(command);
  return command;
}

async function requireAsShown(workDir: string, { files }: Wanted, services: Services): Promise<void> {
  const now = await projectDiff(workDir, services);
  if (!now.isRepository) throw new TroupeError('conflict', `${workDir} is not in a git repository.`);
  const versions = new Map(now.files.map(({ path, version }) => [path, version]));
  const changed = files.filter(({ path, version }) => versions.get(path) !== version).map(({ path }) => path);
  if (changed.length > 0) {
    const message = `Nothing was committed, since this has changed since it was shown: ${somePaths(changed)}. Look at it again.`;
    throw new TroupeError('conflict', message, { reason: 'changed', paths: changed });
  }
  // To git, a file's name also means all that is in a folder which took its place, or whose place it took.
  const chosen = new Set(files.map(({ path }) => path));
  const isBelowChosen = (path: string): boolean =>
    [...path.matchAll(/\//g)].some(({ index }) => chosen.has(path.slice(0, index)));
  const along = [...versions.keys()].filter((path) => !chosen.has(path) && isBelowChosen(path));
  if (along.length > 0)
    throw new TroupeError('conflict', `Git would also commit ${somePaths(along)}. Choose that too.`);
}

function requireRoom(command: string): void {
  if (Buffer.byteLength(command) <= limits.commitCommandBytes) return;
  const message = 'That is too much for one commit from here. Choose fewer files, or shorten the message.';
  throw pastLimit('too_large', 'commitCommandBytes', message);
}

/** Not by `--literal-pathspecs`, which hooks inherit, so that their own patterns would match nothing. */
function literal(path: string): string {
  return /^:|[*?[\\]/.test(path) ? `:(literal)${path}` : path;
}

function pathspecs(paths: string[]): string {
  return paths.map((path) => quote(literal(path))).join(' ');
}
