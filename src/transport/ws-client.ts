import WebSocket from 'isomorphic-ws';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Channel, Receiver, Transport } from './channel.ts';
import { subprotocol, tokenPrefix } from './subprotocol.ts';

/** A Host's WebSocket, from Node or a browser. */
export class WsTransport implements Transport {
  readonly #url: string;
  readonly #token: string;

  constructor({ url, token }: { url: string; token: string }) {
    this.#url = url;
    // One that was pasted, or read from a file, often brings a newline.
    this.#token = token?.trim() ?? '';
  }

  open(receiver: Receiver): Promise<Channel> {
    return new Promise((resolve, reject) => {
      const socket = this.#dial();
      const timer = setTimeout(() => {
        reject(this.#failure('it did not answer'));
        socket.close();
      }, limits.connectMs);
      socket.onerror = ({ message }) => {
        clearTimeout(timer);
        reject(this.#failure(message));
      };
      socket.onopen = () => {
        clearTimeout(timer);
        socket.onmessage = ({ data }) => receiver.onFrame(String(data));
        socket.onclose = () => receiver.onClose();
        resolve({
          send: (frame) => socket.send(frame),
          close: () => socket.close(),
          backlog: () => socket.bufferedAmount,
        });
      };
    });
  }

  #dial(): WebSocket {
    if (!/^[\w.~+-]+$/.test(this.#token)) throw wrongToken();
    const protocols = [subprotocol, tokenPrefix + this.#token];
    // A browser ignores the options. On Node they keep a Host that has hung from holding the process open.
    const options = { perMessageDeflate: false, closeTimeout: limits.closeFlushMs };
    try {
      const socket = new WebSocket(this.#url, protocols, options);
      // A browser has no `on`, and probes a silent connection by itself.
      socket.on?.('upgrade', (reply) => reply.socket.setKeepAlive(true, limits.keepAliveMs));
      return socket;
    } catch {
      const message = `${JSON.stringify(this.#url)} is not a Host's endpoint. Give one such as ws://127.0.0.1:4000.`;
      throw new TroupeError('invalid_params', message);
    }
  }

  /** A browser never says why a WebSocket failed. */
  #failure(cause = 'it is down, or it refused the token or this origin'): TroupeError {
    if (cause.endsWith('response: 401')) return wrongToken();
    if (cause.endsWith('response: 403')) {
      const message = `The Host does not go by the name in ${this.#url}. Add it to "allowedOrigins" in its config.json.`;
      return new TroupeError('permission_denied', message);
    }
    const message = `No Host is reachable at ${this.#url}: ${cause}. \`troupe daemon start\` starts one.`;
    return new TroupeError('host_unavailable', message, { endpoint: this.#url });
  }
}

function wrongToken(): TroupeError {
  return new TroupeError(
    'unauthorized',
    "The token is missing or wrong. The profile's host.json has the current one.",
  );
}
