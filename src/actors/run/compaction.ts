import type { Entry } from '../../contract/entry.ts';
import { type ModelFailure, textOf } from '../../contract/model.ts';
import type { RunContext, RunError } from '../../contract/run.ts';
import { windowOf } from '../../providers/catalog.ts';
import { estimateText } from '../../providers/estimate.ts';
import { beforeCompaction } from '../shell-hooks/around-turns.ts';
import { chooseCut, tokensOf } from './cut.ts';
import { notePressure, type Prepared, prepareAsItIs, shrinkShortfall } from './prepare.ts';
import type { RunParts } from './run-parts.ts';
import { summaryRequest } from './summary-request.ts';

/** `result` has no `entryId` where the context stays as it was. Another try may mend a `failure`, but no `error`. */
type Outcome =
  { result: NonNullable<RunContext['result']> } | { failure: ModelFailure } | { error: RunError };

const unchanged: Outcome = { result: { text: '' } };
/** Under mere pressure, a request that could win less than this share of the window is not worth its cost. */
const worthwhile = 0.05;
/** The words that introduce a summary to the model. */
const summaryFrameTokens = 20;

/** One try at putting a summary in place of the older context: the work of a Run's `compacting` state. */
export class Compaction {
  /** How large the context was when a summary last brought nothing. */
  #futileAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly run: RunParts) {}

  async attempt(context: RunContext, signal: AbortSignal, instructions?: string): Promise<Outcome> {
    const { session, runId, authority, requests } = this.run;
    const { kind, overflow, compactions: tries } = context;
    const before = await prepareAsItIs(this.run, context.route);
    signal.throwIfAborted();
    const { route, entries } = before;
    const window = windowOf(route);
    const older = entries.slice(0, chooseCut(entries, { window, tries, runId }));
    const isMerePressure = kind === 'inputs' && !overflow;

    if (older.length === 0 && overflow) {
      const message = `${overflow.message} Compaction can't make room for it: shorten the message, or choose a model with a larger window.`;
      return { error: { ...overflow, message } };
    }
    if (older.length === 0 || (isMerePressure && !this.#isWorthIt(before, older))) {
      notePressure(session, before);
      return unchanged;
    }

    const isFirstTry = tries <= 1 && context.failures === 0 && !context.outage;
    const blocked = isFirstTry && (await beforeCompaction(this.run, instructions, signal));
    if (blocked && !isMerePressure) return { error: { kind: 'hook', message: blocked } };
    if (blocked) {
      session.transcript.append({ type: 'notice', text: blocked, runId });
      return this.#leave(before);
    }

    const request = summaryRequest(before.request, older, { window, tries, instructions });
    const outcome = await requests.send({ route, request, authority, signal });
    signal.throwIfAborted();
    const text = 'parts' in outcome ? textOf(outcome.parts).trim() : '';
    const saved = tokensOf(older) - estimateText(text) - summaryFrameTokens;
    if (text && saved > 0) return this.#replace(before, older, text, saved);
    if (text && !overflow) return this.#leave(before);

    const cause = 'failure' in outcome ? outcome.failure : useless(text);
    const message = `Compaction failed, and the context is as it was. ${cause.message}`;
    const isLasting = !cause.retryable && cause.kind !== 'context_overflow';
    if (!isMerePressure || !isLasting) return { failure: { ...cause, message } };
    // The request may still fit, so a summary that can't be had must not end the Run.
    session.transcript.append({ type: 'notice', text: message, runId });
    return this.#leave(before);
  }

  #isWorthIt({ route, tokens }: Prepared, older: Entry[]): boolean {
    const least = windowOf(route) * worthwhile;
    const atStake = tokensOf(older) + this.run.session.journal.row.estimateShortfall;
    return atStake >= least && tokens >= this.#futileAt + least;
  }

  #leave(before: Prepared): Outcome {
    this.#futileAt = before.tokens;
    notePressure(this.run.session, before);
    return unchanged;
  }

  #replace(before: Prepared, older: Entry[], text: string, saved: number): Outcome {
    const { session, runId } = this.run;
    const { row } = session.journal;
    const { system, tools, messages: messagesBefore } = before.breakdown;
    const messages = Math.max(0, messagesBefore - saved);
    shrinkShortfall(session, messagesBefore, messages);
    const tokens = system + tools + messages + row.estimateShortfall;
    const { id } = session.transcript.append({
      type: 'summary',
      text,
      runId,
      keptFromDepth: (older.at(-1) as Entry).depth + 1,
      tokensBefore: before.tokens,
      tokensAfter: tokens,
    });
    notePressure(session, { ...before, breakdown: { system, tools, messages }, tokens });
    return { result: { text, entryId: id } };
  }
}

function useless(summary: string): ModelFailure {
  const fault = summary ? 'a summary no shorter than the conversation' : 'an empty summary';
  return {
    kind: 'compaction',
    message: `The model gave ${fault}. Try again, or choose another model.`,
    retryable: false,
  };
}
