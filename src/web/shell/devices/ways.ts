import {
  type Channel,
  type Pairing,
  type Receiver,
  RelayTransport,
  type Transport,
} from '../../../client/index.ts';
import { hasCode } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { checkPolicyAllows } from './server.ts';

export type Way = 'direct' | 'relay';

/** The ways to one Device. It has at least one. */
export interface Ways {
  direct?: Transport;
  /** Read at each try, since a Device may be paired anew under an open client. */
  pairing(): Pairing | undefined;
}

/** One transport over both ways, so that one client outlives a change between them. It prefers the direct one. */
export function eitherWay({ direct, pairing }: Ways, onTaken: (way: Way) => void): Transport {
  async function openDirect(way: Transport, receiver: Receiver): Promise<Channel> {
    const channel = await way.open(receiver);
    onTaken('direct');
    return channel;
  }

  async function openRelayed(receiver: Receiver): Promise<Channel> {
    const paired = pairing() as Pairing;
    const transport = new RelayTransport(paired);
    await checkPolicyAllows(paired.relayUrl);
    const channel = await (direct ? untilOpen(direct, transport) : transport).open(receiver);
    onTaken('relay');
    return channel;
  }

  return {
    async open(receiver) {
      if (!direct) return openRelayed(receiver);
      try {
        return await openDirect(direct, receiver);
      } catch (error) {
        if (!pairing()) throw error;
        // A refusal ends the tries, so it counts only once both ways have refused.
        return openRelayed(receiver).catch((second) => {
          throw hasCode(second, 'host_unavailable') ? second : error;
        });
      }
    },
  };
}

/** `fallback`, whose channels close once `better` opens. The client then reconnects, by that. */
function untilOpen(better: Transport, fallback: Transport): Transport {
  return {
    async open(receiver) {
      let isClosed = false;
      const channel = await fallback.open({
        onFrame: (frame) => receiver.onFrame(frame),
        onClose() {
          isClosed = true;
          receiver.onClose();
        },
      });
      async function probe(): Promise<void> {
        if (isClosed) return;
        const opened = await better.open({ onFrame() {}, onClose() {} }).catch(() => undefined);
        if (!opened) return void setTimeout(probe, limits.backoffMaxMs);
        opened.close();
        channel.close();
      }
      setTimeout(probe, limits.backoffMaxMs);
      return channel;
    },
  };
}
