import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import type { Services } from '../../actors/services.ts';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { head, redact } from '../../contract/text.ts';
import { shellEnvironment } from '../../tools/environment.ts';
import { isInside } from '../../tools/real-path.ts';

type Diff = Result<'projects.diff'>;

// This runs outside any sandbox, so git is told to run no program that a file in the Project names.
const careful = [
  'safe.bareRepository=explicit',
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'core.splitIndex=false',
  'core.quotePath=false',
].flatMap((setting) => ['-c', setting]);
const plainDiff = [
  'diff',
  '--relative',
  '--no-renames',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=all',
];
const statuses: Record<string, Diff['files'][number]['status']> = { A: 'added', D: 'deleted' };

export async function projectDiff(workDir: string, { environment, homeDir }: Services): Promise<Diff> {
  const secrets = environment.secrets(undefined);
  const env = { ...shellEnvironment(undefined, environment.hostEnv, secrets), LC_ALL: 'C' };
  const found = await git(workDir, env, 'rev-parse', '--git-path', 'index').catch((error: Error) => {
    if (/not a git repository|cannot use bare repository/.test(error.message)) return undefined;
    throw error;
  });
  if (!found) return { isRepository: false, files: [], diff: '', truncated: false };

  // New files show once they are in the index, so a copy of it takes them and the user's own stays as it is.
  const folder = await mkdtemp(join(tmpdir(), 'troupe-diff-'));
  const index = join(folder, 'index');
  const run = (...args: string[]): Promise<Output> =>
    git(workDir, { ...env, GIT_INDEX_FILE: index }, ...args);
  const profiles = join(homeDir, 'profiles');
  const paths = [
    '--',
    '.',
    ...(isInside(profiles, workDir) ? [`:(exclude,literal)${relative(workDir, profiles)}`] : []),
  ];
  try {
    // A new repository has no index yet, and no HEAD. Git trusts an index's time, so the copy keeps it.
    await cp(resolve(workDir, found.text.trimEnd()), index, { preserveTimestamps: true }).catch(() => {});
    const base = await run('rev-parse', '--verify', 'HEAD').catch(() =>
      run('hash-object', '-t', 'tree', '/dev/null'),
    );
    // It complains of what it can't add, such as a repository with no commit, and adds the rest.
    await run('add', '--intent-to-add', '--ignore-removal', '--ignore-errors', ...paths).catch(() => {});
    const names = await run(...plainDiff, '--name-status', '-z', base.text.trim(), ...paths);
    const patch = await run(...plainDiff, base.text.trim(), ...paths);
    const files = [...names.text.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, letter = '', path = '']) => ({
      path,
      status: statuses[letter] ?? 'modified',
    }));
    return {
      isRepository: true,
      files,
      diff: redact(patch.text, secrets.values),
      truncated: names.cut || patch.cut,
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

interface Output {
  text: string;
  cut: boolean;
}

function git(cwd: string, env: Env, ...args: string[]): Promise<Output> {
  return new Promise((done, fail) => {
    const options = { cwd, env, maxBuffer: limits.projectDiffBytes, timeout: limits.projectDiffMs };
    execFile('git', [...careful, ...args], options, (error, stdout, stderr) => {
      const cut = error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER';
      if (!error || cut) return done({ text: stdout.toWellFormed(), cut });
      const cause =
        error.code === 'ENOENT'
          ? `git is not installed, or ${cwd} is gone`
          : stderr.trim() || 'it took too long';
      fail(new TroupeError('internal', `git failed: ${head(cause, 1000)}`));
    });
  });
}
