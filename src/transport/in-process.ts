import { setImmediate } from 'node:timers';
import type { Accept, Channel, Receiver, Transport } from './channel.ts';

/** A Host in the same process. Frames are still text and still arrive later, so it behaves as a socket does. */
export function inProcessTransport(accept: Accept): Transport {
  return {
    async open(client: Receiver): Promise<Channel> {
      let closed = false;
      const towards = (receiver: () => Receiver): Channel => ({
        send(frame) {
          if (!closed) setImmediate(() => receiver().onFrame(frame));
        },
        close() {
          if (closed) return;
          closed = true;
          setImmediate(() => host.onClose());
          setImmediate(() => client.onClose());
        },
      });
      const host: Receiver = accept(towards(() => client));
      return towards(() => host);
    },
  };
}
