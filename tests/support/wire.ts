import { onTestFinished } from 'vitest';
import { protocolVersion } from '../../src/contract/index.ts';
import type { Channel, Transport } from '../../src/transport/channel.ts';
import { Peer } from '../../src/transport/peer.ts';

/** A connection without the SDK, for the methods that have no stub. `heard` has the Host's notifications. */
export async function openWire(transport: Transport, clientInfo?: object) {
  let channel: Channel;
  const heard = [];
  const peer = new Peer(
    { send: (frame) => channel.send(frame), close: () => channel.close() },
    {
      onRequest: async () => ({}),
      onNotification: (method, params) => heard.push({ method, params }),
      onClose() {},
    },
  );
  channel = await transport.open(peer);
  onTestFinished(() => peer.close());
  const hello = await peer.call('host.hello', { protocolVersion, clientInfo });
  return { call: (method: string, params: object = {}) => peer.call(method, params), hello, heard };
}
