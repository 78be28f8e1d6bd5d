import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Build, build } from '../contract/build.ts';
import { hasCode, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { backoffMs } from '../machines/connection.ts';
import {
  type ProfileOptions,
  type ProfilePaths,
  profilePaths,
  readDescriptor,
} from '../transport/profile.ts';
import { launch } from './launch.ts';
import { type Contact, contactHost, type HostStatus } from './profile-transport.ts';

export interface StartOptions extends ProfileOptions {
  /** Lets the Host inherit `TROUPE_PROVIDER` and its like, as defaults for every client. */
  keepChoices?: boolean;
}

/** Undefined where no Host runs. It needs no handshake, so it works across versions. */
export async function hostStatus(options: ProfileOptions = {}): Promise<HostStatus | undefined> {
  const contact = await contactHost(profilePaths(options));
  contact?.peer.close();
  return contact?.status;
}

/** Makes sure that a Host runs. An idle one of an older build is replaced, and a busy one is left alone. */
export async function startHost(
  options: StartOptions = {},
): Promise<{ status: HostStatus; started: boolean }> {
  const paths = profilePaths(options);
  const deadline = AbortSignal.timeout(limits.hostStartMs);
  let started = false;
  for (let losses = 0; ; ) {
    const contact = await contactHost(paths);
    if (contact && (started || !(await retire(contact, paths)))) {
      contact.peer.close();
      return { status: contact.status, started };
    }
    if (deadline.aborted) throw notAnswering(paths);
    try {
      await launch(paths, options.keepChoices ?? false, deadline);
      started = true;
    } catch (error) {
      // The time ran out while the lock was held, so it is not this try that is at fault.
      if (deadline.aborted && losses > 0) throw notAnswering(paths);
      if (!(error instanceof TroupeError && error.details.reason === 'locked')) throw error;
      // The lock picks the winner of a race. Its holder is about to listen, or about to end.
      await sleep(backoffMs(losses++));
    }
  }
}

/** Resolves, with what it was, once the Host is gone and another could start. Undefined where none ran. */
export async function stopHost(
  options: ProfileOptions & { force?: boolean } = {},
): Promise<HostStatus | undefined> {
  const paths = profilePaths(options);
  const contact = await contactHost(paths);
  if (contact) await shutDown(contact, paths, options.force);
  return contact?.status;
}

export function isOlder(host: Build): boolean {
  const release = ({ version }: Build): string => version.replace(/[-+].*/, '');
  const order = release(host).localeCompare(release(build), 'en', { numeric: true });
  return (order || host.builtAt - build.builtAt) < 0;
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
  const deadline = AbortSignal.timeout(limits.hostStopMs);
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

function notAnswering({ profile, descriptor }: ProfilePaths): TroupeError {
  return new TroupeError(
    'host_unavailable',
    `A Host holds the profile "${profile}" but does not answer where ${descriptor} says. ` +
      'It may be suspended, or embedded in an app. Resume or end that process, or use another profile.',
    { reason: 'unanswering' },
  );
}
