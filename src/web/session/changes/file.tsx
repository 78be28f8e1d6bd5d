import { type CSSProperties, memo, type ReactNode, useState } from 'react';
import { sharedNote } from '../../../client/undo/changes.ts';
import { type Restore, undoFiles } from '../../../client/undo/restores.ts';
import { madeBy, shownPath } from '../../../client/undo/wording.ts';
import { limits } from '../../../contract/limits.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import type { Placed } from './comments.ts';
import type { ReviewFile } from './files.ts';
import { Lines } from './lines.tsx';

/** An agent's files are restored in its Session, so its own panel has `none`. */
export type Undoing = 'offered' | 'busy' | 'none';

interface Props {
  file: ReviewFile;
  comments: Placed[];
  isSplit: boolean;
  undoing: Undoing;
  onMore(file: ReviewFile): Promise<void>;
}

export const File = memo(({ file, comments, isSplit, undoing, onMore }: Props): ReactNode => {
  const pane = usePane();
  const { path, calls, unsure, twin } = file;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? (comments.length > 0 || (!twin && file.diff.length < limits.itemLength));
  return (
    <div
      className="review-file"
      data-key={file.key}
      style={{ '--rows': isOpen ? file.lines.length : 0 } as CSSProperties}
    >
      <div className="review-file-head">
        <button type="button" className="fold-summary" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
          <code>{visible(shownPath(path))}</code>
          {unsure && <span className="tag unsure">unsure</span>}
          {file.status !== 'modified' && <span className="tag">{statusOf(file)}</span>}
          <Counts file={file} />
        </button>
        {calls && <RestoreButton restore={undoFiles(pane, [path])} path={path} undoing={undoing} />}
      </div>
      {isOpen && <Lines file={file} isSplit={isSplit} comments={comments} />}
      <p className="hint">
        {isOpen && file.truncated && (
          <ActionButton className="link" action={() => onMore(file)}>
            Show more
          </ActionButton>
        )}
        {twin && (
          <span>
            Renamed {file.status === 'added' ? 'from' : 'to'} {visible(shownPath(twin))}, with the same
            content.
          </span>
        )}
        {calls && (
          <span className="clipped" title={visible(calls.map(({ label }) => label).join('\n'))}>
            by {visible(madeBy({ calls }))}
          </span>
        )}
        {unsure}
        {file.isShared && sharedNote}
      </p>
    </div>
  );
});

export function statusOf({ status, twin }: ReviewFile): string {
  if (!twin) return status;
  return status === 'added' ? 'renamed' : 'old name';
}

export function Counts({ file: { added, removed, isCut } }: { file: ReviewFile }): ReactNode {
  if (added + removed === 0) return null;
  return (
    <span className="diff-count">
      <ins>+{added}</ins> <del>−{removed}</del>
      {isCut && ' or more'}
    </span>
  );
}

interface RestoreProps {
  restore: Restore;
  path: string;
  undoing: Undoing;
}

export function RestoreButton({ restore, path, undoing }: RestoreProps): ReactNode {
  const { offerRestore } = usePane();
  if (undoing === 'none') return null;
  return (
    <button
      type="button"
      className="quiet"
      aria-label={`${restore.verb} ${visible(path)}`}
      disabled={undoing === 'busy'}
      onClick={() => offerRestore({ restore })}
    >
      {restore.verb}
    </button>
  );
}
