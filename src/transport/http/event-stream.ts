import { limits } from '../../contract/limits.ts';
import { capUnread } from '../unread.ts';
import type { Exchange } from './request.ts';

const headers = {
  'content-type': 'text/event-stream',
  'transfer-encoding': 'chunked',
  // nginx would hold events back.
  'x-accel-buffering': 'no',
};

/** Server-sent events. Hono's own helper holds any amount for a reader that has stalled. */
export class EventStream {
  readonly #body: ReadableStream<Uint8Array>;
  readonly #write: (text: string) => void;
  /** Unset once the stream has ended, from either side. */
  #queue: ReadableStreamDefaultController<Uint8Array> | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(private readonly c: Exchange) {
    this.#body = new ReadableStream<Uint8Array>(
      {
        start: (queue) => {
          this.#queue = queue;
        },
        cancel: () => this.#release(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: 0 }),
    );
    this.#write = capUnread({
      unread: () => -(this.#queue?.desiredSize ?? 0),
      write: (text) => this.#queue?.enqueue(Buffer.from(text)),
      cut: () => {
        this.#release();
        c.env.outgoing.destroy();
      },
    });
  }

  /** Its headers leave at once, with or without an event. */
  respond(): Response {
    // Comments keep proxies from closing a quiet stream, and tell its reader that the Host is there.
    if (this.#queue) this.#heartbeat = setInterval(() => this.#write(':\n\n'), limits.heartbeatMs).unref();
    return this.c.body(this.#body, 200, headers);
  }

  /** `data` is one line, as JSON is. */
  send(data: string, { event, id }: { event?: string; id?: string } = {}): void {
    this.#write(`${id ? `id: ${id}\n` : ''}${event ? `event: ${event}\n` : ''}data: ${data}\n\n`);
  }

  end(): void {
    this.#queue?.close();
    this.#release();
  }

  #release(): void {
    this.#queue = undefined;
    clearInterval(this.#heartbeat);
  }
}
