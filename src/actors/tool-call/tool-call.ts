import type { Actor, SnapshotFrom } from 'xstate';
import type { Recording } from '../../checkpoints/recording.ts';
import { labelOf, type ToolEntry } from '../../contract/entry.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import type { ToolRecord } from '../../contract/statistics.ts';
import { head, headAndTail } from '../../contract/text.ts';
import { type NextWork, sendIfActive } from '../../machines/effects.ts';
import { type ToolCallMachineEvent, toolCallMachine } from '../../machines/tool-call.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import type { CallEffects, HookVerdict, SessionTables } from '../../store/rows.ts';
import { explained } from '../../system/own-fault.ts';
import type { Tool } from '../../tools/tool.ts';
import { Driver, topState } from '../driver.ts';
import type { RunParts } from '../run/run-parts.ts';
import { hooksFor } from '../shell-hooks/fire.ts';
import type { ShellEvent, ShellHook } from '../shell-hooks/hook.ts';
import { answerToEvent, type Cleared, check } from './check.ts';
import { authorOf, beginRecording, cardOf, closeRecording, keepAnswerToEvent } from './checkpoint.ts';
import { noteDenial, noteIfRejected } from './denials.ts';
import { effectsOf, noteResult } from './effects.ts';
import { execute, fileMemory } from './execute.ts';
import type { GuardedCommand } from './keep.ts';

type Row = SessionTables['tool_calls'];

const driver = new Driver<ToolCallActor>();

