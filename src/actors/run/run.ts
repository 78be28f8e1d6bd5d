import type { Actor, SnapshotFrom } from 'xstate';
import { labelOf, type ToolEntry } from '../../contract/entry.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import { extended } from '../../contract/json.ts';
import type { Run, RunContext } from '../../contract/run.ts';
import { type NextWork, sendIfActive } from '../../machines/effects.ts';
import { type RunMachineEvent, runMachine } from '../../machines/run.ts';
import { unstored } from '../../machines/run-errors.ts';
import type { CutReply, Repeat } from '../../machines/run-events.ts';
import type { UnfinishedRun } from '../../store/queries.ts';
import type { RunRow } from '../../store/rows.ts';
import type { Allowance } from '../../tools/tool.ts';
import { type Authority, presenceOf } from '../authority.ts';
import { withoutPauses } from '../clock.ts';
import { keepStoredDrafts } from '../drafts.ts';
import { type ActorStart, Driver, topState } from '../driver.ts';
import { announce } from '../hooks.ts';
import type { SessionParts } from '../session-parts.ts';
import { stopHooks } from '../shell-hooks/around-turns.ts';
import { ToolCalls } from '../tool-call/tool-calls.ts';
import { withWallTimers } from '../wall-clock.ts';
import { checkCall } from './checks.ts';
import { needsContext } from './context-room.ts';
import type { HandOver } from './hand-over.ts';
import { loopAnswerToEvent, loopPrompt } from './loops.ts';
import * as notices from './notices.ts';
import { keepServersAnswer } from './offered-servers.ts';
import { Requests } from './requests.ts';
import { fallbacksOf, type Route, type RunChoice, routeOf } from './route.ts';
import type { RunParts } from './run-parts.ts';
import { stepFault } from './step-fault.ts';
import { Steps } from './steps.ts';
import { Toolset } from './toolset.ts';
import { keepTrustAnswer } from './trust.ts';
import type { WorkflowRunner } from './workflow-runner.ts';

/** What a new Run is for. */
export type Task =
  // `text` is the start of its first Input, unless it `continues` another Run.
  | { kind: 'inputs'; text: string; continues?: string; until?: string[] }
  | { kind: 'tool'; name: string; input: unknown }
  | { kind: 'compaction'; instructions?: string }
  | { kind: 'workflow'; text: string; createRunner: CreateRunner };

/** Gives a Run its workflow. */
export type CreateRunner = (run: RunActor) => WorkflowRunner;

export type Recovered = UnfinishedRun & { createRunner?: CreateRunner };

const driver = new Driver<RunActor>();

