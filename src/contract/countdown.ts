/** A timer this late says nothing but that timers are inexact. */
const noiseMs = 5;

/**
 * A timer for judging outside work. It leaves out the time in which this process did not run, as when it was
 * suspended or the machine slept. A plain timer fires first on waking, before the answer that is already there is read.
 */
export class Countdown {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #leftMs = 0;
  #stepMs = 0;
  #since = 0;
  #pauses = 0;
  #holdsProcess = true;

  constructor(
    private readonly ms: number,
    private readonly onEnd: () => void,
  ) {
    this.refresh();
  }

  /** Starts anew, also after its end, unless it is paused or stopped. */
  refresh(): void {
    clearTimeout(this.#timer);
    this.#leftMs = Math.max(this.ms, 0);
    if (this.#pauses === 0) this.#step();
  }

  /** Gives what ends this pause. Several may pause it at once. */
  pause(): () => void {
    const isRunning = this.#pauses++ === 0 && this.#timer !== undefined;
    clearTimeout(this.#timer);
    if (isRunning) this.#leftMs -= Math.min(performance.now() - this.#since, this.#stepMs);
    return () => {
      if (--this.#pauses === 0 && this.#timer !== undefined) this.#step();
    };
  }

  stop(): void {
    this.pause();
  }

  unref(): this {
    this.#holdsProcess = false;
    Object(this.#timer).unref?.();
    return this;
  }

  /** It goes in steps, since a gap shows only in how late a timer is. */
  #step(): void {
    this.#stepMs = Math.min(this.#leftMs, Math.max(this.ms / 10, 50), 1000);
    this.#since = performance.now();
    this.#timer = setTimeout(this.#stepped, this.#stepMs);
    if (!this.#holdsProcess) this.unref();
  }

  readonly #stepped = (): void => {
    const lateMs = performance.now() - this.#since - this.#stepMs;
    // Every step counts for something, so that it ends under any load.
    this.#leftMs -= lateMs < noiseMs ? this.#stepMs : Math.max(this.#stepMs - lateMs, this.#stepMs / 10, 1);
    if (this.#leftMs > 0) {
      this.#step();
      return;
    }
    this.#timer = undefined;
    this.onEnd();
  };
}

/** `AbortSignal.timeout`, by a `Countdown`. */
export function timeoutSignal(ms: number): AbortSignal {
  const time = new AbortController();
  new Countdown(ms, () =>
    time.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
  ).unref();
  return time.signal;
}
