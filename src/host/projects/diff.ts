import { createHash } from 'node:crypto';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import type { Services } from '../../actors/services.ts';
import { secretsOf } from '../../actors/tool-call/secrets.ts';
import { diffsByFile } from '../../contract/diffs.ts';
import type { Result } from '../../contract/methods/table.ts';
import { shellEnvironment } from '../../tools/environment.ts';
import { isInside } from '../../tools/real-path.ts';
import { deniedBy } from '../../tools/secrets/deny-read.ts';
import { carefulGit, type Git, type GitBounds } from './git.ts';
import { readPatch } from './patch.ts';

type Diff = Result<'projects.diff'>;

/** The same form whatever the user has configured, and with no program run on a file or in a submodule. */
const plainDiff = [
  'diff',
  '--relative',
  '--no-renames',
  '--no-color',
  '--full-index',
  '--src-prefix=a/',
  '--dst-prefix=b/',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=all',
];
const statuses: Record<string, Diff['files'][number]['status']> = { A: 'added', D: 'deleted' };

/** What to compare: by default, `HEAD` with the working tree. Each is a commit's id, and `to` may be `--cached`. */
export interface Span {
  from?: string;
  to?: string;
}

export function projectGit(workDir: string, { environment }: Services, bounds?: GitBounds): Promise<Git> {
  const env = shellEnvironment(undefined, environment.hostEnv, environment.secrets(undefined));
  return carefulGit(workDir, env, bounds);
}

/** `denyRead` is for a diff that goes to a model. */
export async function projectDiff(
  workDir: string,
  services: Services,
  span: Span = {},
  denyRead: readonly string[] = [],
): Promise<Diff> {
  const { environment, homeDir } = services;
  const secrets = secretsOf(environment, workDir, undefined).refresh();
  const { covers } = await deniedBy({ workDir, hostEnv: environment.hostEnv, denyRead });
  const git = await projectGit(workDir, services);
  const index = await git(['rev-parse', '--git-path', 'index']).catch((error: Error) => {
    if (/not a git repository|cannot use bare repository/.test(error.message)) return undefined;
    throw error;
  });
  if (!index) return { isRepository: false, files: [], diff: '', truncated: false };

  const profiles = join(homeDir, 'profiles');
  const hidden = isInside(profiles, workDir) ? [`:(exclude,literal)${relative(workDir, profiles)}`] : [];
  // New files show once they are in the index, so a copy of it takes them and the user's own stays as it is.
  const folder = await mkdtemp(join(tmpdir(), 'troupe-diff-'));
  const env = { GIT_INDEX_FILE: join(folder, 'index') };
  try {
    // A new repository has no index yet. Git trusts an index's time, so the copy keeps it.
    const own = resolve(workDir, index.text.trimEnd());
    await cp(own, env.GIT_INDEX_FILE, { preserveTimestamps: true }).catch(() => {});
    const found = await changes(
      (args, more) => git(args, { ...more, env }),
      span,
      ['--', '.', ...hidden],
      (path) => covers(join(workDir, path)),
    );
    return { ...found, diff: secrets.strike(found.diff) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function changes(
  git: Git,
  { from = 'HEAD', to }: Span,
  paths: string[],
  isDenied: (path: string) => boolean,
): Promise<Diff> {
  const hasAll = to !== undefined || (await listNewFiles(git, paths));
  const base = await git(['rev-parse', '--verify', from]).then(
    ({ text }) => text.trim(),
    () => idOfEmpty(git, 'tree'),
  );
  const ends = to ? [base, to] : [base];
  const names = await git([...plainDiff, '--name-status', '-z', ...ends, ...paths]);
  const all = [...names.text.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, letter = '', path = '']) => ({
    path,
    status: statuses[letter] ?? 'modified',
  }));
  const files = all.filter(({ path }) => !isDenied(path));
  const left = all.filter(({ path }) => isDenied(path)).map(({ path }) => `:(exclude,literal)${path}`);
  const patch = await readPatch(
    (options) => git([...plainDiff, ...options, ...ends, ...paths, ...left]),
    files.map(({ path }) => path),
  );
  const parts = diffsByFile(patch.text);
  return {
    isRepository: true,
    files: files.map((file, at) => ({ ...file, version: versionOf(parts[at] ?? '') })),
    diff: patch.text,
    truncated: !hasAll || names.cut || patch.cut,
  };
}

/** From the diff's own header, which has each side's mode and hash, so it can't name other content than was shown. */
function versionOf(diff: string): string | undefined {
  const sides = diff.match(/(?<=\n)(index \w+\.\.\w+|(old|new|new file|deleted file) mode \d+)[^\n]*/g);
  return sides ? createHash('sha256').update(sides.join()).digest('base64url') : undefined;
}

/** Enters them in the index as empty, and tells whether that was all. `git add` would run git in each submodule. */
async function listNewFiles(git: Git, paths: string[]): Promise<boolean> {
  const { bytes, cut } = await git([
    'ls-files',
    '--others',
    '--exclude-standard',
    '--full-name',
    '-z',
    ...paths,
  ]);
  const blob = await idOfEmpty(git, 'blob');
  // A name that ends in a slash is a repository of its own.
  const names = bytes.toString('latin1').split('\0').slice(0, -1);
  const lines = names.filter((name) => !name.endsWith('/')).map((name) => `100644 ${blob}\t${name}\0`);
  await git(['update-index', '-z', '--index-info'], { input: Buffer.from(lines.join(''), 'latin1') });
  return !cut;
}

async function idOfEmpty(git: Git, type: 'tree' | 'blob'): Promise<string> {
  return (await git(['hash-object', '-t', type, '--stdin'])).text.trim();
}
