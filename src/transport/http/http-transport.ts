import { Countdown } from '../../contract/countdown.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Channel, Receiver, Transport } from '../channel.ts';
import { errorFromWire } from '../frames.ts';
import { unproven } from '../proof/terms.ts';
import { ProvenTransport } from '../proof/transport.ts';
import { type ErrorBody, headerNames, provenTunnelPath } from './protocol.ts';

type Send = (method: string, headers?: Record<string, string>, body?: string) => Promise<Response>;

/** A Host's port where a WebSocket can't pass, from Node or a browser. It carries no leases. */
export class HttpTransport implements Transport {
  readonly #proven: Transport;

  /** `url` may be the Host's `ws:` endpoint, and may have a proxy's path. The token is never sent. */
  constructor({ url, token }: { url: string; token: string }) {
    this.#proven = new ProvenTransport(new Tunnel(url), { url, token });
  }

  open(receiver: Receiver): Promise<Channel> {
    return this.#proven.open(receiver);
  }
}

/** Bare frames, to whatever listens at `url`. */
class Tunnel implements Transport {
  readonly #url: string;

  constructor(url: string) {
    this.#url = url;
  }

  async open(receiver: Receiver): Promise<Channel> {
    const url = tunnelUrl(this.#url);
    const { createParser } = await import('eventsource-parser');
    const life = new AbortController();
    const cut = (): void => life.abort();
    const send: Send = (method, headers, body) =>
      fetch(url, {
        method,
        headers,
        body,
        redirect: 'error',
        signal: life.signal,
      });

    return new Promise((resolve, reject) => {
      let isOpen = false;
      let silence = new Countdown(limits.connectMs, cut);
      const parser = createParser({
        onEvent({ event, data }) {
          if (isOpen) receiver.onFrame(data);
          else if (event === 'open') {
            isOpen = true;
            resolve(upstream(send, data, life));
          }
        },
      });
      const hear = (text: string): void => {
        parser.feed(text);
        if (!isOpen) return;
        silence.stop();
        silence = new Countdown(limits.heartbeatMs * limits.silentBeats, cut);
      };
      const end = (error?: unknown): void => {
        silence.stop();
        cut();
        if (isOpen) receiver.onClose();
        else reject(error instanceof TroupeError ? error : unreachable(this.#url));
      };
      send('GET', { accept: 'text/event-stream' })
        .then((reply) => (reply.status === 401 ? Promise.reject(unproven(this.#url)) : read(reply, hear)))
        .then(() => end(), end);
    });
  }
}

async function read(reply: Response, hear: (text: string) => void): Promise<void> {
  if (!reply.ok || !reply.body) {
    const { error } = (await reply.json()) as ErrorBody;
    // Anything else comes from a proxy, or from what is no Host.
    if (error.code) throw errorFromWire({ message: error.message, data: error });
    return;
  }
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) hear(chunk.value);
}

/** One POST at a time keeps the frames in order. Those that come meanwhile share the next. */
function upstream(send: Send, id: string, life: AbortController): Channel {
  const connection = { [headerNames.connection]: id };
  const waiting: string[] = [];
  let line = Promise.resolve();
  let batches = 0;
  let isClosing = false;

  /** What the Host has already sent is still read, for a while. */
  function close(): void {
    if (isClosing || life.signal.aborted) return;
    isClosing = true;
    line.then(() => send('DELETE', connection)).catch(() => {});
    const timer = setTimeout(() => life.abort(), limits.closeFlushMs);
    life.signal.addEventListener('abort', () => clearTimeout(timer));
  }

  async function post(): Promise<void> {
    if (waiting.length === 0) return;
    const headers = { ...connection, [headerNames.batch]: String(++batches) };
    const reply = await send('POST', headers, takeBatch(waiting)).catch(() => undefined);
    if (reply?.ok) return;
    waiting.length = 0;
    close();
  }

  return {
    send(frame) {
      if (isClosing || life.signal.aborted) return;
      waiting.push(frame);
      line = line.then(post);
    },
    close,
  };
}

/** The first frame, and as many more as surely fit: a UTF-16 unit takes up to three bytes. */
function takeBatch(waiting: string[]): string {
  let bytes = 0;
  const tooMany = waiting.findIndex((frame, index) => {
    bytes += 3 * frame.length + 1;
    return index > 0 && (index >= limits.httpBatchFrames || bytes > limits.frameBytes);
  });
  return waiting.splice(0, tooMany < 0 ? waiting.length : tooMany).join('\n');
}

function tunnelUrl(given: string): string {
  const text = String(given)
    .trim()
    .replace(/^ws(s?):/i, 'http$1:');
  if (!/^https?:/i.test(text) || !URL.canParse(text)) {
    const message = `${JSON.stringify(given)} is not a Host's HTTP address. Give one such as http://127.0.0.1:4000.`;
    throw new TroupeError('invalid_params', message);
  }
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/$/, '') + provenTunnelPath;
}

/** A browser never says that an origin was refused. */
function unreachable(endpoint: string): TroupeError {
  const message = `No Host is reachable at ${endpoint}: it is down, or it refused this origin. \`troupe daemon start\` starts one.`;
  return new TroupeError('host_unavailable', message, { endpoint });
}
