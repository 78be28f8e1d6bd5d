import type { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { busySessionIds } from '../store/queries.ts';
import { eraseHidden, hiddenSessionIds } from '../store/whole-sessions.ts';
import type { Locks } from './locks.ts';
import type { Services } from './services.ts';
import type { SessionActor } from './session.ts';
import type { SessionCache } from './session-cache.ts';

interface UsableSessions {
  readonly services: Services;
  use(id: string, intent: (session: SessionActor) => Promise<void>): Promise<void>;
}

/** Loads the Sessions that a lost Host or a failure left unfinished, so that their actors settle that work. */
export class SessionRecovery {
  /** Those that wait to be loaded again. */
  readonly #due = new Set<string>();
  /** The failure of the store that dropped a Session, until it is recovered. */
  readonly #losses = new Map<string, string>();

  constructor(
    private readonly sessions: UsableSessions,
    private readonly cache: SessionCache,
    private readonly locks: Locks,
  ) {}

  /** Settles what the last Host left unfinished. It reads no other Session. */
  async recoverAll(): Promise<void> {
    const { store } = this.sessions.services;
    await Promise.all((await busySessionIds(store.read)).map((id) => this.#reload(id)));
    for (const id of await hiddenSessionIds(store.read)) {
      this.locks
        .hold(id, () => store.reserve.lend(() => eraseHidden(store, id)))
        .catch((error) => this.#report(error, id, 'Could not erase a Session'));
    }
  }

  /** For a Session that was dropped because of `error`. */
  reloadSoon({ id, run }: SessionActor, error: TroupeError): void {
    // A Run that a fault of ours cut short would otherwise just read as stopped.
    const cause = error.code === 'internal' && run ? { text: error.message, runId: run.runId } : undefined;
    if (error.code === 'store_failed' && !this.#losses.has(id)) this.#losses.set(id, error.message);
    // Each client's try that fails comes here too.
    if (this.#due.has(id) && !cause) return;
    this.#due.add(id);
    setTimeout(() => {
      this.#due.delete(id);
      void this.#reload(id, cause);
    }, limits.reloadMs).unref();
  }

  lossOf(id: string): string | undefined {
    return this.#losses.get(id);
  }

  /** A failure is logged, and leaves every other Session alone. */
  async #reload(id: string, cause?: { text: string; runId: string }): Promise<void> {
    try {
      // With the reserve, so that on a full disk the turn can end, and say why.
      await this.sessions.services.store.reserve.lend(() =>
        this.sessions.use(id, async ({ transcript }) => {
          if (cause) transcript.append({ type: 'error', ...cause });
        }),
      );
      this.#losses.delete(id);
      // An agent whose own load failed with its Session's has nobody else to try again.
      const { root, agents } = await this.cache.open(id);
      if (root.id === id) await Promise.all(agents.active.map(({ sessionId }) => this.#reload(sessionId)));
    } catch (error) {
      if (!this.#due.has(id)) this.#losses.delete(id);
      this.#report(error, id, 'Could not load a Session');
    }
  }

  #report(err: unknown, sessionId: string, message: string): void {
    if (!this.cache.isClosed) this.sessions.services.log.error({ err, sessionId }, message);
  }
}
