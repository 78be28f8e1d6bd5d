import { Countdown } from '../../contract/countdown.ts';
import { limits } from '../../contract/limits.ts';
import type { Channel, Receiver, Transport } from '../channel.ts';
import { isNonce, keysOf, newNonce, portableCipher, Seal } from './seal.ts';
import { type Tokens, unproven, wrongToken } from './terms.ts';

export interface Proven {
  channel: Channel;
  /** The Host's own, whichever of them the client had. */
  tokens: Tokens;
}

/** Opens `carrier`, and gives a channel once its other end has proved that it has one of `tokens`. */
export async function openProven(
  carrier: Transport,
  { endpoint, tokens }: { endpoint: string; tokens: string[] },
  receiver: Receiver,
): Promise<Proven> {
  let hear: Receiver = { onFrame() {}, onClose() {} };
  const wire = await carrier.open({ onFrame: (frame) => hear.onFrame(frame), onClose: () => hear.onClose() });

  return new Promise((resolve, reject) => {
    const time = new Countdown(limits.connectMs, () => fail(unproven(endpoint)));
    function fail(error: Error): void {
      time.stop();
      hear = { onFrame() {}, onClose() {} };
      wire.close();
      reject(error);
    }
    function ask(frame: string, onAnswer: (answer: string) => void): void {
      hear = { onFrame: onAnswer, onClose: () => fail(unproven(endpoint)) };
      wire.send(frame);
    }

    const nonce = newNonce();
    ask(nonce, (answer) => {
      const [hostNonce = '', ...proofs] = answer.split(' ', 3);
      if (!isNonce(hostNonce) || proofs.length === 0) return fail(unproven(endpoint));
      const keys = tokens
        .map((token) => keysOf(token, nonce, hostNonce))
        .find(({ hostProof }) => proofs.includes(hostProof));
      if (!keys) return fail(wrongToken());
      const seal = new Seal(portableCipher, { sending: keys.toHost, opening: keys.toClient });
      ask(keys.clientProof, (sealed) => {
        const welcome = seal.open(sealed);
        if (welcome === undefined) return fail(unproven(endpoint));
        time.stop();
        hear = unsealing(seal, wire, receiver);
        const channel: Channel = {
          send: (frame) => wire.send(seal.seal(frame)),
          close: () => wire.close(),
          backlog: wire.backlog,
        };
        resolve({ channel, tokens: JSON.parse(welcome) });
      });
    });
  });
}

function unsealing(seal: Seal, wire: Channel, receiver: Receiver): Receiver {
  return {
    onFrame(sealed) {
      const frame = seal.open(sealed);
      if (frame === undefined) wire.close();
      else receiver.onFrame(frame);
    },
    onClose: () => receiver.onClose(),
  };
}
