// A file's diff. Its rows are drawn in batches as they near the screen, so its size costs the page little.
import { Fragment, memo, type ReactNode, startTransition, useEffect, useMemo, useRef, useState } from 'react';
import { limits } from '../../../contract/limits.ts';
import { counted, head } from '../../../contract/text.ts';
import { inPieces } from '../text/pieces.tsx';
import { visible } from '../text/visible.ts';
import { CommentBox } from './comment-box.tsx';
import { isOn, type Placed, signs } from './comments.ts';
import type { ReviewFile } from './files.ts';
import { type Line, type Row, rowsOf } from './parse.ts';
import { usePicking } from './use-picking.ts';

import './lines.css';

export const noComments: Placed[] = [];

interface Props {
  file: ReviewFile;
  isSplit: boolean;
  /** Without them it is only to be read. */
  comments?: Placed[];
}

export function Lines({ file, isSplit, comments }: Props): ReactNode {
  const { stretching, setStretching, onClick, onKeyDown } = usePicking(file, comments ?? noComments);
  const batches = useMemo(() => {
    // A file with one side would leave half of the width empty.
    const rows = rowsOf(file.lines, isSplit && file.status === 'modified');
    return Array.from({ length: Math.ceil(rows.length / limits.reviewRows) }, (_, index) => {
      const some = rows.slice(index * limits.reviewRows, (index + 1) * limits.reviewRows);
      const places = some.flat().flatMap((line) => line?.at ?? []);
      return { index, rows: some, first: Math.min(...places), last: Math.max(...places) };
    });
  }, [file, isSplit]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the events are those of the buttons in it
    <div className="review-lines" onClick={onClick} onKeyDown={onKeyDown}>
      {batches.map(({ index, rows, first, last }) => {
        const within = comments?.filter(({ place }) => place && place.first <= last && place.last >= first);
        return (
          <Batch
            key={index}
            rows={rows}
            comments={within?.length === 0 ? noComments : within}
            stretching={stretching}
            onStretch={setStretching}
          />
        );
      })}
    </div>
  );
}

interface BatchProps {
  rows: Row[];
  comments?: Placed[];
  stretching?: string;
  onStretch(id: string | undefined): void;
}

const Batch = memo(({ rows, comments, stretching, onStretch }: BatchProps): ReactNode => {
  const box = useRef<HTMLDivElement>(null);
  const [wasNear, setNear] = useState(false);
  useEffect(() => {
    if (wasNear || !box.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((it) => it.isIntersecting) && startTransition(() => setNear(true)),
      { root: box.current.closest('.review-scroller'), rootMargin: '50% 0px' },
    );
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [wasNear]);
  if (!wasNear && !comments?.length)
    return <div ref={box} style={{ height: `calc(${rows.length} * var(--row))` }} />;

  // Tab stops once in a batch, and the arrows go on from there.
  const stop = rows.findIndex(([first]) => first?.kind !== 'note');
  return (
    <div ref={box}>
      {rows.map((row, index) => (
        <Fragment key={(row[0] ?? row[1])?.at}>
          <div className="review-row">
            {row.map((line, column) => {
              const isOld = row.length === 2 ? column === 0 : line?.kind === 'removed';
              const side = isOld ? 'old' : 'new';
              const isMarked = ({ place, side: its }: Placed): boolean =>
                Boolean(
                  line && place && line.at >= place.first && line.at <= place.last && isOn(its, line),
                ) &&
                (row.length === 1 || its === side || its === 'both');
              return (
                <Cell
                  key={side}
                  line={line}
                  side={side}
                  isMarked={comments?.some(isMarked) ?? false}
                  tabIndex={comments && (index === stop && column === (row[1] ? 1 : 0) ? 0 : -1)}
                />
              );
            })}
          </div>
          {comments
            ?.filter(({ place }) => row.some((line) => line?.at === place?.last))
            .map((it) => (
              <CommentBox
                key={it.id}
                comment={it}
                isStretching={it.id === stretching}
                onStretch={onStretch}
              />
            ))}
        </Fragment>
      ))}
    </div>
  );
});

interface CellProps {
  line?: Line;
  side: 'old' | 'new';
  isMarked: boolean;
  /** Of its number, which without one is no button. */
  tabIndex?: number;
}

const Cell = memo(({ line, side, isMarked, tabIndex }: CellProps): ReactNode => {
  const [length, setLength] = useState<number>(limits.reviewLineLength);
  if (!line) return <div className="review-cell blank" />;
  const { kind, at, text, ending } = line;
  if (kind === 'note') return <div className="review-cell note">{visible(text)}</div>;
  const shown = head(text, length);
  return (
    <div className={`review-cell ${kind}`} data-marked={isMarked || undefined}>
      {tabIndex === undefined ? (
        <span>{line[side]}</span>
      ) : (
        <button
          type="button"
          className="review-number"
          tabIndex={tabIndex}
          data-at={at}
          data-side={side}
          aria-label={`Comment on ${side === 'old' ? 'old ' : ''}line ${line[side]}`}
        >
          {line[side]}
        </button>
      )}
      <code>
        <span className="review-sign">{signs[kind]}</span>
        {inPieces(withSigns(shown))}
        {shown.length < text.length && (
          <button type="button" className="link" onClick={() => setLength(length * 10)}>
            … {counted(text.length - shown.length, 'more character')}
          </button>
        )}
        {ending && <span className="tag">{ending}</span>}
      </code>
    </div>
  );
});

/** In code, what has no width counts too. The joiners are left, since emoji and some scripts are made with them. */
function withSigns(text: string): string {
  return visible(text).replace(
    /(?!\u200c|\u200d)[\p{Cf}\p{Zl}\p{Zp}]/gu,
    (it) => `<U+${it.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}
