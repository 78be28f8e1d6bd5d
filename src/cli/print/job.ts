import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../../client/node.ts';
import { keepShown } from '../../client/shown.ts';
import type { StateValue } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { InputReceipt } from '../../contract/input.ts';
import type { Interaction, InteractionResponse } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import type { Presence } from '../../contract/methods/declare.ts';
import { hasEnded, type Run, resetAtOf } from '../../contract/run.ts';
import type { View } from '../../contract/view.ts';
import { exitCodeOf, exitCodes, Interrupted } from '../exit.ts';
import { keyboard } from '../terminal.ts';
import { insist, isPending, takeBack, waitsAs } from '../waiting.ts';
import { decline } from './decline.ts';
import type { InputExtras } from './input.ts';
import type { Printer, Report } from './printers.ts';
import { Transcript } from './transcript.ts';
import { Watch } from './watch.ts';

type Begun = Extract<Report, { type: 'started' | 'continued' }>;

/** One Input, followed from its submission to the end of its Run. */
export class Job {
  protected readonly watch = new Watch();
  protected readonly presence: Presence;
  private readonly inputId = randomUUID();
  private readonly asked = new Set<string>();
  private readonly toldResets = new Map<string, number>();
  private submitted?: Promise<InputReceipt>;

  constructor(
    protected readonly client: ProductClient,
    protected readonly sessionId: string,
    private readonly report: Printer,
    /** Whether the Host may wait for a usage limit to reset, which can take hours. */
    waitForReset = false,
    protected readonly extras: InputExtras = {},
  ) {
    this.presence = { waitForReset, unattended: !keyboard() };
  }

  async run(text: string): Promise<Run> {
    const { push, onStatus, onFault, lost } = this.watch;
    const loss = new Promise<never>((_, reject) => lost.addEventListener('abort', () => reject(lost.reason)));
    // Until this process ends, since it prints how the Run does.
    keepShown(this.client, this.sessionId);
    return Promise.race([
      loss,
      this.client.sessions.observe(this.sessionId, push, { onStatus, onFault }).then(() => this.follow(text)),
    ]);
  }

  /** Whether the Host turned the Input down, so that nothing of it is stored. */
  async wasRefused(): Promise<boolean> {
    const isRefusal = (error: unknown): boolean => exitCodeOf(error) === exitCodes.usage;
    return this.submitted?.then(() => false, isRefusal) ?? false;
  }

  /** Takes the Input back if it still waits, and else stops its Run. `run` then sees the end. */
  async stop(): Promise<void> {
    if (!this.submitted) throw new Interrupted();
    await takeBack(this.client, await this.submitted);
  }

  protected async follow(text: string): Promise<Run> {
    const { client, sessionId, inputId, watch, presence, extras } = this;
    const first = await watch.next();
    // `after_run` gives the Input a Run of its own, where the default would join another client's.
    const input = { sessionId, inputId, text, delivery: 'after_run', ...extras, ...presence } as const;
    this.submitted = insist(() => client.inputs.submit(input));
    const { runId, view: start } = await this.awaitTurn(await this.submitted, first);
    return this.followRun({ type: 'started', sessionId, inputId, runId }, first.head, start);
  }

  /** Reports a Run that began after the entry `head`, from the view `start` to its end. */
  protected async followRun(begun: Begun, head: View['head'], start: View): Promise<Run> {
    const { client, watch, report } = this;
    const { runId } = begun;
    // Asked for now, so that the result comes with the end even if the Host then stops.
    const ending = client.runs.await(runId);
    ending.catch(() => {});
    await report(begun);

    const transcript = new Transcript(client, begun, head);
    let retryAt: number | undefined;
    let state = '';
    for (let view = start; ; view = await watch.next()) {
      const run =
        view.runs.find((candidate) => candidate.runId === runId) ?? (await this.runOlderThan(view, runId));
      for await (const step of transcript.stepsTo(view))
        await report(step.type === 'text' && run?.hasOutputSchema ? { ...step, isAside: true } : step);
      if (run && pathOf(run.state) !== state) {
        state = pathOf(run.state);
        await report({ type: 'state', state });
      }
      if (run && hasEnded(run)) return run.phase === 'completed' ? ending : run;
      if (run?.retry && run.retry.at !== retryAt) {
        retryAt = run.retry.at;
        const { reason, waitMs } = run.retry;
        const resetAt = resetAtOf(run);
        await report(resetAt ? { type: 'usage_limit', resetAt, reason } : { type: 'retry', reason, waitMs });
      }
      await this.reportAgentResets(runId, view);
      await this.answerAll(runId, view);
    }
  }

