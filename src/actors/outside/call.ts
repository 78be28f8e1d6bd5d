import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { createActor } from 'xstate';
import type { Origin, ToolEntry, ToolUse } from '../../contract/entry.ts';
import { isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { ToolRecord, ToolState } from '../../contract/statistics.ts';
import { head, headAndTail, oneLine } from '../../contract/text.ts';
import { dotted } from '../../machines/chart.ts';
import { outsideCallMachine } from '../../machines/outside-call.ts';
import type { CallEffects } from '../../store/rows.ts';
import { unifiedDiff } from '../../tools/files/diff.ts';
import { guessChecks } from '../../tools/policy/checks.ts';
import type { RunParts } from '../run/run-parts.ts';
import { noteDenial } from '../tool-call/denials.ts';
import { commandOf, newEffects } from '../tool-call/effects.ts';

const unreported = 'The outside agent did not report the end of this call. It may have had its effect.';

/** A call that an outside agent says that it makes. The Host runs nothing: it keeps an entry and a record in step. */
export class OutsideCall {
  /** All that was reported, the later over the earlier. */
  reported: ToolCallUpdate;
  readonly #actor = createActor(outsideCallMachine).start();
  readonly #seq: number;
  readonly #effects: CallEffects;
  #entry: ToolEntry | undefined;
  #revision = 0;
  #diffing: Promise<void> | undefined;

  constructor(
    toolCallId: string,
    private readonly run: RunParts,
    private readonly origin: Origin,
  ) {
    this.reported = { toolCallId };
    this.#seq = run.session.journal.nextSeq();
    this.#effects = newEffects(run, { isOutside: true });
  }

  get id(): string | undefined {
    return this.#entry?.id;
  }

  /** With its maker's name, so that nobody takes it for one of the Host's tools. */
  get name(): string {
    return `${this.origin.provider}:${this.reported.kind ?? 'other'}`;
  }

  get state(): string {
    return dotted(this.#actor.getSnapshot().value);
  }

  get isOpen(): boolean {
    return this.#actor.getSnapshot().matches('executing');
  }

  get hasRun(): boolean {
    const { value } = this.#actor.getSnapshot();
    return value === 'completed' || value === 'failed';
  }

  /** The files that it says that it works on. */
  get paths(): string[] {
    const { locations, content } = this.reported;
    return [...(locations ?? []), ...(content ?? []).filter((it) => it.type === 'diff')].map(
      ({ path }) => path,
    );
  }

  /** Call it once the turn is over. */
  showFiles(card: Pick<ToolUse, 'files' | 'fileCount'>): void {
    if (!this.#entry || !card.files) return;
    this.#entry = { ...this.#entry, tool: { ...this.#entry.tool, ...card } };
    this.run.session.transcript.change(this.#entry);
  }

  async diff(): Promise<string> {
    const changes = (this.reported.content ?? []).filter((it) => it.type === 'diff');
    const diffs = changes.map(({ path, oldText, newText }) =>
      unifiedDiff(path, oldText ?? undefined, newText),
    );
    return (await Promise.all(diffs)).join('');
  }

  update(update: ToolCallUpdate): void {
    const given = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    this.reported = { ...this.reported, ...Object.fromEntries(given) };
    this.#actor.send({ type: 'call.reported', status: this.reported.status });
    this.#record();
  }

  refuse(reason: string): void {
    this.#actor.send({ type: 'call.refused', reason });
    this.update(this.reported);
  }

  deny(reason: string): void {
    this.refuse(reason);
    if (this.#entry) noteDenial(this.run, this.#entry, reason);
  }

  /** The turn is over. */
  async finish(): Promise<void> {
    const before = this.#actor.getSnapshot().value;
    this.#actor.send({ type: 'turn.ended' });
    if (this.#actor.getSnapshot().value !== before) this.#record();
    await this.#diffing;
  }

  /** Writes the chart's state, with what was reported, to its entry and its record. */
  #record(): void {
    const { value, context } = this.#actor.getSnapshot();
    if (value === 'executing') this.#stage(value, '');
    else if (value === 'not_executed') this.#stage(value, context.refusal ?? '', { isError: true });
    else if (value === 'unknown') this.#stage(value, unreported, { isError: true });
    else if (value !== 'unreported') this.#stage('completed', this.#output, { isError: value === 'failed' });
    if (value === 'completed') this.#diffing = this.#addDiff();
  }

  async #addDiff(): Promise<void> {
    const { reported } = this;
    const diff = await this.diff();
    if (diff && reported === this.reported) this.#stage('completed', this.#output, { diff, isError: false });
  }

  get #output(): string {
    const { content, rawOutput } = this.reported;
    const texts = (content ?? []).flatMap((it) =>
      it.type === 'content' && it.content.type === 'text' ? [it.content.text] : [],
    );
    if (texts.length > 0 || rawOutput === undefined) return texts.join('\n');
    return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
  }

  #stage(status: ToolState, output: string, more?: Pick<ToolUse, 'isError' | 'diff'>): void {
    const { name, origin, run } = this;
    const { runId, session } = run;
    const { journal, transcript, clock } = session;
    const { toolCallId, title, rawInput = {} } = this.reported;
    const toolId = head(toolCallId, limits.nameLength);
    const input = isTooDeep(rawInput, limits.jsonDepth / 2) ? {} : rawInput;
    const about = { outside: { title: oneLine(title ?? '', limits.nameLength) } };
    const tool: ToolUse = { toolId, name, input, status, ...about, ...more };
    const text = headAndTail(output, limits.toolResultLength).toWellFormed();
    // Output that streams would otherwise cost a commit for each piece.
    if (this.#entry?.text === text && JSON.stringify(this.#entry.tool) === JSON.stringify(tool)) return;
    if (this.#entry) {
      this.#entry = { ...this.#entry, tool, text };
      transcript.change(this.#entry);
    } else this.#entry = transcript.append({ type: 'tool', text, runId, origin, tool });

    const { id, at } = this.#entry;
    const result = {
      text: head(text, limits.previewLength),
      totalLength: text.length,
      isError: !!tool.isError,
    };
    const record: ToolRecord = {
      ...{ id, toolId, runId, requestId: origin.requestId, name, state: status, sandbox: [] },
      ...(status !== 'executing' && { result, endedAt: clock.now() }),
      createdAt: at,
      revision: ++this.#revision,
    };
    // After a crash this row makes it `unknown`, as it would one of the Host's own calls.
    const effects = { ...this.#effects, command: this.#command(tool) };
    const row = { seq: this.#seq, record, state: status, effects };
    journal.count('tool_calls', row);
    session.receipts.noteCall(row);
  }

  #command({ status, isError, input }: ToolUse): CallEffects['command'] {
    if (this.reported.kind !== 'execute') return undefined;
    const { command = this.reported.title ?? '' } = Object(input);
    const text = [command].flat().join(' ');
    const running = commandOf(this.run, text, guessChecks(text));
    return status === 'completed'
      ? { ...running, ending: isError ? 'reported_failed' : 'reported_done' }
      : running;
  }
}
