import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';

/** Tells whoever shows the lists of Sessions and Projects when to read them again. */
export class ListChanges {
  /** So that no version of an earlier Host passes for one of this. */
  readonly #epoch = randomUUID();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #count = 0;

  /** Call it once the change is staged. */
  note(): void {
    this.#count++;
    this.#events.emit('change');
  }

  /** The first version that is not `known`. */
  async after(known: string | undefined, signal: AbortSignal): Promise<string> {
    if (known === this.#version) await once(this.#events, 'change', { signal });
    return this.#version;
  }

  get #version(): string {
    return `${this.#epoch}.${this.#count}`;
  }
}
