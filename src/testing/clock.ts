import { setImmediate as nextTurn } from 'node:timers/promises';

/** The Host's clock in a test. Backoffs, deadlines and unloading wait until it is moved. */
export interface TestClock {
  now(): number;
  /** Moves it, and fires each timer that falls due, in order. */
  advance(ms: number): Promise<void>;
}

interface Timer {
  at: number;
  callback(): void;
}

export class ManualClock implements TestClock {
  #now = Date.now();
  readonly #timers = new Set<Timer>();

  now(): number {
    return this.#now;
  }

  setTimeout(callback: () => void, delayMs: number): unknown {
    const timer = { at: this.#now + delayMs, callback };
    this.#timers.add(timer);
    // What is due already needs no one to move the clock.
    if (delayMs <= 0) setImmediate(() => this.#fire(timer));
    return timer;
  }

  clearTimeout(timer: unknown): void {
    this.#timers.delete(timer as Timer);
  }

  async advance(ms: number): Promise<void> {
    if (!Number.isFinite(ms) || ms < 0) throw new RangeError(`Move the clock by 0 ms or more, not by ${ms}.`);
    const end = this.#now + ms;
    for (;;) {
      const [due] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      this.#now = Math.max(this.#now, due?.at ?? end);
      if (!due) return;
      this.#fire(due);
      await nextTurn();
    }
  }

  #fire(timer: Timer): void {
    if (this.#timers.delete(timer)) timer.callback();
  }
}
