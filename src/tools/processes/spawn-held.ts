import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Env } from '../../contract/common.ts';
import { explained } from '../../system/own-fault.ts';
import { startTimeOf } from '../../system/process-identity.ts';
import { codeOf } from '../../system/system-error.ts';
import { realPipe } from './real-pipe.ts';

/** Becomes the command, under the same pid, on a line from the Host. A dead Host sends none. */
const hold = 'read -r _ && exec "$@"';

export interface HeldProcess {
  child: ChildProcess;
  pid: number;
  startTime: string;
  /** By `performance.now`, and no later than it began. */
  startedAt: number;
  /** Its stdout and stderr, in the order written. Of a service, its stderr alone. */
  stream: Readable;
}

/** Spawns the leader of a new group, with no terminal. `argv` runs only once a line goes to its stdin. */
export async function spawnHeld(
  { wrapper = [], argv }: { wrapper?: string[]; argv: string[] },
  env: Env,
  cwd: string,
  {
    service: isService,
    hasChannel,
    hasInput,
  }: { service?: boolean; hasChannel?: boolean; hasInput?: boolean },
): Promise<HeldProcess> {
  const pipe = process.platform === 'linux' ? await realPipe() : undefined;
  try {
    const output = pipe?.writeFd ?? 'pipe';
    const script = isService ? hold : `${hold} ${hasInput ? '' : '</dev/null'} 2>&1`;
    const held = ['/bin/sh', '-c', script, 'troupe'];
    // Only with a real pipe can a wrapper that goes first share the command's output.
    const [program = '', ...args] = pipe ? [...wrapper, ...held, ...argv] : [...held, ...wrapper, ...argv];
    const startedAt = performance.now();
    const child = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: isService
        ? ['pipe', 'pipe', output, ...(hasChannel ? (['ipc'] as const) : [])]
        : ['pipe', output, pipe?.writeFd ?? 'ignore'],
    });
    await once(child, 'spawn');
    // Writing fails only when the process is gone, which its exit reports.
    child.stdin?.on('error', () => {});
    const { pid } = child;
    const stream = pipe?.stream ?? (isService ? child.stderr : child.stdout);
    const startTime = pid && startTimeOf(pid);
    if (pid && stream && startTime) return { child, pid, startTime, startedAt, stream };
    child.stdin?.destroy();
    throw new Error('its process could not be identified');
  } catch (error) {
    pipe?.stream.destroy();
    throw new Error(`The command did not start: ${causeOf(error, cwd).replace(/\.$/, '')}.`);
  } finally {
    if (pipe) closeSync(pipe.writeFd);
  }
}

function causeOf(error: unknown, cwd: string): string {
  if (codeOf(error) === 'E2BIG')
    return 'it is too long for the OS. Put it in a file with write, and run that';
  return existsSync(cwd) ? explained(error) : `the project folder ${cwd} no longer exists`;
}
