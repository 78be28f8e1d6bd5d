import { type ReactNode, useCallback, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { counted } from '../../../contract/text.ts';
import { Problem } from '../../shell/problems.tsx';
import { MergeDialog } from '../../shell/worktree-dialogs.tsx';
import { usePane } from '../pane.ts';
import type { PanelProps } from '../panels/props.ts';
import { visible } from '../text/visible.ts';
import { type Placed, place } from './comments.ts';
import { CommitForm } from './commit-form.tsx';
import { Diffs } from './diffs.tsx';
import { FileList } from './file-list.tsx';
import type { ReviewFile } from './files.ts';
import { noComments } from './lines.tsx';
import { SendBar } from './send-bar.tsx';
import { useUnsent } from './unsent.ts';
import { useLayout } from './use-layout.ts';
import { useReview } from './use-review.ts';
import './changes.css';

/** Where a person reads what changed, comments on it, and undoes, commits or merges it. */
export default function Changes({ projectId, rootId, isBusy, step }: PanelProps): ReactNode {
  const pane = usePane();
  const [refreshes, setRefreshes] = useState(0);
  const { review, error, readMore } = useReview(projectId, `${step} ${refreshes}`);
  const { measure, isWide, isSplit, toggle } = useLayout();
  const [open, setOpen] = useState<'list' | 'commit' | 'merge'>();
  const [done, setDone] = useState<string>();
  const diffs = useRef<HTMLElement>(null);
  const files = review ? [...review.own, ...review.others] : [];
  const comments = useUnsent().comments.map((comment) => place(comment, files));
  const session = pane.branch.getSnapshot().view?.session;
  const isRoot = rootId === pane.sessionId;

  function commentsOn({ key }: ReviewFile): Placed[] {
    const some = comments.filter(({ place }) => place?.key === key);
    return some.length > 0 ? some : noComments;
  }

  const jump = useCallback((key: string) => {
    flushSync(() => setOpen(undefined));
    const file = diffs.current?.querySelector(`[data-key="${CSS.escape(key)}"]`);
    const summary = file?.querySelector('button');
    if (summary?.ariaExpanded === 'false') flushSync(() => summary.click());
    file?.scrollIntoView();
    summary?.focus({ preventScroll: true });
  }, []);

  function close(what?: string): void {
    flushSync(() => setOpen(undefined));
    setDone(what);
    setRefreshes((count) => count + 1);
    diffs.current?.focus();
  }

  return (
    <div ref={measure} className="review" data-wide={isWide} data-open={open}>
      {review && open !== 'commit' && (
        <div className="review-bar">
          {!isWide && files.length > 0 && (
            <button
              type="button"
              className="quiet"
              aria-expanded={open === 'list'}
              onClick={() => setOpen(open === 'list' ? undefined : 'list')}
            >
              {counted(files.length, 'file')}
            </button>
          )}
          <button type="button" className="quiet" aria-pressed={isSplit} onClick={toggle}>
            Side by side
          </button>
          <button type="button" className="quiet" onClick={() => setRefreshes(refreshes + 1)}>
            Refresh
          </button>
          <span className="review-gap" />
          {isRoot && Boolean(review.changes.uncommitted?.length) && (
            <button type="button" disabled={isBusy} onClick={() => setOpen('commit')}>
              Commit…
            </button>
          )}
          {isRoot && session?.worktree && (
            <button type="button" disabled={isBusy} onClick={() => setOpen('merge')}>
              Merge…
            </button>
          )}
          <SendBar comments={comments} />
        </div>
      )}
      <Problem error={error} />
      {!review && !error && <p className="review-done">Reading…</p>}
      {done && open !== 'commit' && (
        <details className="review-done">
          <summary>
            <span role="status">{visible(done.slice(0, done.indexOf('\n')))}</span>
          </summary>
          <pre className="verbatim">{visible(done.slice(done.indexOf('\n') + 1))}</pre>
        </details>
      )}
      {review && open === 'commit' && (
        <CommitForm review={review} isSplit={isSplit} isBusy={isBusy} onClose={close} />
      )}
      {review && (
        <div className="review-body">
          {files.length > 0 && (isWide || open === 'list') && (
            <FileList
              groups={[
                ['This Session', review.own],
                ['Other changes', review.others],
              ]}
              commentsOn={commentsOn}
              onJump={jump}
            />
          )}
          <Diffs
            ref={diffs}
            review={review}
            strays={comments.filter(({ place }) => !place)}
            commentsOn={commentsOn}
            isSplit={isSplit}
            undoing={!isRoot ? 'none' : isBusy ? 'busy' : 'offered'}
            onMore={readMore}
          />
        </div>
      )}
      {open === 'merge' && session?.worktree && (
        <MergeDialog session={session} branch={session.worktree.branch} onClose={() => close()} />
      )}
    </div>
  );
}