/** `runMachine`, given its effects. */
export class RunActor implements RunParts {
  static readonly #machine = runMachine.provide({
    actors: {
      prepare: driver.work((run, signal) => run.#attempt(run.#steps.prepare(run.#context, signal), signal)),
      request: driver.work((run, signal, request: NextWork) => run.#attempt(request(signal), signal)),
      compact: driver.work((run, signal) => {
        const instructions = 'instructions' in run.#from ? run.#from.instructions : undefined;
        return run.#attempt(run.#steps.compact(run.#context, signal, instructions), signal);
      }),
      askHooks: driver.work((run, signal) =>
        run.#attempt(run.#steps.askStopHooks(run.#context, signal), signal),
      ),
      awaitWork: driver.work(async (run) => {
        await Promise.allSettled(run.#work);
        return { type: 'work.ended' };
      }),
    },
    actions: {
      startTools: driver.act((run, ids: string[]) => run.calls.start(ids)),
      startWorkflow: driver.act((run) => run.workflow?.start()),
      ask: driver.act((run, prompt: Prompt) => run.session.interactions.open(prompt, { runId: run.runId })),
      abandonInteractions: driver.act((run) => run.session.interactions.abandon()),
      skipTools: driver.act((run) => run.calls.skipForSteer()),
      stopTools: driver.act((run) => run.#stopWork()),
      noteFallback: driver.act((run, cause: string) => run.#noteFallback(cause)),
      askToGoOn: driver.act((run, cut: CutReply) => run.#note(notices.goOnAfter(cut))),
      askAgain: driver.act((run) => run.#note(notices.askAgain)),
      noteSilence: driver.act((run) => run.#note(notices.endedSilently)),
      startCheck: driver.act((run) => run.#startCheck()),
      askToMend: driver.act((run) => run.#note(notices.mendAfter(run.#context.failedChecks ?? 0))),
      passOnObjection: driver.act((run, objection: string) => run.#note(notices.sentBackBy(objection))),
      askForOutput: driver.act((run, fault: string | undefined) =>
        run.#note(notices.replyAgain(fault, run.authority.terms?.outputSchema)),
      ),
      warnOfLoop: driver.act(
        (run, repeat: Repeat | undefined) => repeat && run.#note(notices.warnOf(repeat)),
      ),
      askAboutLoop: driver.act((run) => run.#askAboutLoop()),
      passOnAdvice: driver.act((run, advice: string | undefined) => run.#note(notices.afterLoop(advice))),
      keepDrafts: driver.act((run) => run.#steps.settleDrafts('keep')),
      discardDrafts: driver.act((run) => run.#steps.settleDrafts('discard')),
    },
  });

  readonly requests: Requests;
  readonly calls: ToolCalls;
  readonly toolset = new Toolset(this);
  readonly parentRunIds: string[];
  readonly grants: Allowance[];
  readonly choice: RunChoice = {};
  readonly workflow: WorkflowRunner | undefined;
  readonly #steps: Steps;
  readonly #actor: Actor<typeof runMachine>;
  readonly #work = new Set<Promise<unknown>>();
  readonly #from: Task | UnfinishedRun;
  readonly #row: Omit<RunRow, 'run'>;

  constructor(
    readonly session: SessionParts,
    readonly runId: string,
    public authority: Authority,
    from: Task | Recovered,
    handOver: HandOver,
    private readonly onEnded: (run: Run) => void,
  ) {
    const stored = 'row' in from ? from : undefined;
    this.#from = from;
    this.grants = [...(authority.grants ?? [])];
    this.parentRunIds =
      (stored ? session.agents.find(session.actorPath)?.turn : authority)?.parentRunIds ?? [];
    this.#row = stored?.row ?? {
      bound: authority.bound !== undefined,
      hasLeasedKey: authority.bound && authority.bound.credential !== undefined,
      ...presenceOf(authority),
      terms: authority.terms,
      parentRunIds: authority.parentRunIds,
      afterSeq: session.journal.nextSeq(),
      getsReceipt: true,
    };
    session.receipts.open(runId);
    this.requests = new Requests(session, runId, stored?.requests);
    this.calls = new ToolCalls(this, (...end) => this.#onCallEnded(...end));
    this.#steps = new Steps(this, this.calls, handOver);
    this.workflow = 'createRunner' in from ? from.createRunner?.(this) : undefined;
    this.#actor = driver.create(this, RunActor.#machine, {
      supervisor: session,
      // A long wait before a retry goes by the wall, and the short one for a Stop does not.
      clock: withWallTimers(withoutPauses(session.clock)),
      actorId: runId,
      label: 'row' in from ? undefined : describe(from),
      origin: 'row' in from ? restored(from.row.run) : this.#begin(from),
      onChange: (snapshot) => this.#stage(snapshot),
    });
  }

  get kind(): RunContext['kind'] {
    return this.#context.kind;
  }

  /** Whether a request or tool has yet to return, which it may do long after the Run has ended. */
  get isAtWork(): boolean {
    return this.#work.size > 0;
  }

  /** Whether any of its work has yet to return, or was cut off where no one can verify its end. */
  get hasLooseEnds(): boolean {
    return this.isAtWork || this.calls.anyCutOff;
  }

  /** Nothing is in flight, and a person's answer would let it go on: so it can outlive its Host. */
  get isOnlyWaiting(): boolean {
    const isAsking = this.workflow?.isOnlyWaiting ?? this.session.interactions.size > 0;
    return !this.#row.bound && isAsking && !this.#isInFlight;
  }

  get #isInFlight(): boolean {
    return this.requests.anyInFlight || this.calls.anyExecuting;
  }

  get #context(): RunContext {
    return this.#actor.getSnapshot().context;
  }

  /** For one that is recovered, `loss` is how the store failed, where it was not the Host that was lost. */
  start(loss?: string): void {
    if ('continues' in this.#from) this.#note(notices.continued);
    if (!('row' in this.#from) && this.kind === 'inputs')
      for (const notice of notices.ofTerms(this.authority.terms)) this.#note(notice);
    this.#actor.start();
    if (!('row' in this.#from)) return;
    keepStoredDrafts(this.session, this.#from.drafts);
    for (const call of this.#from.calls) this.calls.restore(call);
    const left = this.workflow?.recover() ?? { inFlight: this.#isInFlight, waiting: this.isOnlyWaiting };
    const error = loss === undefined ? undefined : unstored(loss, left.inFlight);
    // With nothing in flight it would read as stopped by a person.
    if (error && !left.inFlight && !left.waiting) this.send({ type: 'step.failed', error });
    this.send({ type: 'owner.lost', ...left, error });
  }

  send(event: RunMachineEvent): void {
    sendIfActive(this.#actor, event);
  }

  /** One of its Interactions was answered, declined or has expired. */
  answer(interaction: Interaction): void {
    if (interaction.toolCallId) this.calls.answer(interaction);
    else if (this.workflow) this.workflow.answer(interaction);
    else if (interaction.kind === 'question') this.send(loopAnswerToEvent(interaction, this.#context.repeat));
    else if (interaction.options.subject === 'trust') {
      keepTrustAnswer(this.session, interaction);
      this.send({ type: 'trust.settled' });
    } else if (interaction.options.subject === 'mcp_servers') {
      keepServersAnswer(this, interaction);
      this.send({ type: 'trust.settled' });
    }
  }

  /** The text so far of an item that is streaming. */
  draftText(id: string): string | undefined {
    return this.#steps.draftText(id);
  }

  route(): Route {
    return routeOf(this, this.#context.route);
  }

  /** The providers that its next requests may go to. */
  providerNames(): string[] {
    const { settings } = this.session;
    const fallbacks = fallbacksOf(this).map(({ provider }) => provider);
    return [settings.current().provider ?? [], fallbacks].flat();
  }

  track<Result>(work: Promise<Result>): Promise<Result> {
    const done = (): boolean => this.#work.delete(work);
    this.#work.add(work);
    work.then(done, done);
    return work;
  }

  /** Aborts its work and stores nothing: the Session is being dropped. */
  close(): void {
    this.#actor.stop();
    this.workflow?.close();
    this.#steps.settleDrafts('discard');
    this.calls.close();
    this.toolset.close();
  }

  #onCallEnded(entry: ToolEntry, confirmed: boolean, isLast: boolean): void {
    const { id, text, tool } = entry;
    const { maxIterations } = this.session.settings.current();
    if (tool.check) {
      const { result = { text: '' } } = this.#context;
      const facts = { confirmed, result, maxIterations, hasStopHooks: stopHooks(this).length > 0 };
      this.send({ type: 'check.ended', ...this.#steps.checks.end(entry), ...facts });
      return;
    }
    const repeat = this.#steps.repeatAfter(entry, isLast, this.#context);
    const facts = { maxIterations, repeat, unattended: this.authority.unattended };
    this.send({ type: 'tool.ended', id, confirmed, result: { text, entryId: id }, ...facts });
  }

  #startCheck(): void {
    const [command = ''] = this.#context.checks ?? [];
    this.#steps.loops.forget();
    this.calls.start([this.calls.add(checkCall(command))]);
  }

  #askAboutLoop(): void {
    this.#steps.loops.forget();
    this.session.interactions.open(loopPrompt(this.#context.repeat as Repeat), { runId: this.runId });
  }

  /** Also stops the Run's agents and waits for them, since its own end is not confirmed before theirs. */
  #stopWork(): void {
    this.toolset.close();
    this.calls.stop();
    this.workflow?.send({ type: 'stop.requested' });
    for (const ending of this.session.stopAgentsOf(this.runId)) {
      const seen = ending.then(
        ({ phase }) => phase !== 'unknown',
        () => false,
      );
      void this.track(seen.then((confirmed) => this.send({ type: 'agent.ended', confirmed })));
    }
  }

  #begin(task: Task): ActorStart<typeof runMachine> {
    const { runId, session, authority } = this;
    const pendingTools = task.kind === 'tool' ? [[this.calls.add(task)]] : [];
    const startedAt = session.clock.now();
    return {
      input: {
        runId,
        sessionId: session.id,
        kind: task.kind,
        owner: authority.owner,
        startedAt,
        pendingTools,
        ...(authority.terms?.outputSchema && { hasOutputSchema: true }),
        ...('continues' in task && { continues: task.continues }),
        ...('until' in task && task.until?.length ? { until: task.until } : {}),
      },
    };
  }

  async #attempt<Event>(
    step: Promise<Event>,
    signal: AbortSignal,
  ): Promise<Event | RunMachineEvent | undefined> {
    try {
      return await this.track(step);
    } catch (error) {
      return signal.aborted ? undefined : { type: 'step.failed', error: stepFault(this, error) };
    }
  }

  #noteFallback(cause: string): void {
    const next = this.#context.route > 0 ? 'the next fallback provider' : 'the chosen provider again';
    this.#note({ text: `${cause} Trying ${next}.` });
  }

  #note(notice: notices.Notice): void {
    this.session.transcript.append({ type: 'notice', ...notice, runId: this.runId });
  }

  #stage({ context, value, status }: SnapshotFrom<typeof runMachine>): void {
    const { journal, feed, transcript, clock, root, agents, actorPath } = this.session;
    if (!needsContext(value)) this.session.services.contexts.giveBack(transcript);
    const run: Run = extended(context, { phase: topState(value), state: value, since: clock.now() });
    if (status === 'done') {
      this.requests.giveUp();
      this.calls.giveUp();
      this.session.interactions.abandon();
      const receipt = this.session.receipts.close(run.runId);
      if (this.#row.getsReceipt) run.receipt = receipt;
      if (run.error) transcript.append({ type: 'error', text: run.error.message, runId: run.runId });
      if (journal.row.head) run.headAtEnd = journal.row.head.id;
    }
    journal.put('runs', extended(this.#row, { run }));
    const { result: _, ...summary } = run;
    feed.record({ type: 'run_changed', run: summary });
    if (root !== this.session) agents.noteRun(actorPath, run, this.parentRunIds);
    this.workflow?.noteRun(run);
    if (status !== 'done') return;
    const { kind, phase, result, error } = run;
    announce(this.session, run.runId, 'run:ended', { kind, phase, result, error });
    this.onEnded(run);
  }
}

function describe(task: Task): string {
  if (task.kind === 'compaction') return 'Compact the context';
  return task.kind === 'tool' ? labelOf(task) : task.text;
}

function restored({ phase: _, since: __, state, ...context }: Run): ActorStart<typeof runMachine> {
  return { value: state, context };
}