  /** An agent's wait holds up the Run that it works for, which would otherwise seem to hang. */
  protected async reportAgentResets(runId: string, { agents }: View): Promise<void> {
    for (const { actorPath, turn } of agents) {
      const resetAt = turn?.parentRunIds.includes(runId) && turn.resetAt;
      if (!resetAt || this.toldResets.get(actorPath) === resetAt) continue;
      this.toldResets.set(actorPath, resetAt);
      await this.report({ type: 'usage_limit', resetAt, actorPath });
    }
  }

  /** Answers what the Run asks, and what the agents that work for it ask, each once. */
  protected async answerAll(runId: string, view: View): Promise<void> {
    const turns = view.agents.flatMap(({ turn }) => (turn?.parentRunIds.includes(runId) ? turn.runId : []));
    for (const interaction of view.interactions) {
      if (![runId, ...turns].includes(interaction.runId) || this.asked.has(interaction.requestId)) continue;
      this.asked.add(interaction.requestId);
      await this.answer(interaction, view);
    }
  }

  /** Waits while the Input is queued behind other work, and gives its Run and the last view read. */
  private async awaitTurn(accepted: InputReceipt, view: View): Promise<{ runId: string; view: View }> {
    const { client, sessionId, inputId } = this;
    const waits = waitsAs(inputId);
    if (waits(accepted))
      await this.report({ type: 'notice', text: 'The Session is busy. Waiting for its turn to end.' });
    while (waits(accepted)) {
      view = await this.watch.next();
      if (!view.queue.some(waits)) accepted = (await client.inputs.read(sessionId, inputId)) ?? accepted;
    }
    if (accepted.runId) return { runId: accepted.runId, view };
    if (accepted.state !== 'queued') throw new Interrupted('The prompt was taken back before it ran.');
    // Left parked, it would run unwatched whenever somebody resumed the Session.
    await insist(() => client.inputs.withdraw(sessionId, inputId));
    throw new TroupeError(
      'conflict',
      'The turn ahead of this prompt did not complete, so the prompt was not run. Send it again.',
    );
  }

  /** After a long absence, so many later Runs may have come that the view no longer has ours. */
  private async runOlderThan({ runs }: View, runId: string): Promise<Run | undefined> {
    if (runs.length < limits.viewRuns) return undefined;
    const run = await this.client.runs.read(runId);
    return runs.every(({ startedAt }) => startedAt >= run.startedAt) ? run : undefined;
  }

  private async answer(interaction: Interaction, { settings }: View): Promise<void> {
    const response = await (keyboard()
      ? this.askPerson(interaction)
      : decline(interaction, settings.permissionMode, this.report));
    if (response) await insist(() => this.client.interactions.respond(interaction.requestId, response));
  }

  private async askPerson(interaction: Interaction): Promise<InteractionResponse | undefined> {
    const { requestId } = interaction;
    const { ask } = await import('./ask.ts');
    const isAsked = (view: View): boolean => isPending(interaction, view);
    await this.report({ type: 'asking', requestId });
    return this.watch.during(isAsked, async (signal) => {
      try {
        return await ask(interaction, signal);
      } catch (error) {
        if (!(error instanceof Interrupted)) throw error;
        // A prompt reads Ctrl-C as a key, so no signal comes.
        if (!signal.aborted) await this.stop();
        else await this.report({ type: 'notice', text: 'That was settled elsewhere.' });
        return undefined;
      }
    });
  }
}

function pathOf(state: StateValue = ''): string {
  return typeof state === 'string'
    ? state
    : Object.entries(state)
        .map(([name, inner]) => `${name}.${pathOf(inner)}`)
        .join(' ');
}