/** `toolCallMachine`, given its effects. It keeps the call's entry and its record in step. */
export class ToolCallActor {
  static readonly #machine = toolCallMachine.provide({
    actors: {
      check: driver.work((call, signal) => call.run.track(call.#check(signal))),
      execute: driver.work((call, signal, execute: NextWork) => call.run.track(execute(signal))),
      settle: driver.work((call, signal) => call.run.track(call.#settle(signal))),
    },
    actions: {
      ask: driver.act((call, prompt: Prompt) => call.#ask(prompt)),
      abandonInteraction: driver.act((call) => call.run.session.interactions.abandon(call.#entry.id)),
    },
  });

  readonly tool: Tool | undefined;
  wasCutOff = false;
  readonly #actor: Actor<typeof toolCallMachine>;
  readonly #stop = new AbortController();
  readonly #steered = new AbortController();
  readonly #seq: number;
  #entry: ToolEntry;
  #record: ToolRecord;
  /** Stored with the call, since it binds the call even where the answer is a grant, or outlives its Host. */
  #shownDiff: string | undefined;
  #effects: CallEffects | undefined;
  #hooked: HookVerdict | undefined;

  constructor(
    private readonly run: RunParts,
    entry: ToolEntry,
    stored: Row | undefined,
    private readonly onEnded: (confirmed: boolean) => void,
  ) {
    const { session, runId } = run;
    const { id, tool, origin, at } = entry;
    const { name, toolId } = tool;
    // One that holds its changes has its result in its entry.
    const isHolding = stored && topState(stored.state) === 'holding';
    const outcome = { text: entry.text, isError: tool.isError ?? false };
    const context = { toolCallId: id, name, ...(isHolding && { outcome }) };
    this.tool = run.toolset.find(name);
    this.#entry = entry;
    this.#shownDiff = stored?.shownDiff;
    this.#effects = stored?.effects;
    this.#hooked = stored?.hooked;
    this.#seq = stored?.seq ?? session.journal.nextSeq();
    const identity = { id, toolId, runId, requestId: origin?.requestId, name };
    this.#record = stored?.record ?? {
      ...identity,
      state: 'prepared',
      sandbox: [],
      createdAt: at,
      revision: 0,
    };
    this.#actor = driver.create(this, ToolCallActor.#machine, {
      supervisor: session,
      actorId: id,
      label: labelOf(tool),
      parentId: runId,
      origin: stored ? { value: stored.state, context } : { input: context },
      onChange: (snapshot) => this.#stage(snapshot),
    });
  }

  get entry(): ToolEntry {
    return this.#entry;
  }

  get isExecuting(): boolean {
    const snapshot = this.#actor.getSnapshot();
    return snapshot.matches('executing') || snapshot.matches({ holding: 'settling' });
  }

  start(): void {
    this.#actor.start();
    // One that was loaded in mid-check is checked anew. One that was executing is for its Run to judge.
    if (!this.isExecuting) this.send({ type: 'owner.lost' });
  }

  send(event: ToolCallMachineEvent): void {
    sendIfActive(this.#actor, event);
  }

  takeTurn(): void {
    this.send({ type: 'turn.came' });
  }

  /** Its command may have asked things of its own, such as for a host, whose answers are not for it. */
  answer(interaction: Interaction): void {
    // A connection is noted where it is decided, since it may outlive its call.
    if (interaction.kind === 'permission' && interaction.options.subject !== 'connection')
      noteIfRejected(this.run, this.#entry, interaction);
    if (this.#actor.getSnapshot().matches('prepared')) this.send(answerToEvent(interaction));
    else if (interaction.kind === 'permission' && interaction.options.subject === 'keep_changes')
      this.send(keepAnswerToEvent(interaction));
  }

  /** One that is executing goes on, unless it only waits. */
  skip(reason: string): void {
    this.send({ type: 'call.refused', reason });
    this.#steered.abort(reason);
  }

  /** One that is executing ends when its tool returns. */
  stop(reason: string): void {
    this.send({ type: 'call.refused', reason });
    this.#stop.abort(reason);
  }

  close(): void {
    this.#actor.stop();
  }

  async #check(signal: AbortSignal): Promise<ToolCallMachineEvent> {
    const { approval } = this.#actor.getSnapshot().context;
    // Most checks are over so soon that the reply and the call's start can share a commit.
    this.run.session.journal.linger();
    try {
      const tool = this.tool ?? (await this.run.toolset.findLoaded(this.#entry.tool.name));
      const guards = approval || this.#hooked ? [] : this.#hooksFor('PreToolUse');
      const blocked = tool && guards.length > 0 && (await this.#askGuards(guards, tool, signal));
      const verdict: Awaited<ReturnType<typeof check>> = blocked
        ? { reason: blocked }
        : await check(this.run, this.#entry, tool, approval, signal, this.#hooked);
      if ('prompt' in verdict) {
        this.#shownDiff = verdict.shownDiff;
        return { type: 'gate.asked', prompt: verdict.prompt };
      }
      if ('reason' in verdict) {
        if (!verdict.isFaulty && !signal.aborted) noteDenial(this.run, this.#entry, verdict.reason);
        return { type: 'call.refused', reason: verdict.reason };
      }
      const cleared = { ...verdict, shownDiff: this.#shownDiff ?? verdict.shownDiff };
      this.#effects = await effectsOf(this.run, verdict, this.#entry.tool.check === true);
      return { type: 'gate.allowed', next: (left) => this.#execute(cleared, left) };
    } catch (error) {
      return { type: 'call.refused', reason: `Not run: ${explained(error)}` };
    }
  }

  /** Not for a person's own call or a check. A skill's command counts, since the model may choose its arguments. */
  #hooksFor(event: ShellEvent): ShellHook[] {
    const { origin, tool } = this.#entry;
    return (origin || tool.fills) && !tool.inputError ? hooksFor(this.run, event) : [];
  }

  /** Gives why the call is blocked. An input that they rewrite becomes the call's, for all that judges or shows it. */
  async #askGuards(guards: ShellHook[], tool: Tool, signal: AbortSignal): Promise<string | undefined> {
    const { beforeCall } = await import('../shell-hooks/around-calls.ts');
    const said = await beforeCall(this.run, guards, this.#entry, tool, signal);
    signal.throwIfAborted();
    if ('reason' in said) return said.reason;
    this.#hooked = said.verdict;
    if (said.input === undefined) return undefined;
    const { tool: use, providerData } = this.#entry;
    const sent = use.sent ?? (providerData && !use.via ? { name: use.name, input: use.input } : undefined);
    this.#entry = { ...this.#entry, tool: { ...use, sent, input: said.input } };
    this.run.session.transcript.change(this.#entry);
    return undefined;
  }

  #ask(prompt: Prompt): void {
    const { session, runId } = this.run;
    session.interactions.open(prompt, { runId, toolCallId: this.#entry.id });
  }

  async #execute(cleared: Cleared, left: AbortSignal): Promise<undefined> {
    left.addEventListener('abort', () => this.#stop.abort());
    const { signal } = this.#stop;
    const { run } = this;
    const { session } = run;
    const { id, tool } = this.#entry;
    const author = authorOf(run, id, labelOf(tool).trim());
    const recording = cleared.hasCheckpoint ? beginRecording(run, author, cleared, left) : undefined;
    const guarding = this.#guard(author, cleared, recording);
    // If this fails, the Session is dropped, which aborts the signal.
    await session.journal.stored().catch(() => {});
    const guarded = await guarding;

    const written: FileChangeRow[] = [];
    const result = signal.aborted
      ? undefined
      : await execute(run, id, cleared, fileMemory(session, author, written), signal, this.#steered.signal);
    // An Exit waits for this work, and the next Host finishes what this one can't.
    const ending = await guarded?.end(result, () => !signal.aborted && !result?.unconfirmed);
    const closing = ending?.changes ?? (recording ? closeRecording(run, recording, result?.job) : written);
    if (!result || left.aborted) guarded?.afterResult();
    // An Exit waits for this work, and nobody is left to read the card.
    if (result && left.aborted) return undefined;
    const changes = await closing;
    if (!result) return void this.send({ type: 'call.cancelled', reason: String(signal.reason) });
    const { isError = false, output, images, sandbox, unconfirmed, inserts, runWith } = result;
    // Only now, when what the command planted for a hook to run has been taken back.
    const hooks = signal.aborted ? [] : this.#hooksFor(isError ? 'PostToolUseFailure' : 'PostToolUse');
    const added =
      hooks.length > 0
        ? await (await import('../shell-hooks/around-calls.ts')).afterCall(
            run,
            hooks,
            author,
            cleared,
            result,
            signal,
          )
        : undefined;
    const card = await cardOf([...changes, ...(added?.changes ?? [])]);
    if (left.aborted) return undefined;
    const notes = (ending?.notes ?? []).map((note) => `[${note}]`);
    const text = [result.text, ...notes, ...(this.#hooked?.notes ?? []), ...(added?.notes ?? [])].join('\n');
    const diff = added?.diff ? (result.diff ?? '') + added.diff : result.diff;
    this.wasCutOff = unconfirmed === true && cleared.intent.kind !== 'shell';
    if (output) session.journal.put('outputs', { entryId: id, text: output });
    const attachments = session.transcript.attach(images);
    this.#entry = {
      ...this.#entry,
      attachments,
      ...(inserts && { inserts }),
      ...(runWith && { runWith }),
      tool: { ...tool, ...card, diff, outputLength: output?.length },
    };
    if (this.#effects) noteResult(run, { callId: id, effects: this.#effects }, result, cleared, recording);
    if (sandbox) this.#record = { ...this.#record, sandbox: [sandbox] };
    // Sent from here, so that a Stop that waits for this work finds the call ended.
    const outcome = { text, isError };
    const wasStopped = signal.aborted;
    guarded?.afterResult();
    if (ending?.prompt) this.send({ type: 'changes.held', outcome, prompt: ending.prompt });
    else if (isError && !unconfirmed) this.send({ type: 'tool.failed', outcome });
    else this.send({ type: 'tool.returned', outcome, confirmed: !unconfirmed });
    // A Stop that came since the guard last looked found nothing to refuse.
    if (wasStopped) this.send({ type: 'call.refused', reason: String(signal.reason) });
    return undefined;
  }

  /** A command that can't be guarded is not run. */
  async #guard(
    author: Author,
    cleared: Cleared,
    recording: Recording | undefined,
  ): Promise<GuardedCommand | undefined> {
    if (cleared.sandbox.observation.state !== 'applied') return undefined;
    if (!recording && this.run.session.settings.current().permissionMode === 'plan') return undefined;
    try {
      const { GuardedCommand } = await import('./keep.ts');
      return await GuardedCommand.begin(this.run, author, cleared, recording, () => this.#stop.abort());
    } catch (error) {
      return void this.#stop.abort(`Not run: git's folders could not be read. ${explained(error)}`);
    }
  }

  async #settle(left: AbortSignal): Promise<undefined> {
    const { isKept = false } = this.#actor.getSnapshot().context;
    let problems: string[];
    try {
      const settled = await (await import('./keep.ts')).settleChanges(this.run, this.#entry.id, isKept);
      const card = await cardOf(settled.changes);
      this.#entry = { ...this.#entry, tool: { ...this.#entry.tool, ...card } };
      ({ problems } = settled);
    } catch (error) {
      problems = [`That could not be carried out, so check those files: ${explained(error)}`];
    }
    return left.aborted ? undefined : void this.send({ type: 'changes.settled', problems });
  }

  #stage({ value, status, context: { outcome } }: SnapshotFrom<typeof toolCallMachine>): void {
    const { journal, transcript, clock, receipts } = this.run.session;
    const top = topState(value);
    const state = top === 'holding' ? 'executing' : top;
    const hasEnded = status === 'done';
    const record: ToolRecord = { ...this.#record, state, revision: this.#record.revision + 1 };
    if (top === 'executing') record.startedAt = clock.now();
    if (outcome && hasEnded) {
      const { text, isError } = outcome;
      record.result = { text: head(text, limits.previewLength), totalLength: text.length, isError };
      record.endedAt = clock.now();
    }
    this.#record = record;
    const row = {
      seq: this.#seq,
      record,
      state: value,
      shownDiff: this.#shownDiff,
      effects: this.#effects,
      hooked: this.#hooked,
    };
    journal.count('tool_calls', row);
    receipts.noteCall(row);

    if (state === this.#entry.tool.status && !outcome) return;
    const tool = { ...this.#entry.tool, status: state, isError: outcome?.isError };
    // A refusal is bounded here, since it may quote a person or a model at any length.
    const text = headAndTail(outcome?.text ?? '', limits.toolResultLength).toWellFormed();
    this.#entry = { ...this.#entry, tool, text };
    transcript.change(this.#entry);
    if (hasEnded) this.onEnded(state !== 'unknown');
  }
}
