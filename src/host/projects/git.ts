// Git runs here outside any sandbox, so it is told to run no program that a file in the Project names.

import { execFile } from 'node:child_process';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import { killAfter } from '../../tools/processes/kill-after.ts';

interface Output {
  /** A path need not be UTF-8, and must go back to git as it came. */
  bytes: Buffer;
  text: string;
  cut: boolean;
}

/** With `mayFail`, an exit code of 1 is an answer. */
export type Git = (
  args: string[],
  options?: { env?: Env; input?: Buffer; mayFail?: boolean },
) => Promise<Output>;

export interface GitBounds {
  maxBuffer: number;
  timeout: number;
}

const usualBounds: GitBounds = {
  maxBuffer: limits.projectDiffBytes,
  timeout: limits.projectDiffMs,
};

const careful: [key: string, value: string][] = [
  ['safe.bareRepository', 'explicit'],
  ['core.fsmonitor', 'false'],
  ['core.hooksPath', '/dev/null'],
  ['core.splitIndex', 'false'],
  ['core.quotePath', 'false'],
  // Else a diff's list of files and its parts would not pair up, or its lines not be counted right.
  ['diff.autoRefreshIndex', 'true'],
  ['diff.suppressBlankEmpty', 'false'],
];

/** Git in that folder, with no hooks, no filters, no merge drivers and no way to fetch. */
export async function carefulGit(cwd: string, env: Env, bounds = usualBounds): Promise<Git> {
  // No switch turns filters off, so each one that is configured is emptied by name.
  const { text, cut } = await gitWith(cwd, env, careful, bounds)(['config', '--list', '--name-only', '-z']);
  const filters = text.split('\0').filter((key) => key.startsWith('filter.'));
  const drivers = text.split('\0').filter((key) => /^merge\..+\.driver$/.test(key));
  if (cut || [...filters, ...drivers].some((key) => key.includes('\uFFFD'))) {
    throw failure(`its config in ${cwd} is too large, or names a filter that is not UTF-8`);
  }
  return gitWith(
    cwd,
    env,
    [
      ...careful,
      ...filters.map((key): [string, string] => [key, '']),
      // A file that needs a driver is a conflict, for a person to merge.
      ...drivers.map((key): [string, string] => [key, 'exit 1']),
    ],
    bounds,
  );
}

function gitWith(cwd: string, base: Env, settings: typeof careful, bounds: GitBounds): Git {
  const env: Env = {
    ...base,
    LC_ALL: 'C',
    GIT_ALLOW_PROTOCOL: '',
    GIT_CONFIG_COUNT: String(settings.length),
  };
  for (const [index, [key, value]] of settings.entries()) {
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value });
  }
  return (args, more = {}) =>
    new Promise((done, fail) => {
      const options = {
        cwd,
        env: { ...env, ...more.env },
        encoding: 'buffer',
        maxBuffer: bounds.maxBuffer,
      } as const;
      const child = execFile('git', args, options, (error, bytes, stderr) => {
        const cut = error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER';
        if (!error || cut || (more.mayFail && error.code === 1))
          return done({ bytes, text: bytes.toString(), cut });
        const isMissing = error.code === 'ENOENT';
        fail(
          failure(
            isMissing
              ? `it is not installed, or ${cwd} is gone`
              : String(stderr).trim() || 'it took too long',
          ),
        );
      });
      // If git stops reading, its exit says why.
      killAfter(bounds.timeout, child)
        .stdin?.on('error', () => {})
        .end(more.input);
    });
}

function failure(cause: string): TroupeError {
  return new TroupeError('internal', `git failed: ${head(cause, 1000)}`);
}
