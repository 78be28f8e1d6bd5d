import { type Observer, type Subscription, toObserver } from 'xstate';
import { safely } from './safely.ts';

/** An actor that lives elsewhere. It can be read and watched, as `useSelector` does, but takes no events. */
export interface RemoteActor<Snapshot> {
  getSnapshot(): Snapshot;
  /** An observer's `complete` is called when no snapshot will follow. */
  subscribe(observer: Observer<Snapshot> | ((snapshot: Snapshot) => void)): Subscription;
  close(): void;
}

/** The side of a remote actor that is given its snapshots. */
export class Mirror<Snapshot> {
  readonly #observers = new Set<Observer<Snapshot>>();
  #completed = false;

  constructor(private snapshot: Snapshot) {}

  actor(close: () => void): RemoteActor<Snapshot> {
    return {
      getSnapshot: () => this.snapshot,
      subscribe: (given) => {
        const observer = toObserver(given);
        if (this.#completed) safely(() => observer.complete?.());
        else this.#observers.add(observer);
        return { unsubscribe: () => this.#observers.delete(observer) };
      },
      close,
    };
  }

  publish(snapshot: Snapshot): void {
    if (this.#completed) return;
    this.snapshot = snapshot;
    for (const observer of [...this.#observers]) {
      if (this.#observers.has(observer)) safely(() => observer.next?.(snapshot));
    }
  }

  complete(): void {
    this.#completed = true;
    const observers = [...this.#observers];
    this.#observers.clear();
    for (const observer of observers) safely(() => observer.complete?.());
  }
}
