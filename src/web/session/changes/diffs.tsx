import type { ReactNode, Ref } from 'react';
import { commitsTitle, othersTitle, ownTitle } from '../../../client/undo/changes.ts';
import { redoFiles } from '../../../client/undo/restores.ts';
import { commitLine } from '../../../client/undo/wording.ts';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { CommentBox } from './comment-box.tsx';
import type { Placed } from './comments.ts';
import { File, RestoreButton, type Undoing } from './file.tsx';
import type { Review, ReviewFile } from './files.ts';

interface Props {
  ref: Ref<HTMLElement>;
  review: Review;
  /** The comments whose lines are in no diff. */
  strays: Placed[];
  commentsOn(file: ReviewFile): Placed[];
  isSplit: boolean;
  undoing: Undoing;
  onMore(file: ReviewFile): Promise<void>;
}

/** This Session's changes, and then the rest of the working tree. */
export function Diffs({ ref, review, strays, commentsOn, ...shared }: Props): ReactNode {
  const pane = usePane();
  const { own, others, othersNote } = review.changes;
  const draw = (file: ReviewFile): ReactNode => (
    <File key={file.key} file={file} comments={commentsOn(file)} {...shared} />
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keys can scroll it
    <section ref={ref} className="review-files review-scroller" aria-label="Diffs" tabIndex={0}>
      {own.files.length + others.length > 0 && (
        <p className="hint review-how">
          Pick a line's number to comment. <span className="for-keys">Shift makes a range.</span>
        </p>
      )}
      {strays.length > 0 && <h3>Comments on lines that are no longer shown. They are sent too</h3>}
      {strays.map((comment) => (
        <CommentBox key={comment.id} comment={comment} />
      ))}
      <h3>{ownTitle(own)}</h3>
      {review.own.map(draw)}
      <List
        title="Undone"
        rows={own.undone}
        after={(path) => (
          <RestoreButton restore={redoFiles(pane, [path])} path={path} undoing={shared.undoing} />
        )}
      />
      <List title={commitsTitle(own)} rows={own.commits.map(commitLine)} />
      {(others.length > 0 || !othersNote) && <h3>{othersTitle(others)}</h3>}
      {othersNote && <p className="hint">{visible(othersNote)}</p>}
      {review.others.map(draw)}
    </section>
  );
}

function List({
  title,
  rows,
  after,
}: {
  title: string;
  rows: string[];
  after?(row: string): ReactNode;
}): ReactNode {
  return (
    rows.length > 0 && (
      <>
        <h3>{title}</h3>
        <ul className="change-list">
          {rows.map((row) => (
            <li key={row}>
              <code className="clipped">{visible(row)}</code>
              {after?.(row)}
            </li>
          ))}
        </ul>
      </>
    )
  );
}
