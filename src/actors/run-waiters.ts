import { notFound, type TroupeError } from '../contract/errors.ts';
import type { Run } from '../contract/run.ts';
import type { Services } from './services.ts';
import type { SessionActor } from './session.ts';

interface Waiter {
  resolve(run: Run): void;
  reject(error: unknown): void;
}

interface LoadedSessions {
  readonly services: Services;
  readonly loaded: SessionActor[];
  use<Result>(id: string, intent: (session: SessionActor) => Result | Promise<Result>): Promise<Result>;
}

/** Who waits for the end of which Run. */
export class RunWaiters {
  readonly #waiters = new Map<string, Set<Waiter>>();

  constructor(private readonly sessions: LoadedSessions) {}

  /** A Run as it is stored. */
  async read(runId: string): Promise<Run> {
    const row = await this.sessions.services.store.read.find('runs', runId);
    if (!row) throw notFound('turn', runId);
    return row.run;
  }

  /** Resolves once the Run's end is stored. */
  async wait(runId: string, signal?: AbortSignal): Promise<Run> {
    const { sessions } = this;
    if (!this.#isActive(runId)) {
      const stored = await this.read(runId);
      if (stored.phase !== 'running' && stored.phase !== 'stopping') return stored;
      // Its end is being committed, or its Session has yet to be recovered.
      await sessions.use(stored.sessionId, () => {});
      if (!this.#isActive(runId))
        return sessions.use(stored.sessionId, (it) => it.journal.stored().then(() => this.read(runId)));
    }
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const waiter = { resolve, reject };
      const waiters = this.#waiters.get(runId) ?? new Set();
      this.#waiters.set(runId, waiters.add(waiter));
      signal?.addEventListener('abort', () => waiters.delete(waiter) && reject(signal.reason));
    });
  }

  /** They hear of it once it is stored. */
  onEnded({ journal }: Pick<SessionActor, 'journal'>, run: Run): void {
    for (const { resolve, reject } of this.#take(run.runId))
      journal.stored().then(() => resolve(run), reject);
  }

  /** Its Session has left memory with the Run unfinished. */
  onDropped(runId: string, error: TroupeError): void {
    for (const { reject } of this.#take(runId)) reject(error);
  }

  #isActive(runId: string): boolean {
    return this.sessions.loaded.some(({ run }) => run?.runId === runId);
  }

  #take(runId: string): Iterable<Waiter> {
    const waiters = this.#waiters.get(runId) ?? [];
    this.#waiters.delete(runId);
    return waiters;
  }
}
