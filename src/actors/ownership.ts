import type { OwnedWork } from '../machines/exit.ts';
import { sessionsWithWorkOf } from '../store/queries.ts';
import type { ClientTasks } from './client-tasks.ts';
import type { QueuedInput } from './queue.ts';
import type { RunActor } from './run/run.ts';
import type { Services } from './services.ts';
import type { SessionActor } from './session.ts';
import type { Sessions } from './sessions.ts';

/**
 * All that one client has set going. Whatever executes is a queued Input, a Run, a managed process or
 * a client task, and each of those names its owner; so a new kind of work that is built on them is ended here too.
 */
export class Ownership {
  /** Those that were told to stop, and are not yet known to have ended. A repeat looks at them again. */
  readonly #stopped = new Set<RunActor>();
  readonly #runIds = new Set<string>();
  readonly #actorTurns = new Map<string, OwnedWork['actorTurns'][number]>();
  readonly #operationIds = new Set<string>();
  readonly #withdrawnInputs: OwnedWork['withdrawnInputs'] = [];

  constructor(
    private readonly owner: string,
    private readonly sessions: Sessions,
    private readonly services: Services,
    private readonly clientTasks: ClientTasks,
  ) {}

  /** Ends it all in parallel, and gives what could not be verified. Others' work goes on. */
  async end(onFound: (work: OwnedWork) => void): Promise<string[]> {
    const { sessions, services } = this;
    const report = (): void =>
      onFound({
        runIds: [...this.#runIds],
        actorTurns: [...this.#actorTurns.values()],
        operationIds: [...this.#operationIds],
        withdrawnInputs: [...this.#withdrawnInputs],
      });
    const stopping = new Set<string>();
    // At once, before any queued Input can start a Run.
    // Agents before their Session, whose Stop would end some of them unseen.
    const touched = sessions.loaded.reverse().filter((session) => this.#cancelIn(session, stopping));
    const ending = Promise.all([this.#endProcesses(), this.#endClientTasks()]);
    report();

    // A Session that is not loaded may have parked Inputs or, after a failed commit, a Run.
    const elsewhere = await sessionsWithWorkOf(services.store.read, this.owner);
    await Promise.all([
      ...touched.map(({ journal }) => journal.stored()),
      ...elsewhere.map((id) => sessions.use(id, (session) => this.#cancelIn(session, stopping))),
    ]);
    await Promise.all([...stopping].map((runId) => sessions.awaitRun(runId)));
    const [, taskIssues] = await ending;
    // Again, since a command may have been starting at that very moment.
    const processIssues = await this.#endProcesses();
    for (const run of sessions.lingeringRuns) if (run.authority.owner === this.owner) this.#watch(run);
    report();
    return [...this.#verifyRuns(), ...processIssues, ...taskIssues];
  }

  /** Whether there was anything to cancel. A Run that it stops joins `stopping`. An Exit parks nothing. */
  #cancelIn(session: SessionActor, stopping: Set<string>): boolean {
    const { queue, run } = session;
    const isOwn = ({ row }: QueuedInput): boolean => row.owner === this.owner;
    const withdrawn = queue.tell({ type: 'input.withdrawn' }, isOwn);
    const dropped = queue.tell({ type: 'input.dropped' }, isOwn);
    for (const { row } of withdrawn)
      this.#withdrawnInputs.push({ sessionId: session.id, inputId: row.input.inputId });
    if (run?.authority.owner !== this.owner) return withdrawn.length + dropped.length > 0;
    this.#watch(run);
    stopping.add(run.runId);
    session.send({ type: 'stop.requested', park: false });
    return true;
  }

  #watch(run: RunActor): void {
    this.#stopped.add(run);
    const { runId: turnId, session } = run;
    const { agentOf } = session.journal.row.session;
    this.#runIds.add(turnId);
    if (agentOf) this.#actorTurns.set(turnId, { ...agentOf, turnId });
  }

  #verifyRuns(): string[] {
    for (const run of this.#stopped) if (!run.hasLooseEnds) this.#stopped.delete(run);
    return [...this.#stopped].map(
      ({ runId }) => `The turn ${runId} has a request or tool that did not confirm its end.`,
    );
  }

  async #endClientTasks(): Promise<string[]> {
    const ends = this.clientTasks.of(this.owner).map(async (task) => {
      const id = task.processId?.();
      if (id) this.#operationIds.add(id);
      return (await task.end()) ? [] : `An extension module's process was not seen to end.`;
    });
    return [...new Set((await Promise.all(ends)).flat())];
  }

  async #endProcesses(): Promise<string[]> {
    const { processes } = this.services;
    const ends = await processes.end(({ id, owner }) => {
      // Noted here, since the list of commands leaves out services.
      if (owner === this.owner) this.#operationIds.add(id);
      return owner === this.owner;
    });
    return ends.flatMap(({ id, gone }) => (gone ? [] : [`The process ${id} was not seen to end.`]));
  }
}
