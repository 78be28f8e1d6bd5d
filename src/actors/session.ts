import { randomUUID } from 'node:crypto';
import { type Actor, type SnapshotFrom, waitFor } from 'xstate';
import { isAgentAtWork, rootPath } from '../contract/agent.ts';
import { TroupeError } from '../contract/errors.ts';
import type { Interaction } from '../contract/interaction.ts';
import { extended } from '../contract/json.ts';
import type { Transition } from '../contract/methods/inspection.ts';
import type { Run, RunError } from '../contract/run.ts';
import type { Session } from '../contract/session.ts';
import type { SessionProject } from '../contract/worktree.ts';
import { sendIfActive } from '../machines/effects.ts';
import { type SessionMachineEvent, sessionMachine } from '../machines/session.ts';
import type { StoredSession } from '../store/queries.ts';
import type { SessionRow } from '../store/rows.ts';
import { ownFaultOf } from '../system/own-fault.ts';
import { AgentTree } from './agents/tree.ts';
import { type Authority, restoredFrom } from './authority.ts';
import type { Clock } from './clock.ts';
import { Driver } from './driver.ts';
import { type CloseReason, Feed } from './feed.ts';
import { Interactions } from './interactions.ts';
import { Journal } from './journal.ts';
import type { ListChanges } from './list-changes.ts';
import { Merges } from './merges.ts';
import { Queue, untilOf } from './queue.ts';
import { Receipts } from './receipts.ts';
import { Restores } from './restores.ts';
import type { HandOver } from './run/hand-over.ts';
import { type Recovered, RunActor, type Task } from './run/run.ts';
import type { Services } from './services.ts';
import type { SessionParts } from './session-parts.ts';
import { SessionSettings } from './settings.ts';
import { notify } from './shell-hooks/around-turns.ts';
import { Transcript } from './transcript.ts';
import { viewAtLoad } from './view-at-load.ts';

/** Whoever keeps the Sessions that are loaded. */
export interface SessionRegistry {
  readonly services: Services;
  readonly listChanges: ListChanges;
  readonly handOver: HandOver;
  readonly loaded: SessionActor[];
  /** Called as a Run ends, which may be before that end is stored. */
  onRunEnded(actor: RunActor, run: Run): void;
  find(id: string): SessionActor | undefined;
  open(id: string): Promise<SessionActor>;
  adopt(root: SessionActor, row: SessionRow): SessionActor;
  readRun(runId: string): Promise<Run>;
  awaitRun(runId: string, signal?: AbortSignal): Promise<Run>;
  /** The Session has closed itself, since what it holds in memory no longer matches the store. */
  onLost(session: SessionActor, error: TroupeError): void;
  /** How the store failed, if that is why this Host is loading the Session again. */
  lossOf(id: string): string | undefined;
}

const driver = new Driver<SessionActor>();

/** `sessionMachine`, given its effects, and the parts that it shares with its Run. */
export class SessionActor implements SessionParts {
  static readonly #machine = sessionMachine.provide({
    actors: {
      restore: driver.work((it) => it.restores.carryOut()),
      merge: driver.work((it, signal) => it.merges.carryOut(signal)),
    },
    actions: {
      offerQueue: driver.act((it) => it.#offerQueue()),
      parkQueue: driver.act((it) => it.queue.tell({ type: 'queue.parked' })),
      dropSteers: driver.act((it) => it.queue.tell({ type: 'input.dropped' })),
      dropInput: driver.act((it, { inputId }: { inputId: string }) =>
        it.queue.get(inputId)?.actor.send({ type: 'input.dropped' }),
      ),
      startRun: driver.act((it, runId: string) => it.#startRun(runId)),
      steerRun: driver.act((it) => it.#run?.send({ type: 'steer.queued' })),
      stopRun: driver.act((it, { error }: { error?: RunError }) =>
        it.#run?.send({ type: 'stop.requested', error }),
      ),
      forgetContext: driver.act((it) => it.transcript.forget()),
      noteCutMerge: driver.act((it) => it.merges.noteCutShort()),
    },
  });

  readonly id: string;
  readonly root: SessionActor;
  readonly actorPath: string;
  readonly agents: AgentTree;
  readonly receipts: Receipts;
  readonly clock: Clock;
  readonly journal: Journal;
  readonly feed: Feed;
  readonly transcript: Transcript;
  readonly settings: SessionSettings;
  readonly queue: Queue;
  readonly interactions: Interactions;
  readonly restores = new Restores(this);
  readonly merges = new Merges(this);
  readonly #actor: Actor<typeof sessionMachine>;
  /** Tasks on offer, by the id of the Run that would do them. */
  readonly #tasks = new Map<string, { task: Task; authority: Authority }>();
  readonly #keptFor = new Set<AbortController>();
  #run: RunActor | undefined;

  constructor(
    stored: StoredSession,
    readonly project: SessionProject,
    readonly services: Services,
    private readonly registry: SessionRegistry,
    /** Given only for an agent's child Session: the top-level Session that the agent belongs to. */
    root?: SessionActor,
  ) {
    const { row } = stored;
    const { id, state, runId, agentOf } = row.session;
    this.id = id;
    this.root = root ?? this;
    this.actorPath = agentOf?.actorPath ?? rootPath;
    this.clock = services.clock;
    this.journal = new Journal(
      row,
      services.store,
      {
        committed: () => this.feed.release(),
        failed: (error) => this.#lose(error),
      },
      root?.journal,
    );
    const source = this.root.journal.row;
    this.feed = new Feed(viewAtLoad(stored, source, services), this.journal, this.clock);
    this.agents =
      root?.agents ?? new AgentTree(stored.agents, this.journal, this.feed, () => this.#onAgent());
    this.receipts = root?.receipts ?? new Receipts(this.journal, services.checkpoints, stored.activeWork);
    this.transcript = new Transcript(this.journal, this.feed, services);
    this.settings = new SessionSettings(this.journal, this.feed, services, source, () =>
      this.agents.lineage(this.actorPath),
    );
    this.queue = new Queue(this, stored.inputIds);
    this.interactions = new Interactions(this, root ? [this.feed, root.feed] : [this.feed], services, (it) =>
      this.#onInteraction(it),
    );
    this.#actor = driver.create(this, SessionActor.#machine, {
      supervisor: this,
      actorId: id,
      origin: { value: state, context: { sessionId: id, runId } },
      onChange: (snapshot) => this.#stage(snapshot),
    });
    this.#actor.start();
    for (const input of stored.queue) this.queue.add(input);
    if (stored.unfinished) this.#recover(stored.unfinished, stored.interactions);
    else if (this.isRestoring || this.isMerging) this.send({ type: 'owner.lost' });
  }

