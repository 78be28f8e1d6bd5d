import { randomUUID } from 'node:crypto';
import type { Entry, Origin, ToolEntry } from '../../contract/entry.ts';
import { extended } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { type ModelFailure, type ModelRequest, type ReplyPart, textOf } from '../../contract/model.ts';
import { type RunContext, runErrorOf } from '../../contract/run.ts';
import { oneLine } from '../../contract/text.ts';
import type { RunMachineEvent } from '../../machines/run.ts';
import type { Repeat } from '../../machines/run-events.ts';
import { isBlank } from '../../providers/messages.ts';
import { compileSchema, type SchemaCheck } from '../../tools/json-schema.ts';
import { Drafts } from '../drafts.ts';
import { noteEndedJobs } from '../ended-jobs.ts';
import { readOutput } from '../output.ts';
import { untilOf } from '../queue.ts';
import { atStop, beforeRequest, startSession, stopHooks } from '../shell-hooks/around-turns.ts';
import { tellLateAnswers } from '../shell-hooks/fire.ts';
import type { ToolCalls } from '../tool-call/tool-calls.ts';
import { mendWorktree } from '../worktree.ts';
import { Checks } from './checks.ts';
import { Compaction } from './compaction.ts';
import { takeContextRoom } from './context-room.ts';
import type { HandOver } from './hand-over.ts';
import { callsFor } from './inserts.ts';
import { Loops } from './loops.ts';
import { serversPrompt } from './offered-servers.ts';
import { maskOld, notePressure, type Prepared, prepare } from './prepare.ts';
import { fallbacksOf, isOutside } from './route.ts';
import type { RunParts } from './run-parts.ts';
import { trustPrompt } from './trust.ts';

type Result = NonNullable<RunContext['result']>;

const tooManyCalls = `A reply may make ${limits.toolCallsPerReply} tool calls (toolCallsPerReply). This one and all after it were not run.`;

type Asking = Extract<Entry, { type: 'user' | 'tool' }>;

/** Whether it is a command, or the result of a skill whose file asks something of the Run. */
function asksSomething(entry: Entry): entry is Asking {
  if (entry.type === 'tool') return Boolean(entry.inserts || entry.runWith);
  return entry.type === 'user' && entry.expansion !== undefined && entry.screened !== 'blocked';
}

/** The work of a Run's `preparing`, `requesting`, `askingHooks` and `compacting` states. Each tells how it ended as an event. */
export class Steps {
  readonly loops = new Loops();
  readonly checks: Checks;
  readonly #compaction: Compaction;
  /** The entries of the skills and commands that it has acted on. */
  readonly #heeded = new Set<string>();
  /** What the Session had chosen at the last request, which a fallback may stand in for. */
  #chosen: { provider?: string; model?: string } | undefined;
  #drafts: Drafts | undefined;
  #fits: SchemaCheck | undefined;
  /** The text of the replies cut at the output limit since the last whole one. The next reply adds to it. */
  #said: Result = { text: '' };

  constructor(
    private readonly run: RunParts,
    private readonly calls: ToolCalls,
    private readonly handOver: HandOver,
  ) {
    this.checks = new Checks(run);
    this.#compaction = new Compaction(run);
  }

