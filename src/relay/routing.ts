// A node knows only its own parties. A Host hears on its Device's subject, and a client on its channel's.
import { randomBytes } from 'node:crypto';
import { limits } from '../contract/limits.ts';
import {
  bindings,
  channelBytes,
  packet,
  packetHeadBytes,
  packetKinds,
  parsed,
  unpack,
} from '../transport/relay/protocol.ts';
import type { Fabric } from './fabric.ts';
import type { Party } from './party.ts';

const toHost = (device: string): string => `host.${device}`;
const toClient = (device: string, channel: string): string => `client.${device}.${channel}`;
/** The Device's connection has ended or been replaced, and with it every channel. */
const toClients = (device: string): string => `clients.${device}`;

/** Between nodes only: a Host has dialled in, so an older connection of it is stale. */
const arrived = 255;
const newId = (): string => randomBytes(channelBytes).toString('hex');

export function routeHost(
  party: Party,
  device: string,
  fabric: Fabric,
  onError: (error: unknown) => void,
): void {
  const id = newId();
  const dropClients = (): void => fabric.publish(toClients(device), packet(packetKinds.close, id));
  let isReplaced = false;
  const unsubscribe = fabric.subscribe(toHost(device), (message) => {
    const { kind, channel } = unpack(message);
    if (kind === arrived) {
      isReplaced = channel !== id;
      if (isReplaced) party.socket.terminate();
    } else if (kind === packetKinds.data && party.unreadBytes > limits.relayUnreadBytes) {
      // One client must not cost the others their Host.
      fabric.publish(toClient(device, channel), packet(packetKinds.close, channel));
    } else party.send(message, 2 * limits.relayUnreadBytes);
  });
  party.socket.on('close', () => {
    unsubscribe();
    if (!isReplaced) dropClients();
  });
  party.onBytes = (bytes) => {
    if (bytes.length < packetHeadBytes) party.refuse('malformed');
    else fabric.publish(toClient(device, unpack(bytes).channel), bytes);
  };
  party.onText = (text) => {
    // Empty, it only asks for a sign of life.
    if (!text) return party.send({});
    party.charge(limits.relayBindingsCostBytes);
    const given = parsed(bindings, text);
    if (!given) return party.refuse('malformed');
    fabric.writeBindings(device, given).then(
      () => party.send({ stored: true }),
      (error) => {
        onError(error);
        party.refuse();
      },
    );
  };
  // The node that had it before may have died without a word.
  fabric.publish(toHost(device), packet(arrived, id));
  dropClients();
  party.send({});
}

/** False where no Host is there for it. */
export async function routeClient(party: Party, device: string, fabric: Fabric): Promise<boolean> {
  if (!party.isOpen) return false;
  const channel = newId();
  const hear = (message: Buffer): void => {
    const { kind, body } = unpack(message);
    if (kind === packetKinds.data) party.send(body);
    else party.refuse();
  };
  const subscriptions = [toClient(device, channel), toClients(device)].map((it) =>
    fabric.subscribe(it, hear),
  );
  party.socket.on('close', () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    fabric.publish(toHost(device), packet(packetKinds.close, channel));
  });
  if (!(await fabric.deliver(toHost(device), packet(packetKinds.open, channel)))) return false;
  party.onBytes = (bytes) => {
    // With its address added, it must still be a message that the Host takes.
    if (bytes.length + packetHeadBytes > limits.relayMessageBytes) party.refuse('malformed');
    else fabric.publish(toHost(device), packet(packetKinds.data, channel, bytes));
  };
  party.send({});
  return true;
}