  get info(): Session {
    return this.journal.row.session;
  }

  get isRestoring(): boolean {
    return this.#actor.getSnapshot().matches('restoring');
  }

  get isMerging(): boolean {
    return this.#actor.getSnapshot().matches('merging');
  }

  /** The active Run. */
  get run(): RunActor | undefined {
    return this.#run;
  }

  get isKept(): boolean {
    return this.#keptFor.size > 0;
  }

  /** Keeps it loaded for work that is no Run and holds no lock. The signal aborts if it is closed all the same. */
  async keptFor<Value>(work: (closed: AbortSignal) => Promise<Value>): Promise<Value> {
    const closing = new AbortController();
    this.#keptFor.add(closing);
    try {
      return await work(closing.signal);
    } finally {
      await this.journal.stored().finally(() => this.#keptFor.delete(closing));
    }
  }

  /** Resolves once it has left `restoring`, and that is stored. */
  async restored(): Promise<void> {
    this.journal.requireOpen();
    // If it is closed first, the journal says why.
    await waitFor(this.#actor, (it) => !it.matches('restoring')).catch(() => {});
    await this.journal.stored();
  }

  /** Throws a `conflict` unless the machine would take the event now. */
  admit(event: SessionMachineEvent, what: string): void {
    if (this.#actor.getSnapshot().can(event)) return;
    if (this.isRestoring)
      throw new TroupeError(
        'conflict',
        `Can't ${what} while the Session's files or history are being restored. Try again.`,
      );
    if (this.isMerging)
      throw new TroupeError('conflict', `Can't ${what} while the worktree is being merged. Try again.`);
    const { runId } = this.info;
    throw new TroupeError('conflict', `Can't ${what} during a turn. Wait for it, or stop it.`, { runId });
  }

  send(event: SessionMachineEvent): void {
    sendIfActive(this.#actor, event);
  }

  /** Starts a Run that no Input asks for, and gives its id. */
  startTask(task: Task, authority: Authority, what: string): string {
    const event = { type: 'task.offered', runId: randomUUID() } as const;
    this.admit(event, what);
    this.#tasks.set(event.runId, { task, authority });
    this.send(event);
    return event.runId;
  }

  /** A Run whose lease has ended fails, and Inputs whose lease has ended park. Nothing borrows another key. */
  checkLeases(): void {
    const hasEnded = ({ authority }: { authority: Authority }): boolean =>
      authority.bound?.isLive() === false;
    this.queue.tell({ type: 'queue.parked' }, hasEnded);
    // A stopping Run needs no lease, and stopping it again would park the Inputs sent since the first stop.
    if (!this.#run || !hasEnded(this.#run) || this.#actor.getSnapshot().matches({ busy: 'stopping' })) return;
    const message =
      'The lease that this turn was bound to has ended: it was revoked, expired or disconnected.';
    this.send({ type: 'stop.requested', park: true, error: { kind: 'credential_unavailable', message } });
  }

  stopAgentsOf(runId: string): Promise<Run>[] {
    return this.agents.active.flatMap(({ sessionId, turn }) => {
      if (!turn?.parentRunIds.includes(runId)) return [];
      const ended = this.registry.awaitRun(turn.runId);
      this.registry.find(sessionId)?.send({ type: 'stop.requested', park: true });
      return [ended];
    });
  }

  update(change: Partial<Session>): Session {
    const session = { ...this.info, ...change, updatedAt: this.clock.now() };
    this.journal.row.session = session;
    this.feed.record({ type: 'session_changed', session });
    this.registry.listChanges.note();
    return session;
  }

  note(transition: Transition): void {
    this.journal.put('transitions', { seq: this.journal.nextSeq(), transition });
  }

  onThrow(error: unknown): void {
    this.services.log.error({ err: error, sessionId: this.id }, 'An actor threw');
    this.#lose(
      new TroupeError(
        'internal',
        ownFaultOf(error)?.message ?? 'The Session failed unexpectedly. `troupe daemon logs` has the cause.',
      ),
    );
  }

  /** Stops every actor and stores nothing more. Whoever waits for a commit gets `error`. */
  close(error: TroupeError, reason: CloseReason = 'reloading'): void {
    this.journal.close(error);
    this.#run?.close();
    this.services.contexts.forget(this.transcript);
    for (const work of this.#keptFor) work.abort(error);
    if (this.root === this) this.receipts.release();
    this.interactions.close();
    this.restores.close(error);
    this.merges.close(error);
    this.#actor.stop();
    this.feed.close(reason);
  }

  #lose(error: TroupeError): void {
    if (this.journal.isClosed) return;
    this.close(error);
    this.registry.onLost(this, error);
  }

  /** Nothing is replayed: each actor hears that its owner was lost, and its machine says what that means. */
  #recover(unfinished: Recovered, interactions: Interaction[]): void {
    const { runId, owner } = unfinished.row.run;
    this.send({ type: 'owner.lost' });
    for (const it of interactions) if (it.runId === runId) this.interactions.restore(it);
    this.#createRun(runId, restoredFrom(owner, unfinished.row), unfinished).start(
      this.registry.lossOf(this.id),
    );
  }

  #offerQueue(): void {
    if (this.queue.waiting().length > 0) this.send({ type: 'queue.ready', runId: randomUUID() });
  }

  #startRun(runId: string): void {
    const offered = this.#tasks.get(runId);
    this.#tasks.clear();
    const inputs = offered ? [] : this.queue.nextRun();
    const authority = offered?.authority ?? (inputs[0]?.authority as Authority);
    const task = offered?.task ?? {
      kind: 'inputs',
      text: inputs[0]?.row.input.text ?? '',
      until: untilOf(inputs),
    };
    const grants = [...(authority.grants ?? []), ...this.queue.deliver(inputs, runId)];
    // If any Input's sender can't wait for a usage limit to reset, the Run must not, or that sender hangs.
    const waitForReset = inputs.some((it) => it.authority.waitForReset === false)
      ? false
      : authority.waitForReset;
    this.#createRun(runId, extended(authority, { grants, waitForReset }), task).start();
  }

