import { setTimeout as sleep } from 'node:timers/promises';
import { timeoutSignal } from '../contract/countdown.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Result } from '../contract/methods/table.ts';
import { within } from '../contract/waits.ts';
import { isPaused, isRunning } from '../system/process-identity.ts';
import type { Channel, Receiver, Transport } from '../transport/channel.ts';
import { Peer } from '../transport/peer.ts';
import { type ProfilePaths, readDescriptor } from '../transport/profile.ts';
import { subprotocol, tokenPrefix } from '../transport/subprotocol.ts';
import { socketTo } from '../transport/ws-client.ts';
import { type Holder, namedHolder, notAnswering, type SilentHost, silentHost } from './silent-host.ts';

export type HostStatus = Result<'host.status'> & { endpoint: string };

/** An open connection, with no handshake, to the very Host that `host.json` names. */
export interface Contact {
  status: HostStatus;
  peer: Peer;
  /** Gives the connection to another reader. */
  handOver(receiver: Receiver): Channel;
}

/** Reads `host.json` at each opening, and so finds a restarted Host. */
export function profileTransport(paths: ProfilePaths): Transport {
  return {
    async open(receiver) {
      const { contact, silent } = await findHost(paths);
      if (contact) return contact.handOver(receiver);
      if (silent) throw notAnswering(paths, silent);
      throw new TroupeError(
        'host_unavailable',
        `No Host runs for the profile "${paths.profile}" in ${paths.homeDir}. \`troupe daemon start\` starts one.`,
      );
    },
  };
}

export interface Search {
  /** How long to keep trying a Host that lives. */
  patienceMs?: number;
  /** Asks the database, which knows its Host when `host.json` does not. */
  ownerOf?(database: string): Promise<Holder | undefined>;
}

/** Far longer than a Host that is well takes to answer. */
const promptMs = 500;

/** Neither is set where no Host runs. */
export async function findHost(
  paths: ProfilePaths,
  { patienceMs = 0, ownerOf }: Search = {},
): Promise<{ contact?: Contact; silent?: SilentHost }> {
  const patience = patienceMs > 0 ? timeoutSignal(patienceMs) : AbortSignal.abort();
  for (;;) {
    const contacting = contactHost(paths);
    let holder: Holder | undefined;
    // A port that refuses at once is no Host's, though the process that had it may live on.
    if (!(await within(promptMs, contacting))) holder = namedHolder(paths);
    const isStopped = holder !== undefined && isPaused(holder.pid);
    if (isStopped) void contacting.then((late) => late?.peer.close());
    const contact = isStopped ? undefined : await contacting;
    if (contact) return { contact };
    if (!holder || !isRunning(holder)) holder = await ownerOf?.(paths.database);
    if (!holder) return {};
    const silent = silentHost(holder);
    if (silent.isPaused || patience.aborted) return { silent };
    await sleep(limits.backoffFirstMs);
  }
}

/**
 * Anything may have taken a dead Host's port. So whatever answers must first say the `hostId` of the file,
 * which only its owner can read, before it is believed or is sent a client's environment.
 */
async function contactHost(paths: ProfilePaths): Promise<Contact | undefined> {
  const descriptor = readDescriptor(paths);
  if (!descriptor) return undefined;
  const { endpoint, token, hostId, pid, startTime } = descriptor;
  // The next Host takes over the token, so a dead one's port is not shown it.
  if (startTime && !isRunning({ pid, startTime })) return undefined;
  let channel: Channel | undefined;
  const relay: Channel = { send: (frame) => channel?.send(frame), close: () => channel?.close() };
  const peer = new Peer(relay, { onRequest: async () => null, onClose: () => {} });
  let reader: Receiver = peer;
  try {
    channel = await socketTo(endpoint, [subprotocol, tokenPrefix + token]).open({
      onFrame: (frame) => reader.onFrame(frame),
      onClose: () => reader.onClose(),
    });
    const status = (await peer.call('host.status', {}, timeoutSignal(limits.connectMs))) as HostStatus;
    if (status.hostId === hostId) {
      const handOver = (receiver: Receiver): Channel => {
        reader = receiver;
        return channel as Channel;
      };
      return { status: { ...status, endpoint }, peer, handOver };
    }
  } catch {
    // However it failed, it is not the Host.
  }
  peer.close();
  return undefined;
}
