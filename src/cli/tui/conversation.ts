import type { ProductClient } from '../../client/node.ts';
import { endsAmong } from '../../contract/continuable.ts';
import type { Item } from '../../contract/item.ts';
import { limits } from '../../contract/limits.ts';
import { hasEnded, type RunSummary } from '../../contract/run.ts';
import { tail } from '../../contract/text.ts';
import type { View } from '../../contract/view.ts';
import { isOpen, Transcript } from '../print/transcript.ts';
import { endLines, footnotes, itemLines } from './draw/items.ts';
import { Reply } from './draw/reply.ts';
import { colors, marked } from './draw/text.ts';
import { lateFileLines } from './draw/tool.ts';
import type { Scrollback } from './scrollback.ts';

/** Sorts one branch's views into what is finished, which goes to the scrollback once, and what is still live. */
export class Conversation {
  private readonly transcript: Transcript;
  /** Items and Runs that are in the scrollback. */
  private readonly printed = new Set<string>();
  private readonly replies = new Map<string, Reply>();
  private open: Item[] = [];
  /** The newest words of reasoning that has outgrown the view. */
  private thought?: Item;
  private isOver = false;

  constructor(
    client: ProductClient,
    first: View,
    private readonly scrollback: Scrollback,
  ) {
    this.transcript = new Transcript(client, { sessionId: first.session.id });
    // These were rewound, or are older than the view.
    for (const run of first.runs) {
      const isShown = endsAmong(first.items, run) && first.items.some(({ runId }) => runId === run.runId);
      if (hasEnded(run) && !isShown) this.printed.add(run.runId);
    }
  }

  async advance(view: View): Promise<void> {
    const { discarded, fresh, amended } = await this.transcript.advance(view);
    const items = fresh.filter(({ id }) => !this.printed.has(id));
    for (const item of items.filter(({ type }) => type === 'assistant')) {
      const reply = this.replies.get(item.id) ?? new Reply();
      this.replies.set(item.id, reply);
      for await (const { text } of this.transcript.newText(item)) reply.add(text);
    }
    await this.followThought(items.at(-1));
    if (this.isOver) return;

    // A card in the scrollback can't be changed, so its files follow it.
    const late = amended.filter(({ id }) => this.printed.has(id));
    for (const id of discarded) this.discard(id);
    // Reasoning stays a draft until its whole reply is stored, but is over once something follows it.
    const firstOpen = items.findIndex(
      (item) => isOpen(item) && (item.type !== 'thinking' || item === items.at(-1)),
    );
    this.open = firstOpen < 0 ? [] : items.slice(firstOpen);
    for (const item of items.slice(0, items.length - this.open.length)) {
      this.endRuns(view, (run) => run.runId !== item.runId && run.since <= item.at);
      this.finish(item);
    }
    for (const item of late) this.scrollback.add((width, unfolded) => lateFileLines(item, width, unfolded));
    this.endRuns(view, (run) => !this.open.some(({ runId }) => runId === run.runId));
  }

  /** The head has moved, so what is still being read belongs to another branch. */
  end(): void {
    this.isOver = true;
  }

  /** The open items' lines. The first one's finished blocks are given only once, or again when all `isAnew`. */
  draw(width: number, isAnew: boolean, isInterrupted: boolean): { finished: string[]; live: string[] } {
    const replyOf = (item?: Item): Reply | undefined => item && this.replies.get(item.id);
    const first = replyOf(this.open[0]);
    if (isAnew) first?.restart();
    else if (isInterrupted) first?.interrupt();
    return {
      finished: first?.takeFinished(width) ?? [],
      live: this.open.flatMap(
        (item) =>
          replyOf(item)?.live(width) ??
          itemLines(item.id === this.thought?.id ? this.thought : item, width, false),
      ),
    };
  }

  /** The open items, whole and unfolded. It gives nothing up. */
  unfinished(width: number): string[] {
    return this.open.flatMap((item) =>
      itemLines(
        { ...item, text: tail(this.replies.get(item.id)?.text ?? item.text, limits.itemLength) },
        width,
        true,
      ),
    );
  }

  private async followThought(item?: Item): Promise<void> {
    if (item?.type !== 'thinking' || !item.streaming || item.text.length === item.totalLength) return;
    for await (const { text } of this.transcript.newText(item))
      this.thought = { ...item, text: tail((this.thought?.text ?? '') + text, limits.previewLength) };
  }

  private finish(item: Item): void {
    const { scrollback } = this;
    const reply = this.replies.get(item.id);
    this.replies.delete(item.id);
    this.printed.add(item.id);
    const whole = { ...item, text: reply?.text ?? item.text, streaming: false };
    scrollback.add(
      (width, unfolded) => itemLines(whole, width, unfolded),
      reply && ((width) => [...reply.open(width), ...footnotes(item)]),
    );
  }

  /** What a failed attempt printed can't be taken back. */
  private discard(itemId: string): void {
    const reply = this.replies.get(itemId);
    if (!reply) return;
    this.replies.delete(itemId);
    const { yellow } = colors;
    this.scrollback.add(
      () => [],
      (width) => [
        ...reply.open(width),
        '',
        ...marked(yellow('!'), 'That reply was cut short, and does not count.', width, yellow),
      ],
    );
  }

  private endRuns({ runs, items }: View, isDue: (run: RunSummary) => boolean): void {
    for (const run of runs) {
      if (!hasEnded(run) || this.printed.has(run.runId) || !isDue(run)) continue;
      this.printed.add(run.runId);
      const isErrorShown = items.some(
        ({ runId, text }) => runId === run.runId && text === run.error?.message,
      );
      this.scrollback.add((width) => endLines(run, isErrorShown, width));
    }
  }
}
