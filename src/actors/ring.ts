import type { SessionEvent } from '../contract/events.ts';
import { limits } from '../contract/limits.ts';

/** The latest events, for a client that was briefly away. They are kept as JSON, which is compact. */
export class Ring {
  readonly #events = new Map<number, string>();
  #size = 0;
  #firstSeq: number;

  constructor(afterSeq: number) {
    this.#firstSeq = afterSeq + 1;
  }

  get length(): number {
    return this.#size;
  }

  push(event: SessionEvent): void {
    const json = JSON.stringify(event);
    this.#events.set(event.seq, json);
    this.#size += json.length;
    while (this.#size > limits.ringBytes) {
      this.#size -= this.#events.get(this.#firstSeq)?.length ?? 0;
      this.#events.delete(this.#firstSeq++);
    }
  }

  /** Every event after `seq`, if the ring still has them all. */
  after(seq: number): SessionEvent[] | undefined {
    const skip = seq + 1 - this.#firstSeq;
    if (skip < 0 || skip > this.#events.size) return undefined;
    return [...this.#events.values()].slice(skip).map((json) => JSON.parse(json));
  }
}
