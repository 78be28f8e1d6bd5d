import WebSocket from 'isomorphic-ws';
import { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Identity, Sodium } from './keys.ts';
import { Pipe } from './pipe.ts';
import { closeCodes, type Hello, parsed, relayProtocol } from './protocol.ts';

export type RelayPipe = Pipe<Uint8Array | string>;
type Unsigned<Each> = Each extends unknown ? Omit<Each, 'signature'> : never;

const challenge = z.object({ challenge: z.string() });

/** Connects to a relay and proves a key to it. It resolves once the relay has let that party in. */
export async function dialRelay(
  sodium: Sodium,
  url: string,
  identity: Identity,
  hello: Unsigned<Hello>,
  signal?: AbortSignal,
): Promise<RelayPipe> {
  signal?.throwIfAborted();
  const pipe = connect(url);
  signal?.addEventListener('abort', () => pipe.close());
  const asked = parsed(challenge, await pipe.next());
  if (!asked) pipe.close(unreachable(url, 'what answers there is no relay'));
  const signature = sodium.to_base64(identity.sign(['relay', asked?.challenge ?? '']));
  pipe.send(JSON.stringify({ ...hello, signature }));
  await pipe.next();
  return pipe;
}

function connect(url: string): RelayPipe {
  // A browser ignores the options.
  const socket = new WebSocket(url.replace(/^http/, 'ws'), relayProtocol, {
    perMessageDeflate: false,
    maxPayload: limits.relayMessageBytes,
    ...{ closeTimeout: limits.closeFlushMs },
  });
  const pipe: RelayPipe = new Pipe({ send: (message) => socket.send(message), close: () => socket.close() });
  socket.binaryType = 'arraybuffer';
  socket.onmessage = ({ data }) =>
    pipe.receive(typeof data === 'string' ? data : new Uint8Array(data as ArrayBuffer));
  socket.onerror = ({ message }) => pipe.close(unreachable(url, message || 'it is down, or the network is'));
  socket.onclose = ({ code }) => pipe.close(refusalOf(code, url));
  return pipe;
}

export function notPaired(): TroupeError {
  return new TroupeError(
    'unauthorized',
    'This client is not paired: it was revoked, or its link was used or has expired. `troupe pair` gives a new link.',
  );
}

function refusalOf(code: number, url: string): TroupeError {
  switch (code) {
    case closeCodes.unbound:
      return notPaired();
    case closeCodes.noToken:
      return new TroupeError(
        'unauthorized',
        `The relay at ${url} wants its token. Run \`troupe pair\` with TROUPE_RELAY_TOKEN set to it.`,
      );
    case closeCodes.offline:
      return new TroupeError(
        'host_unavailable',
        `The Device is not connected to ${url}. \`troupe daemon start\`, on it, starts its Host.`,
      );
    default:
      return unreachable(url, 'it hung up');
  }
}

function unreachable(url: string, cause: string): TroupeError {
  return new TroupeError('host_unavailable', `No relay is reachable at ${url}: ${cause}.`, { url });
}