  #createRun(runId: string, authority: Authority, from: Task | Recovered): RunActor {
    const actor: RunActor = new RunActor(this, runId, authority, from, this.registry.handOver, (run) => {
      this.#run = undefined;
      this.send({ type: 'run.ended', phase: run.phase });
      this.registry.onRunEnded(actor, run);
    });
    this.#run = actor;
    return actor;
  }

  #onInteraction(interaction: Interaction): void {
    const { state } = interaction;
    // A second prompt changes no status, but is in the inbox.
    this.registry.listChanges.note();
    if (state === 'pending') this.send({ type: 'interaction.opened' });
    else if (this.interactions.size === 0) this.send({ type: 'interactions.closed' });
    if (state === 'pending' && this.#run) notify(this.#run, interaction);
    if (state !== 'pending' && state !== 'abandoned') this.#run?.answer(interaction);
  }

  #onAgent(): void {
    const standing = this.#standingOf(this.#actor.getSnapshot());
    if (standing.status !== this.info.status || standing.isPaused !== this.info.isPaused)
      this.update(standing);
  }

  #stage(snapshot: SnapshotFrom<typeof sessionMachine>): void {
    const { status, isPaused } = this.#standingOf(snapshot);
    this.update({ state: snapshot.value, status, isPaused, runId: snapshot.context.runId });
    if (this.root !== this) this.agents.change(this.actorPath, { status });
  }

  #standingOf(snapshot: SnapshotFrom<typeof sessionMachine>): Pick<Session, 'status' | 'isPaused'> {
    const agents = this.root === this ? this.agents.active : [];
    const isWaiting = snapshot.hasTag('waiting') || agents.some(({ status }) => status === 'waiting');
    const isBusy = snapshot.hasTag('busy');
    const status = isWaiting ? 'waiting' : isBusy || agents.length > 0 ? 'working' : 'idle';
    return {
      status,
      isPaused: (status === 'working' && !isBusy && !agents.some(isAgentAtWork)) || undefined,
    };
  }
}
