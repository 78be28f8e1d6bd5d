import { patiently } from '../../client/away.ts';
import type { ProductClient } from '../../client/node.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { Item } from '../../contract/item.ts';
import { limits } from '../../contract/limits.ts';
import type { View } from '../../contract/view.ts';

type Tool = NonNullable<Item['tool']>;

/** One step of a Run, as `--json` prints it. */
export type Step =
  | { type: 'text'; itemId: string; text: string }
  /** The attempt that streamed this item failed, and another takes its place. */
  | { type: 'discarded'; itemId: string }
  | ({ type: 'tool'; itemId: string; text: string } & Omit<Tool, 'progress'>)
  | { type: 'notice'; text: string; joinsReplies?: boolean };

/** Whether an item may still change. */
export function isOpen({ streaming, tool }: Item): boolean {
  return Boolean(streaming) || tool?.status === 'prepared' || tool?.status === 'executing';
}

/** Turns whole, bounded views into the steps of one Run: each step once, and none left out. */
export class Transcript {
  /** How much of each item's text has been given, or which of a tool's states. */
  private readonly given = new Map<string, number | Tool['status']>();
  private readonly drafts = new Set<string>();
  /** An outside agent's calls that have ended. Their files are known only at the end of its turn. */
  private readonly awaitingFiles = new Set<string>();

  constructor(
    private readonly client: ProductClient,
    /** With no Input, `advance` follows the whole Session. */
    private readonly input: { sessionId: string; inputId?: string; runId?: string },
    /**
     * The entry up to which nothing more will change. It starts as the head before the Input was sent.
     * Left out, the transcript starts with its first view.
     */
    private settled?: string | null,
  ) {}

  async *stepsTo(view: View): AsyncGenerator<Step> {
    const { discarded, fresh, amended } = await this.advance(view);
    for (const itemId of discarded) yield { type: 'discarded', itemId };
    for (const { id } of amended) this.given.delete(id);
    for (const item of [...amended, ...fresh]) {
      if (item.runId === this.input.runId) yield* this.stepsOf(item);
    }
  }

  /** The drafts that are gone since the last view, the items that may have changed, and ended calls that now have files. */
  async advance(view: View): Promise<{ discarded: string[]; fresh: Item[]; amended: Item[] }> {
    const items = [...(await this.missedBefore(view)), ...view.items];
    const discarded = [...this.drafts].filter((itemId) => !items.some(({ id }) => id === itemId));
    for (const itemId of discarded) this.drafts.delete(itemId);
    const fresh = items.slice(items.findIndex(({ id }) => id === this.settled) + 1);
    const open = items.findIndex(isOpen);
    this.settled = (open < 0 ? items.at(-1) : items[open - 1])?.id ?? this.settled;
    const amended = items.filter(({ id, tool }) => tool?.files && this.awaitingFiles.delete(id));
    for (const item of fresh) {
      if (item.tool?.outside && !item.tool.files && !isOpen(item)) this.awaitingFiles.add(item.id);
    }
    return { discarded, fresh, amended };
  }

  private async *stepsOf(item: Item): AsyncGenerator<Step> {
    const { id: itemId, type, text, tool } = item;
    if (type === 'assistant') {
      yield* this.newText(item);
    } else if (tool && tool.status !== 'prepared' && this.given.get(itemId) !== tool.status) {
      this.given.set(itemId, tool.status);
      const { progress: _, ...facts } = tool;
      yield { type: 'tool', itemId, ...facts, text };
    } else if ((type === 'notice' || type === 'summary') && !this.given.has(itemId)) {
      this.given.set(itemId, text.length);
      const { joinsReplies } = item;
      yield { type: 'notice', text: type === 'notice' ? text : 'The context was compacted.', joinsReplies };
    }
  }

  /** What has not yet been given of an item's text. */
  async *newText(item: Item): AsyncGenerator<Extract<Step, { type: 'text' }>> {
    if (item.streaming) this.drafts.add(item.id);
    else this.drafts.delete(item.id);
    let offset = Number(this.given.get(item.id) ?? 0);
    while (offset < item.totalLength) {
      const rest = item.text.slice(offset) || (await this.readFrom(item, offset));
      // Half a character, or half a line end, waits for its other half.
      const text = item.streaming ? rest.replace(/[\r\ud800-\udbff]$/, '') : rest;
      if (!text) return;
      offset += text.length;
      this.given.set(item.id, offset);
      yield { type: 'text', itemId: item.id, text };
    }
  }

  /** The text past the view's bound. A draft may be gone by now, which a later view will show. */
  private async readFrom(item: Item, offset: number): Promise<string> {
    try {
      return (await patiently(() => this.client.sessions.readItem(this.input.sessionId, item.id, { offset })))
        .text;
    } catch (error) {
      if (item.streaming && error instanceof TroupeError && error.code !== 'host_unavailable') return '';
      throw error;
    }
  }

  /** The entries that slid out of the view unseen, as during a lost connection. */
  private async missedBefore({ items }: View): Promise<Item[]> {
    const { inputId } = this.input;
    const isKnown = (item: Item): boolean =>
      this.settled === null ? inputId !== undefined && item.inputId === inputId : item.id === this.settled;
    if (this.settled === undefined || items.length === 0 || items.some(isKnown)) return [];
    const missed: Item[] = [];
    let cursor: string | undefined;
    do {
      const page = await patiently(() =>
        this.client.sessions.readHistory(this.input.sessionId, { cursor, limit: limits.pageRecords }),
      );
      missed.unshift(...page.items);
      cursor = page.items.some(isKnown) ? undefined : page.nextCursor;
    } while (cursor);
    const overlap = missed.findIndex(({ id }) => id === items[0]?.id);
    return overlap < 0 ? missed : missed.slice(0, overlap);
  }
}
