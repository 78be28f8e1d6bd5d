import { TaskQueue } from '../system/task-queue.ts';

/** Named locks, each given out in the order asked. A Session's lock has its id as its name. */
export class Locks {
  readonly #queues = new Map<string, TaskQueue>();

  /** Runs `task` while nobody else holds that name. */
  hold<Result>(name: string, task: () => Promise<Result>): Promise<Result> {
    let queue = this.#queues.get(name);
    if (!queue) {
      queue = new TaskQueue();
      queue.on('idle', () => this.#queues.delete(name));
      this.#queues.set(name, queue);
    }
    return queue.add(task);
  }

  isHeld(name: string): boolean {
    return this.#queues.has(name);
  }

  /** Resolves once nobody holds it or waits for it. */
  async whenFree(name: string): Promise<void> {
    await this.#queues.get(name)?.onIdle();
  }
}
