import { createCipheriv, createDecipheriv } from 'node:crypto';
import { Countdown } from '../../contract/countdown.ts';
import { limits } from '../../contract/limits.ts';
import type { Accept, Channel, Receiver } from '../channel.ts';
import { isSameSecret } from '../secret.ts';
import { type Cipher, isNonce, keysOf, newNonce, Seal } from './seal.ts';
import type { Tokens } from './terms.ts';

const algorithm = 'chacha20-poly1305';
const authTagLength = 16;

/** Node's own, since a large frame in the portable one would hold up every Session. */
const nativeCipher: Cipher = {
  seal(key, nonce, text) {
    const cipher = createCipheriv(algorithm, key, nonce, { authTagLength });
    return Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64');
  },
  open(key, nonce, sealed) {
    const bytes = Buffer.from(sealed, 'base64');
    const cipher = createDecipheriv(algorithm, key, nonce, { authTagLength });
    cipher.setAuthTag(bytes.subarray(-authTagLength));
    const plain = cipher.update(bytes.subarray(0, -authTagLength));
    cipher.final();
    return plain.toString();
  },
};

/** Takes anybody's connection, and passes it to `accept` once the client has proved that it has a token. */
export function proving(accept: Accept, { token, linkToken }: Tokens): Accept {
  return (wire) => {
    let inner: Receiver | undefined;
    let hear = greet;
    const time = new Countdown(limits.connectMs, cut).unref();

    function cut(): void {
      hear = () => {};
      wire.close();
    }

    function greet(clientNonce: string): void {
      if (!isNonce(clientNonce)) {
        cut();
        return;
      }
      const nonce = newNonce();
      const offers = [token, linkToken].flatMap((it) => (it ? keysOf(it, clientNonce, nonce) : []));
      hear = (proof) => {
        const keys = offers.find(({ clientProof }) => isSameSecret(proof, clientProof));
        if (keys) admit(new Seal(nativeCipher, { sending: keys.toClient, opening: keys.toHost }));
        else cut();
      };
      wire.send([nonce, ...offers.map(({ hostProof }) => hostProof)].join(' '));
    }

    function admit(seal: Seal): void {
      time.stop();
      const channel: Channel = { ...wire, send: (frame) => wire.send(seal.seal(frame)) };
      hear = (sealed) => {
        const frame = seal.open(sealed);
        if (frame === undefined) cut();
        else inner?.onFrame(frame);
      };
      channel.send(JSON.stringify({ token, linkToken }));
      try {
        inner = accept(channel);
      } catch {
        // The Host is stopping.
        cut();
      }
    }

    return {
      onFrame: (frame) => hear(frame),
      onClose() {
        time.stop();
        hear = () => {};
        inner?.onClose();
      },
    };
  };
}
