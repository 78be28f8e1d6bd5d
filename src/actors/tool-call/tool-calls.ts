import type { Origin, ToolEntry, ToolUse } from '../../contract/entry.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { isRecord, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { ProviderData } from '../../contract/model.ts';
import type { UnfinishedRun } from '../../store/queries.ts';
import type { RunParts } from '../run/run-parts.ts';
import { showNotes } from './checkpoint.ts';
import { ToolCallActor } from './tool-call.ts';

export type NewToolCall = Pick<ToolUse, 'toolId' | 'name' | 'input' | 'inputError' | 'check' | 'fills'> & {
  providerData?: ProviderData;
};

const notRun = {
  stopped: 'Not run: the turn was stopped first.',
  steered: 'Not run: the user sent a new message first.',
  ended: 'Not run: the turn ended first.',
};

/** The tool calls of a Run that have yet to end. */
export class ToolCalls {
  /** A call's end went unseen. A command's does not count, since its process can be looked for. */
  anyCutOff = false;
  readonly #calls = new Map<string, ToolCallActor>();

  constructor(
    private readonly run: RunParts,
    private readonly onEnded: (entry: ToolEntry, confirmed: boolean, isLast: boolean) => void,
  ) {
    showNotes(run);
  }

  get anyExecuting(): boolean {
    return [...this.#calls.values()].some((call) => call.isExecuting);
  }

  /**
   * Stores a call, as `prepared`, and gives its id. A person's own call, or a check, has no origin.
   * Its slips are mended here, so that all that judges, shows or undoes it sees one spelling.
   */
  add({ toolId, name, input, inputError, check, fills, providerData }: NewToolCall, origin?: Origin): string {
    const { session, runId } = this.run;
    const tool: ToolUse = { toolId, name, input, inputError, check, fills, status: 'prepared' };
    // Neither the store nor a provider would take it back.
    if (isTooDeep(input)) {
      Object.assign(tool, { input: {}, inputError: `They nest deeper than ${limits.jsonDepth} levels.` });
    }
    const mended = this.run.toolset.resolve(tool);
    const isMended = mended.name !== name || mended.input !== tool.input;
    if (isMended && providerData && isRecord(input)) tool.sent = { name, input: tool.input };
    Object.assign(tool, mended);
    const entry = session.transcript.append({ type: 'tool', text: '', runId, origin, providerData, tool });
    this.restore({ entry });
    return entry.id;
  }

  restore(
    from: Pick<UnfinishedRun['calls'][number], 'entry'> & Partial<UnfinishedRun['calls'][number]>,
  ): void {
    const { id } = from.entry;
    const call: ToolCallActor = new ToolCallActor(this.run, from.entry, from.row, (confirmed) => {
      this.#calls.delete(id);
      this.anyCutOff ||= call.wasCutOff;
      this.onEnded(call.entry, confirmed, this.#calls.size === 0);
    });
    this.#calls.set(id, call);
    call.start();
  }

  /** Neighbours that change nothing share a group. Every other call is a group of its own. */
  inGroups(ids: string[]): string[][] {
    const groups: string[][] = [];
    let shared: string[] | undefined;
    for (const id of ids) {
      const parallel = this.#calls.get(id)?.tool?.parallel;
      if (parallel && shared) shared.push(id);
      else groups.push([id]);
      shared = parallel ? groups.at(-1) : undefined;
    }
    return groups;
  }

  start(ids: string[]): void {
    if (this.run.session.queue.waiting('steer').length > 0) this.skipForSteer();
    for (const id of ids) this.#calls.get(id)?.takeTurn();
  }

  answer(interaction: Interaction): void {
    this.#calls.get(interaction.toolCallId ?? '')?.answer(interaction);
  }

  skipForSteer(): void {
    for (const call of this.#calls.values()) call.skip(notRun.steered);
  }

  stop(): void {
    for (const call of this.#calls.values()) call.stop(notRun.stopped);
  }

  /** The Run is over. What never started is `not_executed`, and the rest `unknown`. */
  giveUp(): void {
    for (const call of this.#calls.values()) {
      call.send({ type: 'call.refused', reason: notRun.ended });
      call.send({ type: 'owner.lost' });
    }
  }

  close(): void {
    for (const call of this.#calls.values()) call.close();
  }
}
