import WebSocket from 'isomorphic-ws';
import { Countdown } from '../contract/countdown.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Channel, Receiver, Transport } from './channel.ts';
import { unproven } from './proof/terms.ts';
import { ProvenTransport } from './proof/transport.ts';
import { provenSubprotocol } from './subprotocol.ts';

/** A Host's WebSocket, from Node or a browser. The token is never sent, and the Host must prove that it has it. */
export class WsTransport implements Transport {
  readonly #proven: Transport;

  constructor({ url, token }: { url: string; token: string }) {
    this.#proven = new ProvenTransport(socketTo(url, [provenSubprotocol]), { url, token });
  }

  open(receiver: Receiver): Promise<Channel> {
    return this.#proven.open(receiver);
  }
}

/** A bare WebSocket, to whatever listens at `url`. */
export function socketTo(url: string, protocols: string[]): Transport {
  return {
    open: (receiver) =>
      new Promise((resolve, reject) => {
        const socket = dial(url, protocols);
        const time = new Countdown(limits.connectMs, () => {
          reject(failure(url, 'it did not answer'));
          socket.close();
        });
        socket.onerror = ({ message }) => {
          time.stop();
          reject(failure(url, message));
        };
        socket.onopen = () => {
          time.stop();
          socket.onmessage = ({ data }) => receiver.onFrame(String(data));
          socket.onclose = () => receiver.onClose();
          resolve({
            send: (frame) => socket.send(frame),
            close: () => socket.close(),
            backlog: () => socket.bufferedAmount,
          });
        };
      }),
  };
}

function dial(url: string, protocols: string[]): WebSocket {
  // A browser ignores the options. On Node they keep a Host that has hung from holding the process open.
  const options = { perMessageDeflate: false, closeTimeout: limits.closeFlushMs };
  try {
    const socket = new WebSocket(url, protocols, options);
    // A browser has no `on`, and probes a silent connection by itself.
    socket.on?.('upgrade', (reply) => reply.socket.setKeepAlive(true, limits.keepAliveMs));
    return socket;
  } catch {
    const message = `${JSON.stringify(url)} is not a Host's endpoint. Give one such as ws://127.0.0.1:4000.`;
    throw new TroupeError('invalid_params', message);
  }
}

/** A browser never says why a WebSocket failed. */
function failure(
  url: string,
  cause = 'it is down, is older than 0.2.0, or refused this origin',
): TroupeError {
  if (cause.endsWith('response: 401')) return unproven(url);
  if (cause.endsWith('response: 403')) {
    const message = `The Host does not go by the name in ${url}. Add it to "allowedOrigins" in its config.json.`;
    return new TroupeError('permission_denied', message);
  }
  const message = `No Host is reachable at ${url}: ${cause}. \`troupe daemon start\` starts one.`;
  return new TroupeError('host_unavailable', message, { endpoint: url });
}