  async prepare(context: RunContext, signal: AbortSignal): Promise<RunMachineEvent> {
    const { route, iterations, outage, shortReplies } = context;
    const { session, runId } = this.run;
    if (!shortReplies) this.#said = { text: '' };
    const prompt = iterations === 0 && trustPrompt(session, runId);
    if (prompt) return { type: 'trust.needed', prompt };
    const offer = iterations === 0 && !isOutside(this.run, route) && (await serversPrompt(this.run));
    if (offer) return { type: 'trust.needed', prompt: offer };
    if (iterations === 0 && session.project.worktree) await mendWorktree(session, runId);
    // Before the queue is read, so that an Input that arrives while a feature loads still joins this request.
    if (!isOutside(this.run, route)) await this.run.toolset.load();
    await takeContextRoom(this.run, signal);
    await this.run.toolset.folderInstructions.join();
    signal.throwIfAborted();
    for (const note of session.journal.row.fileNotes?.splice(0) ?? []) {
      const toModel = `The user has undone or redone changes to files, so read any of these again before you rely on it. ${note}`;
      session.transcript.append({ type: 'notice', text: `Files were restored. ${note}`, toModel, runId });
    }
    noteEndedJobs(session, runId);
    for (const { from, text } of session.agents.collect(session.actorPath)) {
      session.transcript.append({ type: 'user', from, text, runId });
    }
    tellLateAnswers(this.run);
    const until = this.#takeInputs(context);
    const screening = beforeRequest(this.run, iterations === 0, signal);
    const error = screening && (await screening);
    if (error) return { type: 'step.failed', error };
    const entries = await session.transcript.entries();
    signal.throwIfAborted();
    const inserts = entries
      .filter(asksSomething)
      .flatMap((entry) => (entry.runId === runId ? this.#heed(entry, context) : []));
    if (inserts.length > 0) return { type: 'inserts.needed', tools: this.calls.inGroups(inserts) };
    const { provider, model } = session.settings.current();
    const hasChanged = provider !== this.#chosen?.provider || model !== this.#chosen?.model;
    const rechosen = hasChanged && (route > 0 || outage !== undefined);
    this.#chosen = { provider, model };
    const prepared = await prepare(this.run, rechosen ? 0 : route);
    signal.throwIfAborted();
    session.services.contexts.recount(session.transcript);
    // An outside agent keeps its own context.
    const underPressure = prepared.underPressure && !prepared.route.provider.launch;
    const next = (left: AbortSignal): Promise<RunMachineEvent> => this.#request(prepared, until, left);
    return { type: 'context.prepared', underPressure, rechosen, next };
  }

  /** Where the model stops, the event says whether its reply will do, and which checks are due. */
  async #request(prepared: Prepared, until: string[], signal: AbortSignal): Promise<RunMachineEvent> {
    const schema = this.run.authority.terms?.outputSchema;
    // Before the request, so that nothing can come between a stored reply and its event.
    if (schema) this.#fits ??= await compileSchema(schema, 'output');
    const event = await this.#ask(prepared, signal);
    const isLastReply = event.type === 'request.replied' && event.tools.length === 0 && !event.steered;
    if (!isLastReply && event.type !== 'request.empty') return event;
    const read = this.#fits && readOutput(event.result.text, this.#fits);
    if (read && 'error' in read) {
      const outputFault = oneLine(read.error, 1000).toWellFormed();
      return { ...event, outputFault, maxIterations: this.run.session.settings.current().maxIterations };
    }
    return {
      ...event,
      result: { ...event.result, ...read },
      checks: this.checks.due(until),
      hasStopHooks: stopHooks(this.run).length > 0,
    };
  }

  async askStopHooks(
    { result = { text: '' }, sentBack }: RunContext,
    signal: AbortSignal,
  ): Promise<RunMachineEvent> {
    const { queue, settings } = this.run.session;
    const objection = await atStop(this.run, { lastReply: result.text, wasSentBack: !!sentBack }, signal);
    const steered = queue.waiting('steer').length > 0;
    return {
      type: 'hooks.answered',
      objection,
      steered,
      result,
      maxIterations: settings.current().maxIterations,
    };
  }

  /** With an Input about to join, the model has something new to go on, so no repeat counts. */
  repeatAfter(call: ToolEntry, isLast: boolean, { until }: RunContext): Repeat | undefined {
    const { session, authority, runId } = this.run;
    const repeat = call.origin && this.loops.add(call, isLast);
    return repeat && session.queue.joining(authority, runId, until).length === 0 ? repeat : undefined;
  }

  /** Gives the Run's checks, with those that these Inputs bring. */
  #takeInputs({ until = [] }: RunContext): string[] {
    const { session, runId, authority } = this.run;
    const inputs = session.queue.joining(authority, runId, until);
    const commands = untilOf(inputs).filter((command) => !until.includes(command));
    this.run.grants.push(...session.queue.deliver(inputs, runId));
    if (inputs.length > 0) this.loops.forget();
    if (commands.length > 0) this.run.send({ type: 'until.added', commands });
    const all = [...until, ...commands];
    this.checks.announce(all);
    return all;
  }

  /** Does what a skill's or command's file asks of the Run, and gives the ids of the calls that this takes. */
  #heed(entry: Asking, { iterations }: RunContext): string[] {
    if (this.#heeded.has(entry.id)) return [];
    this.#heeded.add(entry.id);
    const { session, runId, authority, grants, choice } = this.run;
    const { services, project, settings, transcript } = session;
    // Its `allowed-tools` may have been agreed to since the Run took it, at the question of trust.
    if (entry.type === 'user' && iterations === 0)
      grants.push(...(services.expand(project, entry.text, authority.env, session.id)?.grants ?? []));
    const { model: name, effort, isTrusted = false } = entry.runWith ?? {};
    if (effort) choice.effort = effort;
    if (name) {
      const now = settings.current();
      // A lease covers only the providers that it was asked for.
      const from = { isTrusted: isTrusted && !authority.bound, env: authority.env };
      const { provider = now.provider, model, notice } = services.environment.modelInFile(name, now, from);
      if (model) Object.assign(choice, { provider, model });
      const text = notice ?? (model && `This turn uses ${model}, as the file asks.`);
      if (text) transcript.append({ type: 'notice', text, runId });
    }
    return callsFor(entry).map((call) => this.calls.add(call));
  }

