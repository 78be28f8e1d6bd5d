import type { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Run } from '../contract/run.ts';
import type { SessionRow } from '../store/rows.ts';
import { tellWorkflows } from './agents/turns.ts';
import { jobsIn, runningOf } from './jobs.ts';
import { ListChanges } from './list-changes.ts';
import type { Locks } from './locks.ts';
import type { HandOver } from './run/hand-over.ts';
import type { RunActor } from './run/run.ts';
import { RunWaiters } from './run-waiters.ts';
import type { Services } from './services.ts';
import type { SessionActor, SessionRegistry } from './session.ts';
import { SessionCache } from './session-cache.ts';
import { deleteSession } from './session-deletion.ts';
import { SessionRecovery } from './session-recovery.ts';
import { Unseen } from './unseen.ts';

/** The way in to the live Sessions and their Runs. It joins the cache, the locks and recovery. */
export class Sessions implements SessionRegistry {
  readonly services: Services;
  readonly cache: SessionCache;
  readonly recovery: SessionRecovery;
  readonly listChanges = new ListChanges();
  readonly unseen = new Unseen(() => this.listChanges.note());
  readonly #waiters: RunWaiters = new RunWaiters(this);
  readonly #lingeringRuns = new Set<RunActor>();

  /** The services are made here, since the agent tools among them act on these Sessions. */
  constructor(
    createServices: (sessions: SessionRegistry) => Services,
    private readonly locks: Locks,
    readonly handOver: HandOver,
  ) {
    this.services = createServices(this);
    this.cache = new SessionCache(this, locks, () => this.#forgetReturned());
    this.recovery = new SessionRecovery(this, this.cache, locks);
    this.services.processes.onJobs = (sessionId) => this.#announceJobs(sessionId);
  }

  get loaded(): SessionActor[] {
    return this.cache.loaded;
  }

  /** Runs that are over, or were dropped with their Session, while a request or tool of theirs goes on. */
  get lingeringRuns(): RunActor[] {
    this.#forgetReturned();
    return [...this.#lingeringRuns];
  }

  /** A Session that is loaded, as every busy one is. */
  find(id: string): SessionActor | undefined {
    return this.cache.find(id);
  }

  /** The live Session, without its lock. The caller must act on it at once, before any `await`. */
  open(id: string): Promise<SessionActor> {
    return this.cache.open(id);
  }

  /** Builds a new agent's child Session from `row`, which is not stored yet. */
  adopt(root: SessionActor, row: SessionRow): SessionActor {
    return this.cache.adopt(root, row);
  }

  /** Runs `intent` under the Session's lock. Its result or error waits until the staged rows are stored. */
  use<Result>(id: string, intent: (session: SessionActor) => Result | Promise<Result>): Promise<Result> {
    return this.locks.hold(id, async () => {
      if (!this.cache.loadOf(id)) this.cache.makeRoom(limits.leastSessionLength);
      const session = await this.open(id);
      // Whoever began a restore holds the lock until its end. One that a load has taken up again has no such caller.
      if (session.isRestoring) await session.restored();
      try {
        return await intent(session);
      } finally {
        await session.journal.stored();
      }
    });
  }

  /** As `use`, and also holds the lock of `otherId`. The ids are locked in order, to avoid a deadlock. */
  useWith<Result>(
    id: string,
    otherId: string,
    intent: (session: SessionActor) => Promise<Result>,
  ): Promise<Result> {
    if (id === otherId) return this.use(id, intent);
    if (otherId < id) return this.locks.hold(otherId, () => this.use(id, intent));
    return this.use(id, (session) => this.locks.hold(otherId, () => intent(session)));
  }

  delete(id: string, lastly?: (session: SessionActor) => Promise<void>): Promise<void> {
    return this.locks.hold(id, async () => deleteSession(await this.open(id), this.cache, lastly));
  }

  readRun(runId: string): Promise<Run> {
    return this.#waiters.read(runId);
  }

  awaitRun(runId: string, signal?: AbortSignal): Promise<Run> {
    return this.#waiters.wait(runId, signal);
  }

  onRunEnded(actor: RunActor, run: Run): void {
    const { session } = actor;
    if (actor.isAtWork) this.#lingeringRuns.add(actor);
    this.cache.loadOf(session.id)?.noteUse();
    this.unseen.noteEnd(session, run.runId);
    this.#waiters.onEnded(session, run);
    tellWorkflows(this, actor, run);
  }

  onLost(session: SessionActor, error: TroupeError): void {
    this.services.log.error(
      { sessionId: session.id, cause: error.message },
      'Dropped a Session, to load it again',
    );
    for (const agent of this.cache.agentsOf(session)) {
      agent.close(error);
      this.onLost(agent, error);
    }
    this.#drop(session, error);
    this.recovery.reloadSoon(session, error);
  }

  lossOf(id: string): string | undefined {
    return this.recovery.lossOf(id);
  }

  close(error: TroupeError): void {
    this.cache.close(error);
    for (const session of this.loaded) {
      session.close(error);
      this.#drop(session, error);
    }
  }

  /** A job may outlive the load of its Session, or of its agent, so whoever shows it is looked up now. */
  #announceJobs(sessionId: string): void {
    for (const { id, root, agents, feed } of this.loaded) {
      const own = root.id === id ? agents.all : [];
      if (id === sessionId || own.some((agent) => agent.sessionId === sessionId))
        feed.announce({ type: 'jobs_changed', jobs: runningOf(jobsIn(this.services.processes, id, own)) });
    }
  }

  #drop(session: SessionActor, error: TroupeError): void {
    this.cache.drop(session, error);
    if (session.run?.isAtWork) this.#lingeringRuns.add(session.run);
    if (session.run) this.#waiters.onDropped(session.run.runId, error);
  }

  #forgetReturned(): void {
    for (const run of this.#lingeringRuns) if (!run.isAtWork) this.#lingeringRuns.delete(run);
  }
}
