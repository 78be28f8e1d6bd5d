import { notFound, pastLimit, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Project } from '../contract/session.ts';
import { within } from '../contract/waits.ts';
import { inWorktree } from '../contract/worktree.ts';
import { readSession, type StoredSession } from '../store/queries.ts';
import type { SessionRow } from '../store/rows.ts';
import type { Supervisor } from './driver.ts';
import type { CloseReason } from './feed.ts';
import type { Locks } from './locks.ts';
import { SessionActor, type SessionRegistry } from './session.ts';
import { type ReadSession, SessionLoad } from './session-load.ts';
import { recall } from './workflow/launch.ts';

/** The Sessions in memory. It loads one when it is needed, and unloads the idle. */
export class SessionCache {
  /** Loaded Sessions are kept in the order that they were built, so an agent comes after its parent. */
  readonly #loads = new Map<string, SessionLoad>();
  readonly #supervisor: Supervisor;
  /** Settles when the last `whileUnloaded` has ended. */
  #unloadedWork: Promise<unknown> | undefined;
  #sweepTimer: unknown;
  #closedBy: TroupeError | undefined;

  constructor(
    private readonly registry: SessionRegistry,
    private readonly locks: Locks,
    private readonly onSwept: () => void,
  ) {
    const { clock, log } = registry.services;
    // A load is not logged with the Session's transitions, or reading a Session would write to it.
    this.#supervisor = { clock, note() {}, onThrow: (err) => log.error({ err }, "A Session's load threw") };
    this.#scheduleSweep();
  }

  get isClosed(): boolean {
    return this.#closedBy !== undefined;
  }