  async #ask(prepared: Prepared, signal: AbortSignal): Promise<RunMachineEvent> {
    const { session, authority, requests } = this.run;
    const { route, request } = prepared;
    if (route.provider.launch) return this.#handOver(prepared, signal);
    const origin = { requestId: randomUUID(), provider: route.provider.name, model: route.model };
    const drafts = this.#newDrafts(origin);
    const outcome = await requests.send({
      route,
      request,
      authority,
      signal,
      requestId: origin.requestId,
      prefix: prepared.prefix,
      onDelta: (delta) => drafts.add(delta),
      onKeys: (keys) => {
        drafts.keys = keys;
      },
    });
    signal.throwIfAborted();
    // What the provider finds too long may fit once old output is masked, which costs no summary.
    if (
      'failure' in outcome &&
      outcome.failure.kind === 'context_overflow' &&
      maskOld(this.run, prepared, true)
    )
      return this.#failed({ ...outcome.failure, retryable: true, retryAfterMs: 0 });
    if ('failure' in outcome && outcome.failure.kind !== 'output_limit')
      return this.#failed(this.#withoutImages(outcome.failure, request));
    notePressure(session, prepared, outcome.usage);
    if ('failure' in outcome) return this.#takeCut(outcome.failure, drafts);
    return this.#takeReply(outcome.parts, drafts.finish(outcome.parts.length), origin);
  }

  async compact(context: RunContext, signal: AbortSignal, instructions?: string): Promise<RunMachineEvent> {
    await takeContextRoom(this.run, signal);
    const outcome = await this.#compaction.attempt(context, signal, instructions);
    if ('failure' in outcome) return this.#failed(outcome.failure);
    if ('result' in outcome && outcome.result.entryId) await startSession(this.run, 'compact', signal);
    return 'error' in outcome
      ? { type: 'step.failed', ...outcome }
      : { type: 'compaction.ended', ...outcome };
  }

  /** What becomes of text that streamed without a finish depends on whether the Run tries again. */
  settleDrafts(fate: 'keep' | 'discard'): void {
    this.#drafts?.[fate]();
    this.#drafts = undefined;
  }

  draftText(id: string): string | undefined {
    return this.#drafts?.textOf(id);
  }

  #newDrafts(origin: Origin): Drafts {
    this.#drafts = new Drafts(this.run.session, this.run.runId, origin);
    return this.#drafts;
  }

  async #handOver(prepared: Prepared, signal: AbortSignal): Promise<RunMachineEvent> {
    const { run } = this;
    // Its turn has tools and prompts in it, for which no other Session may wait.
    run.session.services.contexts.giveBack(run.session.transcript);
    const keys = run.session.services.environment.secrets(run.authority.env).values;
    const newDrafts = (origin: Origin): Drafts => Object.assign(this.#newDrafts(origin), { keys });
    const outcome = await this.handOver({ run, prepared, signal, newDrafts });
    return 'type' in outcome ? outcome : this.#failed(outcome.failure);
  }

  #takeReply(parts: ReplyPart[], ids: (string | undefined)[], origin: Origin): RunMachineEvent {
    const { session, runId } = this.run;
    this.run.toolset.folderInstructions.forget();
    const callIds: string[] = [];
    let entryId: string | undefined;
    for (const [index, part] of parts.entries()) {
      if (part.type !== 'tool') {
        const { id } = session.transcript.append(extended(part, { origin, runId }), ids[index]);
        if (part.type === 'assistant') entryId = id;
      } else if (callIds.length < limits.toolCallsPerReply) callIds.push(this.calls.add(part, origin));
      else if (callIds.length === limits.toolCallsPerReply)
        callIds.push(this.calls.add({ ...part, inputError: tooManyCalls }, origin));
    }
    const text = textOf(parts).toWellFormed();
    const steered = session.queue.waiting('steer').length > 0;
    if (isBlank(text) && callIds.length === 0 && !steered)
      return { type: 'request.empty', result: this.#said };
    const result = { text: this.#said.text + text, entryId };
    return { type: 'request.replied', tools: this.calls.inGroups(callIds), result, steered };
  }

  #takeCut(failure: ModelFailure, drafts: Drafts): RunMachineEvent {
    const { cutCall } = failure;
    const { text, entryId } = drafts.said();
    const hasText = !isBlank(text);
    // Words that lead up to a call are no part of the answer, and the next reply does not go on from them.
    if (cutCall !== undefined) this.#said = { text: '' };
    else if (hasText) this.#said = { text: this.#said.text + text, entryId };
    return { type: 'request.cut', error: runErrorOf(failure), cutCall, hasText };
  }

  /** A request that was refused over its images is worth one more try, since the next has fewer, or none. */
  #withoutImages(failure: ModelFailure, { model, messages }: ModelRequest): ModelFailure {
    const sent = messages.flatMap((message) => ('images' in message && message.images) || []).length;
    if (!failure.blamesImages || sent === 0) return failure;
    const { session, runId } = this.run;
    const count = session.transcript.images.refused(model, failure.message, sent);
    const how = count
      ? `showing ${model} at most ${count} at once`
      : `without showing ${model} its images so far`;
    const text = `${failure.message} The Session goes on ${how}.`;
    session.transcript.append({ type: 'notice', text, runId });
    return { ...failure, retryable: true, retryAfterMs: 0 };
  }

  #failed(failure: ModelFailure): RunMachineEvent {
    const { services, clock } = this.run.session;
    const fallbacks = fallbacksOf(this.run).length;
    return {
      type: 'request.failed',
      failure,
      at: clock.now(),
      ...services.environment.config().retry,
      fallbacks,
      waitForReset: this.run.authority.waitForReset ?? true,
    };
  }
}
