import PQueue, { type Queue, type QueueAddOptions } from 'p-queue';

type Task = () => Promise<unknown>;

/** First in, first out. p-queue gives each task an id. */
class Waiting implements Queue<Task, QueueAddOptions> {
  readonly #tasks = new Map<string | undefined, Task>();
  /** It also meets what is added later, as long as it is never run past the end. */
  readonly #next = this.#tasks.entries();

  get size(): number {
    return this.#tasks.size;
  }

  enqueue(task: Task, { id }: QueueAddOptions = {}): void {
    this.#tasks.set(id, task);
  }

  dequeue(): Task | undefined {
    if (this.size === 0) return undefined;
    const [id, task] = this.#next.next().value ?? [];
    this.#tasks.delete(id);
    return task;
  }

  remove(id: string): void {
    this.#tasks.delete(id);
  }

  filter(): Task[] {
    return [...this.#tasks.values()];
  }

  setPriority(): never {
    throw new Error('Tasks run in the order in which they came.');
  }
}

/**
 * A p-queue that lets go of each task that has ended. Its own list keeps a hundred of them while any other waits,
 * and with them their images, frames and rows.
 */
export class TaskQueue extends PQueue<Waiting> {
  constructor(concurrency = 1) {
    super({ concurrency, queueClass: Waiting });
  }
}
