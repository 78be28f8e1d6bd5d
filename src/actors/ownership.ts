import type { OwnedWork } from '../machines/exit.ts';
import { sessionsWithInputsOf } from '../store/queries.ts';
import type { QueuedInput } from './queue.ts';
import type { RunActor } from './run/run.ts';
import type { Services } from './services.ts';
import type { SessionActor } from './session.ts';
import type { Sessions } from './sessions.ts';

/**
 * All that one client has set going. Whatever executes is a queued Input, a Run or a managed process,
 * and each of those names its owner; so a new kind of work that is built on them is ended here too.
 */
export class Ownership {
  /** Those that were told to stop, and are not yet known to have ended. A repeat looks at them again. */
  readonly #stopped = new Set<RunActor>();
  readonly #runIds = new Set<string>();
  readonly #operationIds = new Set<string>();
  readonly #withdrawnInputs: OwnedWork['withdrawnInputs'] = [];

  constructor(
    private readonly owner: string,
    private readonly sessions: Sessions,
    private readonly services: Services,
  ) {}

  /** Ends it all in parallel, and gives what could not be verified. Others' work goes on. */
  async end(onFound: (work: OwnedWork) => void): Promise<string[]> {
    const { sessions, services } = this;
    const report = (): void =>
      onFound({
        runIds: [...this.#runIds],
        operationIds: [...this.#operationIds],
        withdrawnInputs: [...this.#withdrawnInputs],
      });
    // At once, before any queued Input can start a Run.
    const touched = sessions.loaded.filter((session) => this.#cancelIn(session));
    const ending = this.#endProcesses();
    report();

    const elsewhere = await sessionsWithInputsOf(services.store.read, this.owner);
    await Promise.all([
      ...touched.map(({ journal }) => journal.stored()),
      ...elsewhere.map((id) => sessions.use(id, (session) => this.#cancelIn(session))),
    ]);
    const runIssues = await Promise.all([...this.#stopped].map((run) => this.#verify(run)));
    await ending;
    // Again, since a command may have been starting at that very moment.
    const processIssues = await this.#endProcesses();
    report();
    return [...runIssues.flat(), ...processIssues];
  }

  /** Whether there was anything to cancel. An Exit parks nothing. */
  #cancelIn(session: SessionActor): boolean {
    const { queue, run } = session;
    const isOwn = ({ row }: QueuedInput): boolean => row.owner === this.owner;
    const withdrawn = queue.tell({ type: 'input.withdrawn' }, isOwn);
    const dropped = queue.tell({ type: 'input.dropped' }, isOwn);
    for (const { row } of withdrawn)
      this.#withdrawnInputs.push({ sessionId: session.id, inputId: row.input.inputId });
    if (run?.authority.owner !== this.owner) return withdrawn.length + dropped.length > 0;
    this.#stopped.add(run);
    this.#runIds.add(run.runId);
    session.send({ type: 'stop.requested', park: false });
    return true;
  }

  async #verify(run: RunActor): Promise<string[]> {
    await this.sessions.awaitRun(run.runId);
    if (run.hasLooseEnds) return [`Run ${run.runId} has a request or tool that did not confirm its end.`];
    this.#stopped.delete(run);
    return [];
  }

  async #endProcesses(): Promise<string[]> {
    const { processes } = this.services;
    for (const { id, owner } of processes.list()) if (owner === this.owner) this.#operationIds.add(id);
    const ends = await processes.end(({ owner }) => owner === this.owner);
    return ends.flatMap(({ id, gone }) => (gone ? [] : [`The process ${id} was not seen to end.`]));
  }
}
