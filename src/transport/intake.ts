// Large frames are read only as fast as they are served. A connection that must wait is not read, so its frame stays
// with its sender. Memory belongs to the process, so all its listeners share one intake.
import { pastLimit, type TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';

/** One connection's way in. */
export interface Inlet {
  pause(): void;
  resume(): void;
  cut(why: TroupeError): void;
}

/** What a connection says of the frame that it is reading. */
export interface Arrivals {
  add(bytes: number): void;
  /** The frame has been handed on, or will never be whole. */
  end(): void;
}

interface LargeFrame {
  bytes: number;
  /** Its size when it last kept up, and how many looks ago that was. Looks, since a paused Host reads nothing. */
  mark: number;
  looks: number;
}

const lookMs = 1000;

export class Intake {
  readonly #frames = new Map<Inlet, LargeFrame>();
  /** The longest waiting is first. */
  readonly #paused = new Set<Inlet>();
  /** The one frame that may go past the bound, so that halves of frames can't fill it for good. */
  #leader: Inlet | undefined;
  #arriving = 0;
  /** The length of all calls in flight, and of the large ones that have only just begun. */
  #inFlight = 0;
  #fresh = 0;
  #watch: NodeJS.Timeout | undefined;

  arrivalsOf(inlet: Inlet): Arrivals {
    let total = 0;
    return {
      add: (bytes) => {
        total += bytes;
        if (total > limits.smallFrameBytes) this.#grow(inlet, total);
      },
      end: () => {
        total = 0;
        this.#drop(inlet);
      },
    };
  }

  /** Why a call of that length can't be taken now, if it can't. Small ones have room of their own. */
  refusalOf(length: number): TroupeError | undefined {
    const max = limits.hostInFlightLength;
    if (this.#inFlight + length <= (length > limits.smallFrameBytes ? max : 2 * max)) return undefined;
    const message = `The Host has up to ${max / 2 ** 20} MiB of calls in flight, from all its clients (hostInFlightLength). Send this again when some have ended.`;
    return pastLimit('overloaded', 'hostInFlightLength', message);
  }

  /** Counts a call until what it gives is called. */
  serve(length: number): () => void {
    this.#inFlight += length;
    const stopPacing = length > limits.smallFrameBytes ? this.#paceBy(length) : undefined;
    return () => {
      this.#inFlight -= length;
      stopPacing?.();
    };
  }

  /** Not for long, since the call may be waiting for the very frame that it holds back. */
  #paceBy(length: number): () => void {
    let counted = length;
    const stop = (): void => {
      clearTimeout(timer);
      this.#fresh -= counted;
      counted = 0;
      this.#wake();
    };
    const timer = setTimeout(stop, limits.largeCallMs).unref();
    this.#fresh += length;
    return stop;
  }

  #grow(inlet: Inlet, bytes: number): void {
    const frame = this.#frames.get(inlet) ?? { bytes: 0, mark: 0, looks: 0 };
    this.#frames.set(inlet, frame);
    this.#arriving += bytes - frame.bytes;
    frame.bytes = bytes;
    if (this.#paused.has(inlet) || this.#mayRead(inlet)) return;
    this.#paused.add(inlet);
    inlet.pause();
    this.#watch ??= setInterval(() => this.#cutStalled(), lookMs).unref();
  }

  #mayRead(inlet: Inlet): boolean {
    if (this.#arriving + this.#fresh <= limits.arrivingBytes) return true;
    this.#leader ??= inlet;
    return this.#leader === inlet && this.#fresh <= limits.arrivingBytes / 2;
  }

  #drop(inlet: Inlet): void {
    const frame = this.#frames.get(inlet);
    if (!frame) return;
    this.#frames.delete(inlet);
    this.#arriving -= frame.bytes;
    if (this.#leader === inlet) this.#leader = undefined;
    if (this.#paused.delete(inlet)) inlet.resume();
    this.#wake();
  }

  #wake(): void {
    for (const inlet of [...this.#paused]) {
      if (!this.#paused.has(inlet) || !this.#mayRead(inlet)) continue;
      this.#paused.delete(inlet);
      inlet.resume();
    }
    if (this.#paused.size > 0) return;
    clearInterval(this.#watch);
    this.#watch = undefined;
  }

  /** Only while others wait, so a slow link is as good as any when there is room. */
  #cutStalled(): void {
    for (const [inlet, frame] of [...this.#frames]) {
      if (this.#paused.size === 0) return;
      if (this.#paused.has(inlet) || frame.bytes - frame.mark >= limits.senderLeastBytes)
        [frame.mark, frame.looks] = [frame.bytes, 0];
      else if (++frame.looks * lookMs > limits.senderStallMs) {
        inlet.cut(tooSlow());
        this.#drop(inlet);
      }
    }
  }
}

function tooSlow(): TroupeError {
  const message = 'This large message came too slowly while others waited (senderStallMs). Send it again.';
  return pastLimit('overloaded', 'senderStallMs', message);
}

export const intake = new Intake();
