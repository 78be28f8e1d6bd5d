import { limits } from '../../contract/limits.ts';
import type { Channel, Receiver } from '../channel.ts';
import type { Arrivals, Intake } from '../intake.ts';
import { capUnread } from '../unread.ts';
import { tampered } from './handshake.ts';
import { heartbeat } from './heartbeat.ts';
import type { Pipe } from './pipe.ts';
import type { Streams } from './streams.ts';

/** The first byte of each sealed message. */
const kinds = { part: 0, lastPart: 1, confirm: 2, probe: 3 } as const;
/** Each `confirm` frees this much of the window. */
const confirmBytes = limits.sealedWindowBytes / 4;
const encoder = new TextEncoder();

/** With the headers that it gains on its way. */
const costOf = (body: Uint8Array): number => body.length + 64;

/** Frames over a pipe that nobody on the way can read or change. */
export class SealedChannel implements Channel {
  /** Frames that wait for the window, the first perhaps sent in part. */
  readonly #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #unconfirmed = 0;
  #toConfirm = 0;
  #frame = '';
  #arrivals: Arrivals | undefined;
  /** The other end is made to wait by not confirming what it has sent. */
  #isHoldingBack = false;
  readonly #decoder = new TextDecoder();
  readonly #queueCapped = capUnread({
    unread: () => this.#waitingBytes,
    write: (frame) => this.#queue(frame),
    cut: () => this.close(),
  });

  /** Only the Host probes, since a browser slows the timers of a hidden tab. It also bounds what is left unread. */
  constructor(
    private readonly pipe: Pipe,
    private readonly streams: Streams,
    private readonly side: 'host' | 'client',
  ) {}

  start(receiver: Receiver, intake?: Intake): void {
    this.#arrivals = intake?.arrivalsOf({
      pause: () => this.#holdBack(true),
      resume: () => this.#holdBack(false),
      cut: () => this.close(),
    });
    const pulse = heartbeat({
      onBeat: () => this.side === 'host' && this.#put(kinds.probe),
      onSilence: () => this.close(),
    });
    this.pipe.listen({
      onMessage: (sealed) => {
        pulse.heard();
        const plain = this.streams.unseal(sealed);
        if (plain) this.#take(plain, receiver);
        else this.pipe.close(tampered());
      },
      onEnd: () => {
        pulse.stop();
        this.#waiting.length = 0;
        [this.#waitingBytes, this.#frame] = [0, ''];
        this.#arrivals?.end();
        // Whoever closed it may be in the middle of a send.
        queueMicrotask(() => receiver.onClose());
      },
    });
  }

  send(frame: string): void {
    if (this.side === 'host') this.#queueCapped(frame);
    else this.#queue(frame);
    this.#flush();
  }

  close(): void {
    this.pipe.close();
  }

  #queue(frame: string): void {
    const bytes = encoder.encode(frame);
    this.#waitingBytes += bytes.length;
    this.#waiting.push(bytes);
  }

  #flush(): void {
    for (
      let rest = this.#waiting[0];
      rest && this.#unconfirmed < limits.sealedWindowBytes;
      rest = this.#waiting[0]
    ) {
      const part = rest.subarray(0, limits.sealedPartBytes);
      const isLast = part.length === rest.length;
      if (isLast) this.#waiting.shift();
      else this.#waiting[0] = rest.subarray(part.length);
      this.#waitingBytes -= part.length;
      this.#unconfirmed += costOf(part);
      this.#put(isLast ? kinds.lastPart : kinds.part, part);
    }
  }

  #put(kind: number, body: Uint8Array = new Uint8Array()): void {
    const plain = new Uint8Array(1 + body.length);
    plain[0] = kind;
    plain.set(body, 1);
    this.pipe.send(this.streams.seal(plain));
  }

  #take(plain: Uint8Array, receiver: Receiver): void {
    const [kind, body] = [plain[0], plain.subarray(1)];
    if (kind === kinds.confirm) {
      this.#unconfirmed -= confirmBytes;
      this.#flush();
    } else if (kind === kinds.probe) {
      if (this.side === 'client') this.#put(kinds.probe);
    } else this.#takePart(body, kind === kinds.lastPart, receiver);
  }

  #takePart(body: Uint8Array, isLast: boolean, receiver: Receiver): void {
    // An end that keeps to its window sends nothing once that is full.
    const isPastWindow = this.#toConfirm >= limits.sealedWindowBytes;
    this.#toConfirm += costOf(body);
    const frame = this.#frame + this.#decoder.decode(body, { stream: !isLast });
    this.#frame = isLast ? '' : frame;
    this.#arrivals?.add(body.length);
    this.#confirm();
    // A frame somewhat past the limit is read, so that its call can be refused by id.
    if (isPastWindow || frame.length > 2 * limits.frameBytes) this.close();
    else if (isLast) receiver.onFrame(frame);
    if (isLast) this.#arrivals?.end();
  }

  #holdBack(isHoldingBack: boolean): void {
    this.#isHoldingBack = isHoldingBack;
    this.#confirm();
  }

  #confirm(): void {
    while (!this.#isHoldingBack && this.#toConfirm >= confirmBytes) {
      this.#toConfirm -= confirmBytes;
      this.#put(kinds.confirm);
    }
  }
}
