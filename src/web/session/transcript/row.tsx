import { memo, type ReactNode } from 'react';
import type { Item, RunSummary } from '../../../contract/index.ts';
import { oneLine } from '../../../contract/text.ts';
import { Fold } from '../text/fold.tsx';
import { Markdown } from '../text/markdown.tsx';
import { visible } from '../text/visible.ts';
import { Actions } from './actions.tsx';
import { Attachments } from './attachments.tsx';
import { Paged } from './paged.tsx';
import { ReceiptFold } from './receipt.tsx';
import { RunEnd } from './run-end.tsx';
import { Said } from './said.tsx';
import { ToolCard } from './tool-card.tsx';

interface Props {
  item: Item;
  /** The Run that ended with this item. */
  end?: RunSummary;
  canContinue: boolean;
  /** Whether it is a person's own `!command`. */
  isByHand: boolean;
  isFound: boolean;
}

const labels: Record<Item['type'], string> = {
  user: 'You',
  assistant: 'Reply',
  thinking: 'Reasoning',
  tool: 'Tool call',
  notice: 'Notice',
  error: 'Error',
  summary: 'Summary',
};

/** Views share their unchanged items, so a delta renders one row. */
export const Row = memo(
  ({ item, end, canContinue, isByHand, isFound }: Props): ReactNode => (
    <article
      className={`item item-${item.from ? 'message' : item.type}`}
      aria-label={item.from ? 'Message' : labels[item.type]}
      aria-busy={item.streaming}
      aria-current={isFound || undefined}
      data-item={item.id}
      tabIndex={isFound ? -1 : undefined}
    >
      {item.tool && <ToolCard item={item} tool={item.tool} isByHand={isByHand} />}
      {/* A Run's end has its error in it. */}
      {!item.tool && !(item.type === 'error' && end?.error) && <Body item={item} />}
      {item.attachments && <Attachments attachments={item.attachments} />}
      {item.partial && item.type === 'assistant' && <p className="partial">The reply was cut off here.</p>}
      {item.receipt && <ReceiptFold receipt={item.receipt} />}
      {end?.receipt && <ReceiptFold receipt={end.receipt} />}
      <footer>
        {end && <RunEnd run={end} canContinue={canContinue} />}
        {(item.type === 'user' || item.type === 'assistant') && !item.streaming && <Actions item={item} />}
      </footer>
    </article>
  ),
);

function Body({ item }: { item: Item }): ReactNode {
  const markdown = (
    <Paged item={item}>{(text) => <Markdown text={text} isStreaming={item.streaming} />}</Paged>
  );
  if (item.type === 'assistant') return markdown;
  if (item.type === 'thinking' || item.type === 'summary') {
    const title = item.type === 'summary' ? 'Context compacted' : item.streaming ? 'Thinking…' : 'Reasoning';
    const summary = (
      <>
        <b>{title}</b>
        <span className="clipped">{visible(oneLine(item.text, 160))}</span>
      </>
    );
    return (
      <Fold className="aside" summary={summary}>
        {markdown}
      </Fold>
    );
  }
  return <Said item={item} />;
}
