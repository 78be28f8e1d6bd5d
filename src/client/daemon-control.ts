import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Build, build } from '../contract/build.ts';
import { timeoutSignal } from '../contract/countdown.ts';
import { hasCode, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { backoffMs } from '../machines/connection.ts';
import { isRunning as isThatProcess } from '../system/process-identity.ts';
import { codeOf } from '../system/system-error.ts';
import {
  type ProfileOptions,
  type ProfilePaths,
  profilePaths,
  readDescriptor,
} from '../transport/profile.ts';
import { launch } from './launch.ts';
import { type Contact, findHost, type HostStatus, type Search } from './profile-transport.ts';
import { type Holder, namedHolder, notAnswering, type SilentHost, silentHost } from './silent-host.ts';

export interface StartOptions extends ProfileOptions {
  /** Lets the Host inherit `TROUPE_PROVIDER` and its like, as defaults for every client. */
  keepChoices?: boolean;
}

type Asking = ProfileOptions & Pick<Search, 'ownerOf'>;

/** Undefined where no Host runs, and a throw where it does not answer. With no handshake, it works across versions. */
export async function hostStatus({ ownerOf, ...options }: Asking = {}): Promise<HostStatus | undefined> {
  const paths = profilePaths(options);
  const { contact, silent } = await findHost(paths, { patienceMs: limits.connectMs / 2, ownerOf });
  if (silent) throw notAnswering(paths, silent);
  contact?.peer.close();
  return contact?.status;
}

/** Makes sure that a Host runs. An idle one of an older build is replaced, and a busy one is left alone. */
export async function startHost(
  options: StartOptions = {},
): Promise<{ status: HostStatus; started: boolean }> {
  const paths = profilePaths(options);
  const deadline = timeoutSignal(limits.hostStartMs);
  let started = false;
  let holder: SilentHost | undefined;
  for (let losses = 0; ; ) {
    const { contact, silent } = await findHost(paths, { patienceMs: limits.hostSilentMs });
    if (silent) throw notAnswering(paths, silent);
    if (contact && (started || !(await retire(contact, paths)))) {
      contact.peer.close();
      return { status: contact.status, started };
    }
    if (deadline.aborted || holder?.isPaused) throw notAnswering(paths, holder);
    try {
      await launch(paths, options.keepChoices ?? false, deadline);
      started = true;
    } catch (error) {
      // The time ran out while the lock was held, so it is not this try that is at fault.
      if (deadline.aborted && losses > 0) throw notAnswering(paths, holder);
      if (!(error instanceof TroupeError && error.details.reason === 'locked')) throw error;
      // The lock picks the winner of a race. Its holder is about to listen, to put `host.json` back, or to end.
      holder = error.details.holder ? silentHost(error.details.holder as Holder) : undefined;
      await sleep(backoffMs(losses++));
    }
  }
}

/** Resolves, with what it was, once the Host is gone and another could start. Undefined where none ran. */
export async function stopHost({
  force,
  ownerOf,
  ...options
}: Asking & { force?: boolean } = {}): Promise<
  { pid: number; hostId?: string; wasKilled?: boolean } | undefined
> {
  const paths = profilePaths(options);
  const search = { patienceMs: limits.connectMs / 2, ownerOf };
  let { contact, silent } = await findHost(paths, search);
  // Resumed, it can stop its work in order.
  if (force && silent?.isDaemon && silent.isPaused) {
    const { pid } = silent;
    signal(silent, 'SIGCONT');
    ({ contact, silent } = await findHost(paths, search));
    if (!contact && !silent) return { pid };
  }
  if (silent) {
    // The process of an embedded Host is somebody's app.
    if (!force || !silent.isDaemon) throw notAnswering(paths, silent);
    return { pid: silent.pid, wasKilled: await end(silent) };
  }
  if (!contact) return undefined;
  const { status } = contact;
  const holder = namedHolder(paths);
  try {
    await shutDown(contact, paths, force);
    return status;
  } catch (error) {
    if (!force || !hasCode(error, 'host_busy') || !holder?.isDaemon || holder.pid !== status.pid) throw error;
    return { ...status, wasKilled: await end(holder) };
  }
}

/** By signals, and says whether it took SIGKILL. One that is only out of reach still hears the first. */
async function end(holder: Holder): Promise<boolean> {
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    signal(holder, name);
    for (const time = timeoutSignal(limits.connectMs); !time.aborted; await sleep(10))
      if (!isThatProcess(holder)) return name === 'SIGKILL';
  }
  const message = `The Host (pid ${holder.pid}) was sent SIGKILL, and still runs. It may be waiting for a disk.`;
  throw new TroupeError('host_busy', message, { pid: holder.pid });
}

/** Never to another that has its pid by now. Whether it had its effect is seen afterwards. */
function signal(holder: Holder, name: NodeJS.Signals): void {
  try {
    if (isThatProcess(holder)) process.kill(holder.pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Below 0 where `a` is of an earlier release than `b`. */
export function releaseOrder(a: Build, b: Build): number {
  const release = ({ version }: Build): string => version.replace(/[-+].*/, '');
  return release(a).localeCompare(release(b), 'en', { numeric: true });
}

export function isOlder(host: Build): boolean {
  return (releaseOrder(host, build) || host.builtAt - build.builtAt) < 0;
}

/** Ends a Host if it is older and idle, and says whether it did. */
async function retire(contact: Contact, paths: ProfilePaths): Promise<boolean> {
  if (!isOlder(contact.status) || contact.status.busy) return false;
  try {
    await shutDown(contact, paths);
    return true;
  } catch (error) {
    // Only the Host can judge whether it is idle by now.
    if (hasCode(error, 'host_busy')) return false;
    throw error;
  }
}

/** It asks over the connection that was verified, so it can never reach a replacement. */
async function shutDown({ peer, status }: Contact, paths: ProfilePaths, force?: boolean): Promise<void> {
  const deadline = timeoutSignal(limits.hostStopMs);
  try {
    await peer.call('host.shutdown', { force }, deadline);
  } catch (error) {
    // A Host that hangs up may be ending for someone else. Whether it ends is seen below.
    const hungUp =
      error instanceof TroupeError && ['outcome_unknown', 'host_unavailable'].includes(error.code);
    if (!hungUp && !deadline.aborted) throw error;
  } finally {
    peer.close();
  }
  let lastNamed = Date.now();
  while (await isRunning(status.pid)) {
    if (readDescriptor(paths)?.hostId === status.hostId) lastNamed = Date.now();
    // An embedded Host withdraws its `host.json`, and its process goes on.
    else if (Date.now() - lastNamed > 2 * limits.closeFlushMs) return;
    if (deadline.aborted) {
      const message = `The Host (pid ${status.pid}) was asked to stop, and still runs. \`troupe daemon logs\` may say why.`;
      throw new TroupeError('host_busy', message, { pid: status.pid });
    }
    await sleep(10);
  }
}

/** Signal 0 is never delivered: it only asks. A zombie, which a container may never reap, has let go of its files. */
async function isRunning(pid: number): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  return !/\) Z [^)]*$/.test(await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => ''));
}
