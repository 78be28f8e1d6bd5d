import { randomUUID } from 'node:crypto';
import type { Origin } from '../../contract/entry.ts';
import { type ModelFailure, type ReplyPart, textOf } from '../../contract/model.ts';
import type { RunContext, RunError } from '../../contract/run.ts';
import type { RunMachineEvent } from '../../machines/run.ts';
import { Drafts } from '../drafts.ts';
import type { ToolCalls } from '../tool-call/tool-calls.ts';
import { chooseCut, summaryRequest, tokensOf } from './compaction.ts';
import { notePressure, type Prepared, prepare } from './prepare.ts';
import { fallbacksOf } from './route.ts';
import type { RunScope } from './run-scope.ts';
import { trustPrompt } from './trust.ts';

/** The work of a Run's `preparing`, `requesting` and `compacting` states. Each tells how it ended as an event. */
export class Steps {
  #prepared: Prepared | undefined;
  #drafts: Drafts | undefined;

  constructor(
    private readonly run: RunScope,
    private readonly calls: ToolCalls,
  ) {}

  async prepare({ route, iterations }: RunContext, signal: AbortSignal): Promise<RunMachineEvent> {
    const { session, runId, authority } = this.run;
    const prompt = iterations === 0 && trustPrompt(session);
    if (prompt) return { type: 'trust.needed', prompt };
    session.queue.deliver(session.queue.joining(authority), runId);
    const prepared = await prepare(session, authority, route);
    signal.throwIfAborted();
    this.#prepared = prepared;
    return { type: 'context.prepared', underPressure: prepared.underPressure };
  }

  async request(signal: AbortSignal): Promise<RunMachineEvent> {
    const { session, runId, authority, requests } = this.run;
    const prepared = this.#prepared as Prepared;
    const { route, request } = prepared;
    const origin = { requestId: randomUUID(), provider: route.provider.name, model: route.model };
    const drafts = new Drafts(session, runId, origin);
    this.#drafts = drafts;
    const outcome = await requests.send({
      route,
      request,
      authority,
      signal,
      requestId: origin.requestId,
      onDelta: (delta) => drafts.add(delta),
    });
    signal.throwIfAborted();
    if ('failure' in outcome) return this.#failed(outcome.failure);
    notePressure(session, prepared, outcome.usage);
    return this.#takeReply(outcome.parts, drafts.finish(outcome.parts.length), origin);
  }

  /** `overflow` is the error that calls for it, where it is not just pressure or a person's wish. */
  async compact(
    context: RunContext,
    signal: AbortSignal,
    { overflow, instructions }: { overflow?: RunError; instructions?: string },
  ): Promise<RunMachineEvent> {
    const { session, runId, authority, requests } = this.run;
    const before = await prepare(session, authority, context.route);
    const { route, entries } = before;
    const [window, tries] = [route.provider.contextWindow, context.compactions];
    const cut = chooseCut(entries, window, tries);
    const older = entries.slice(0, cut);
    const unchanged = { type: 'compaction.ended', result: { text: '' } } as const;
    if (overflow && cut === 0) {
      const message = `${overflow.message} There is nothing older to compact: shorten the Input, or choose a model with a larger window.`;
      return { type: 'step.failed', error: { kind: overflow.kind, message } };
    }
    // Under mere pressure, a request that could win little is not worth its cost.
    if (
      cut === 0 ||
      (context.kind === 'inputs' && !overflow && tries === 1 && tokensOf(older) < window / 20)
    ) {
      notePressure(session, before);
      return unchanged;
    }

    const request = summaryRequest(before.request, older, { window, tries, instructions });
    const outcome = await requests.send({ route, request, authority, signal });
    signal.throwIfAborted();
    if ('failure' in outcome) return this.#failed(outcome.failure);
    const text = textOf(outcome.parts).trim();
    if (!text) return this.#failed(compactionFailure('the model gave an empty summary'));

    const { head } = session.journal.row;
    const keptFromDepth = entries[cut]?.depth ?? Math.max(...older.slice(-1).map(({ depth }) => depth + 1));
    const summary = {
      type: 'summary',
      text,
      runId,
      keptFromDepth,
      tokensBefore: before.tokens,
      tokensAfter: 0,
    } as const;
    const saved =
      tokensOf(older) - tokensOf([{ ...summary, id: '', parentId: null, depth: head?.depth ?? 0, at: 0 }]);
    if (saved <= 0)
      return overflow ? this.#failed(compactionFailure('the summary was no shorter')) : unchanged;

    const messages = Math.max(0, before.breakdown.messages - saved);
    const tokensAfter = before.breakdown.system + before.breakdown.tools + messages;
    const { id } = session.transcript.append({ ...summary, tokensAfter });
    session.journal.row.estimateShortfall = 0;
    notePressure(session, { ...before, breakdown: { ...before.breakdown, messages }, tokens: tokensAfter });
    return { type: 'compaction.ended', result: { text, entryId: id } };
  }

  /** What becomes of text that streamed without a finish depends on whether the Run tries again. */
  settleDrafts(fate: 'keep' | 'discard'): void {
    this.#drafts?.[fate]();
    this.#drafts = undefined;
  }

  draftText(id: string): string | undefined {
    return this.#drafts?.textOf(id);
  }

  #takeReply(parts: ReplyPart[], ids: (string | undefined)[], origin: Origin): RunMachineEvent {
    const { session, runId } = this.run;
    const callIds: string[] = [];
    let entryId: string | undefined;
    for (const [index, part] of parts.entries()) {
      if (part.type === 'tool') callIds.push(this.calls.add(part, origin));
      else {
        const { id } = session.transcript.append({ ...part, origin, runId }, ids[index]);
        if (part.type === 'assistant') entryId = id;
      }
    }
    return {
      type: 'request.replied',
      tools: this.calls.inGroups(callIds),
      result: { text: textOf(parts).toWellFormed(), entryId },
      steered: session.queue.waiting('steer').length > 0,
    };
  }

  #failed(failure: ModelFailure): RunMachineEvent {
    const { services, clock } = this.run.session;
    const fallbacks = fallbacksOf(services, this.run.authority).length;
    return {
      type: 'request.failed',
      failure,
      at: clock.now(),
      ...services.environment.config().retry,
      fallbacks,
    };
  }
}

function compactionFailure(cause: string): ModelFailure {
  const message = `Compaction failed: ${cause}. The context is as it was.`;
  return { kind: 'compaction', message, retryable: false };
}
