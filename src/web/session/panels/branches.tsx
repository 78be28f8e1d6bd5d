import { type ReactNode, useCallback } from 'react';
import { returnWithFiles } from '../../../client/undo/restores.ts';
import { Unread } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import type { PanelProps } from './props.ts';

/** The branches that rewinds left, each by its last entry. */
export function Branches({ isBusy, step }: PanelProps): ReactNode {
  const pane = usePane();
  const { client, sessionId } = pane;
  const { value, error } = useRead(
    useCallback(() => client.sessions.readLineage(sessionId), [client, sessionId, step]),
  );
  if (error || !value) return <Unread error={error} />;
  const left = value.branches.filter(({ active }) => !active);
  if (left.length === 0) return <p>No rewind has left a branch.</p>;
  return (
    <>
      <p className="hint">
        Returning keeps the present branch here. Files stay as they are, unless you return with its files.
      </p>
      <ul className="branches">
        {left.map(({ leafId, text, asked, at }) => (
          <li key={leafId}>
            <div>
              {asked && asked !== text && <p className="clipped">You: {visible(asked)}</p>}
              <p className="clipped">{visible(text)}</p>
              <p className="hint">{new Date(at).toLocaleString()}</p>
            </div>
            <ActionButton
              disabled={isBusy}
              action={() => client.sessions.selectBranch(sessionId, { leafId, expectedHead: value.head })}
            >
              Return
            </ActionButton>
            <button
              type="button"
              disabled={isBusy}
              onClick={() =>
                pane.offerRestore({ restore: returnWithFiles(pane, { leafId, text }, value.head) })
              }
            >
              With its files
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