  get loaded(): SessionActor[] {
    return [...this.#loads.values()].map(({ session }) => session).filter((it) => it !== undefined);
  }

  loadOf(id: string): SessionLoad | undefined {
    return this.#loads.get(id);
  }

  find(id: string): SessionActor | undefined {
    return this.#loads.get(id)?.session;
  }

  /** Those of a Session's agents that are loaded. */
  agentsOf(session: SessionActor): SessionActor[] {
    if (session.root !== session) return [];
    return session.agents.all.flatMap(({ sessionId }) => this.find(sessionId) ?? []);
  }

  async open(id: string): Promise<SessionActor> {
    if (this.#closedBy) throw this.#closedBy;
    const load = this.#loads.get(id) ?? this.#add(id, (keep) => this.#read(id, keep));
    return (await load.whenLoaded()) ?? this.open(id);
  }

  adopt(root: SessionActor, row: SessionRow): SessionActor {
    // `root` may have been dropped while the caller waited, and would then never learn of this agent.
    root.journal.requireOpen();
    const stored = { row, items: [], queue: [], inputIds: [], runs: [], interactions: [], agents: [] };
    const session = this.#build(stored, root.project, root);
    if (!session.journal.isClosed) this.#add(session.id, session);
    return session;
  }

  /** Forgets a Session that has been closed. */
  drop({ id }: SessionActor, error: TroupeError): void {
    this.#loads.get(id)?.send({ type: 'session.dropped', error });
  }

  unload(session: SessionActor, error: TroupeError, reason?: CloseReason): void {
    this.drop(session, error);
    session.close(error, reason);
  }

  /** Unloads idle Sessions, the oldest first, until that much more fits. Throws if it still does not. */
  makeRoom(length: number): void {
    const { loaded } = this;
    let excess = loaded.reduce((total, it) => total + lengthOf(it), length) - limits.sessionsLength;
    for (const root of loaded) {
      if (excess <= 0) return;
      // Work in a Session may count on finding its agents loaded.
      if (root.root !== root || root.info.status !== 'idle' || this.locks.isHeld(root.id)) continue;
      for (const session of [...this.agentsOf(root), root]) {
        if (this.loadOf(session.id)?.state === 'recovering' || !this.#isIdle(session)) continue;
        excess -= lengthOf(session);
        this.unload(
          session,
          new TroupeError('overloaded', 'The Session was unloaded to make room. Try again.'),
        );
      }
    }
    if (excess <= 0) return;
    const message = `The Sessions that are at work or watched fill the Host's ${limits.sessionsLength / 2 ** 20} MiB for them (sessionsLength). Wait for some to end, close some, or withdraw queued messages.`;
    throw pastLimit('overloaded', 'sessionsLength', message);
  }

  /** Runs `task` with no Session of those Projects in memory, since each holds its Project. One call at a time. */
  async whileUnloaded<Result>(projectIds: string[], task: () => Promise<Result>): Promise<Result> {
    const chosen = (): SessionActor[] =>
      this.loaded.filter(({ info }) => projectIds.includes(info.projectId));
    // Not for ever, since an intent may be waiting for the lock that our caller holds.
    await within(limits.relocateWaitMs, Promise.all(chosen().map(({ id }) => this.locks.whenFree(id))));
    await this.registry.services.store.settled();
    for (const session of chosen()) requireAtRest(session, this.locks.isHeld(session.id));
    const moved = new TroupeError('conflict', "The Session's Project is being moved. Try again.");
    for (const session of chosen().reverse()) this.unload(session, moved);
    const work = task();
    this.#unloadedWork = work.catch(() => {});
    return work;
  }

  /** From now on it loads nothing, and whoever asks gets `error`. */
  close(error: TroupeError): void {
    this.#closedBy = error;
    this.registry.services.clock.clearTimeout(this.#sweepTimer);
  }

  #add(id: string, source: SessionActor | ReadSession): SessionLoad {
    const load = new SessionLoad(id, source, this.#supervisor, () => this.#loads.delete(id));
    this.#loads.set(id, load);
    return load;
  }

  async #read(id: string, keep: (session: SessionActor) => void): Promise<void> {
    const { store } = this.registry.services;
    const unloadedWork = this.#unloadedWork;
    await unloadedWork;
    // An earlier actor for this Session may have rows on their way to the disk.
    await store.settled();
    const stored = await readSession(store.read, id);
    if (!stored) throw notFound('Session', id);
    const { projectId, agentOf, worktree } = stored.row.session;
    const project = (await store.read.get('projects', projectId)) as Project;
    const root = agentOf && (await this.open(agentOf.sessionId));
    const { unfinished } = stored;
    if (unfinished?.row.run.kind === 'workflow')
      Object.assign(unfinished, { createRunner: await recall(this.registry, unfinished.row.run.runId) });
    if (this.#closedBy) throw this.#closedBy;
    if (root?.info.state === 'deleted') throw notFound('Session', id);
    if (root?.journal.isClosed || unloadedWork !== this.#unloadedWork) return;
    const session = this.#build(stored, root?.project ?? inWorktree(project, worktree), root);
    session.journal.requireOpen();
    const load = this.#loads.get(id);
    if (load && this.#loads.delete(id)) this.#loads.set(id, load);
    keep(session);
  }

  #build(stored: StoredSession, project: Project, root?: SessionActor): SessionActor {
    const shared = this.registry.services;
    const services = root?.services ?? { ...shared, environment: shared.environment.of(project) };
    const session = new SessionActor(stored, project, services, this.registry, root);
    if (!root) services.checkpoints.prepareSoon(session.project);
    return session;
  }

  #isIdle(session: SessionActor): boolean {
    const { id, run, feed, journal, services } = session;
    return (
      !run &&
      !session.isRestoring &&
      !session.isKept &&
      feed.subscribers.size === 0 &&
      !services.sandboxes.find(id)?.isInUse &&
      !this.locks.isHeld(id) &&
      journal.isStored &&
      this.agentsOf(session).length === 0
    );
  }

  #scheduleSweep(): void {
    const { clock, checkpoints } = this.registry.services;
    this.#sweepTimer = clock.setTimeout(() => {
      // The newest first, so that agents go before their Session.
      for (const session of this.loaded.reverse())
        this.#loads.get(session.id)?.send({ type: 'sweep.came', isIdle: this.#isIdle(session) });
      checkpoints.keepOnly(this.loaded.map(({ project }) => project));
      this.onSwept();
      this.#scheduleSweep();
    }, limits.idleUnloadMs);
  }
}

/** Its context is not counted here, but by `ContextBudget`. */
function lengthOf({ feed, queue }: SessionActor): number {
  return Math.max(limits.leastSessionLength, feed.length + queue.length);
}

/** Before a Session is unloaded for its Project to be moved. */
function requireAtRest({ root, run, isRestoring, journal }: SessionActor, isInUse: boolean): void {
  if (!run && !isRestoring && !isInUse && journal.isStored) return;
  throw new TroupeError(
    'conflict',
    `Can't move the Project while its Session ${JSON.stringify(root.info.title || root.id)} is busy. Wait for it, or stop it.`,
    { sessionId: root.id },
  );
}
