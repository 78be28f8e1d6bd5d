import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Result } from '../contract/methods/table.ts';
import { isRunning } from '../system/process-identity.ts';
import type { Channel, Receiver, Transport } from '../transport/channel.ts';
import { Peer } from '../transport/peer.ts';
import { type ProfilePaths, readDescriptor } from '../transport/profile.ts';
import { subprotocol, tokenPrefix } from '../transport/subprotocol.ts';
import { socketTo } from '../transport/ws-client.ts';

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
      const contact = await contactHost(paths);
      if (contact) return contact.handOver(receiver);
      throw new TroupeError(
        'host_unavailable',
        `No Host runs for the profile "${paths.profile}" in ${paths.homeDir}. \`troupe daemon start\` starts one.`,
      );
    },
  };
}

/**
 * Anything may have taken a dead Host's port. So whatever answers must first say the `hostId` of the file,
 * which only its owner can read, before it is believed or is sent a client's environment.
 */
export async function contactHost(paths: ProfilePaths): Promise<Contact | undefined> {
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
    const status = (await peer.call('host.status', {}, AbortSignal.timeout(limits.connectMs))) as HostStatus;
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
