import { execFile } from 'node:child_process';
import { access, constants } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import type { Env } from '../../contract/common.ts';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import type { SandboxBackend } from '../../machines/sandbox.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import { killAfter } from '../processes/kill-after.ts';

/** A backend that was seen to work, and the start of the command line that it worked with. */
export type Backend = SandboxBackend;
type Probe = Backend | { reason: string };

const probes = new Map<string | undefined, Promise<Probe>>();
const latest = new Map<string | undefined, Probe>();

/** Follows bubblewrap's options, to see whether it works. */
export const trial = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--', '/bin/sh', '-c', ':'];

/** Runs a trivial command in the sandbox. Only success is kept, so an install needs no restart. */
export async function probeSandbox(hostEnv: Env): Promise<Probe> {
  const pending =
    probes.get(hostEnv.PATH) ?? (process.platform === 'darwin' ? trySeatbelt() : tryBubblewrap(hostEnv));
  probes.set(hostEnv.PATH, pending);
  const probe = await pending.catch((error) => {
    probes.delete(hostEnv.PATH);
    throw error;
  });
  latest.set(hostEnv.PATH, probe);
  if ('reason' in probe) probes.delete(hostEnv.PATH);
  return probe;
}

/** The last result, even a failure, for what asks too often to try again each time. */
export async function lastProbe(hostEnv: Env): Promise<Probe> {
  return latest.get(hostEnv.PATH) ?? probeSandbox(hostEnv);
}

async function tryBubblewrap(hostEnv: Env): Promise<Probe> {
  const program = await findProgram('bwrap', hostEnv);
  if (!program) {
    return {
      reason:
        "bwrap is not on the Host's PATH. Install the package bubblewrap (with apt, dnf or pacman, for example: sudo apt install bubblewrap).",
    };
  }
  const basic = [program, '--unshare-all', '--cap-drop', 'ALL'];
  let failure: string | undefined;
  // Namespaces of its own would let a command rearrange its mounts. Before 0.8, bubblewrap can't deny them.
  for (const argv of [[...basic, '--unshare-user', '--disable-userns'], basic]) {
    failure = await failureOf([...argv, ...trial]);
    if (failure === undefined)
      return { backend: 'bubblewrap', argv, nsenter: await findProgram('nsenter', hostEnv) };
  }
  return {
    reason: `${program} can't make a sandbox here (${failure}). It needs user namespaces: check the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone; on Ubuntu, give bwrap an AppArmor profile that allows userns; in a container, allow it to create namespaces.`,
  };
}

async function trySeatbelt(): Promise<Probe> {
  const argv = ['/usr/bin/sandbox-exec'];
  const failure = await failureOf([...argv, '-p', '(version 1) (allow default)', '/usr/bin/true']);
  if (failure === undefined) return { backend: 'seatbelt', argv };
  return {
    reason: `sandbox-exec can't make a sandbox here (${failure}). Start the Host outside any other sandbox.`,
  };
}

async function findProgram(name: string, env: Env): Promise<string | undefined> {
  // npx puts a Project's node_modules/.bin on PATH, where a sandboxed command could plant a program.
  const folders = (env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes('/node_modules/'));
  for (const folder of folders) {
    try {
      await access(join(folder, name), constants.X_OK);
      return join(folder, name);
    } catch {}
  }
  return undefined;
}

export async function failureOf([program = '', ...args]: string[]): Promise<string | undefined> {
  try {
    const probe = promisify(execFile)(program, args, { cwd: '/', env: {} });
    killAfter(limits.sandboxProbeMs, probe.child, 'SIGKILL');
    await probe;
    return undefined;
  } catch (error) {
    // That says nothing of the sandbox, and must not pass for a machine that has none.
    if (ownFaultOf(error)) throw error;
    return oneLine((error as { stderr?: string }).stderr || messageOf(error), 300);
  }
}
