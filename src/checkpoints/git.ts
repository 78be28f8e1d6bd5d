import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, isAbsolute, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Env } from '../contract/common.ts';
import { notSpawned } from '../system/not-spawned.ts';
import { exists } from '../system/stat.ts';

type Input = string | AsyncIterable<Buffer | string>;

/** Git runs outside any sandbox, so it is told to run no program that a repository names, and to fetch nothing. */
const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'log.showSignature=false', 'gc.auto=0'];

/** Git on one repository at a time, with none of the user's own config. */
export class Git {
  readonly #running = new Set<ChildProcessWithoutNullStreams>();
  #isClosed = false;

  constructor(private readonly hostEnv: Env) {}

  get program(): string | undefined {
    const folders = (this.hostEnv.PATH ?? '').split(delimiter).filter(isAbsolute);
    return folders.map((folder) => join(folder, 'git')).find(exists);
  }

  /** Its output. Throws with its last words unless it exits with 0. */
  async run(
    gitDir: string,
    args: string[],
    { input = '', env = {} }: { input?: Input; env?: Env } = {},
  ): Promise<Buffer> {
    const { program } = this;
    if (!program) throw new Error("git is not on the Host's PATH");
    if (this.#isClosed) throw new Error('the Host has stopped');
    const child = spawn(program, [...settings.flatMap((it) => ['-c', it]), `--git-dir=${gitDir}`, ...args], {
      cwd: env.GIT_WORK_TREE ?? '/',
      env: {
        LC_ALL: 'C',
        GIT_CONFIG_NOSYSTEM: '1',
        GIT_ALLOW_PROTOCOL: '',
        GIT_OPTIONAL_LOCKS: '0',
        GIT_NO_REPLACE_OBJECTS: '1',
        GIT_COMMITTER_NAME: 'Troupe',
        GIT_COMMITTER_EMAIL: 'troupe@localhost',
        ...env,
      },
    });
    if (!child.pid) await notSpawned(child);
    this.#running.add(child);
    try {
      // If git stops reading, its exit says why.
      const fed = pipeline(Readable.from(input), child.stdin).catch(() => {});
      const [output, said, [code]] = await Promise.all([
        buffer(child.stdout),
        text(child.stderr),
        once(child, 'close'),
        fed,
      ]);
      if (code !== 0)
        throw new Error(`git ${args[0]} failed: ${said.trim().split('\n')[0] || `exit ${code}`}`);
      return output;
    } finally {
      this.#running.delete(child);
    }
  }

  async lines(...args: Parameters<Git['run']>): Promise<string[]> {
    return (await this.run(...args)).toString().split('\n').filter(Boolean);
  }

  /** Ends those that run. Git lets go of its locks as it ends. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(
      [...this.#running].map((child) => child.kill() && once(child, 'close').catch(() => {})),
    );
  }
}
