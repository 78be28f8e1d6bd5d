import { memo, type ReactNode } from 'react';
import { shownPath } from '../../../client/undo/wording.ts';
import { counted } from '../../../contract/text.ts';
import { visible } from '../text/visible.ts';
import type { Placed } from './comments.ts';
import { Counts, statusOf } from './file.tsx';
import type { ReviewFile } from './files.ts';

interface Props {
  groups: [title: string, files: ReviewFile[]][];
  commentsOn(file: ReviewFile): Placed[];
  onJump(key: string): void;
}

export function FileList({ groups, commentsOn, onJump }: Props): ReactNode {
  return (
    <nav className="review-list" aria-label="Files">
      {groups
        .filter(([, files]) => files.length > 0)
        .map(([title, files]) => (
          <div key={title}>
            <p className="hint">{title}</p>
            <ul>
              {files.map((file) => (
                <Entry key={file.key} file={file} comments={commentsOn(file).length} onJump={onJump} />
              ))}
            </ul>
          </div>
        ))}
    </nav>
  );
}

type EntryProps = Pick<Props, 'onJump'> & { file: ReviewFile; comments: number };

const Entry = memo(({ file, comments, onJump }: EntryProps): ReactNode => {
  const path = visible(shownPath(file.path));
  const name = path.lastIndexOf('/') + 1;
  return (
    <li>
      <button type="button" title={path} onClick={() => onJump(file.key)}>
        <span className="clipped">{path.slice(name)}</span> <Counts file={file} />{' '}
        <span className="clipped hint review-where">
          <span className={`review-${file.twin ? 'modified' : file.status}`}>{statusOf(file)}</span>{' '}
          {comments > 0 && <b>{counted(comments, 'comment')} </b>}
          {path.slice(0, name)}
        </span>
      </button>
    </li>
  );
});
