import { type ReactNode, useCallback, useState } from 'react';
import { hasCode } from '../../contract/errors.ts';
import type { Session } from '../../contract/session.ts';
import { committedByMerge, describeMerge, type MergeReport, unmergedWork } from '../../contract/worktree.ts';
import { visible } from '../session/text/visible.ts';
import { CancelButton, Dialog } from '../ui/dialog.tsx';
import { useRead } from '../ui/use-read.ts';
import { useDevice } from './device-context.tsx';
import { FormDialog } from './form-dialog.tsx';
import { titleOf } from './lists.ts';
import { Problem, useAttempt } from './problems.tsx';
import { go } from './route.ts';

interface Props {
  session: Session;
  branch: string;
  onClose(): void;
}

export function MergeDialog({ session: { id }, branch, onClose }: Props): ReactNode {
  const { client } = useDevice();
  const [report, setReport] = useState<MergeReport>();
  const { attempt, isPending, problem } = useAttempt();
  const { value: status, error } = useRead(useCallback(() => client.sessions.readWorktree(id), [client, id]));
  const warning = status && committedByMerge(status);
  return (
    <Dialog title={report ? 'Merge done' : 'Merge this worktree?'} onClose={onClose}>
      <div className="shell-form">
        {report ? (
          <Lines lines={describeMerge(report)} />
        ) : (
          <>
            <p>
              The work on <code>{visible(branch)}</code> goes into the branch that the Project has checked
              out. If anything conflicts, nothing is changed.
            </p>
            <p>{visible(warning ?? 'Anything uncommitted there by then is committed first.')}</p>
            {status && <Lines lines={unmergedWork({ ...status, loose: [] })} />}
            {problem}
            <Problem error={error} />
          </>
        )}
        <div className="dialog-actions">
          {report ? (
            <button type="button" onClick={onClose}>
              Done
            </button>
          ) : (
            <CancelButton isSent={isPending} onClose={onClose} />
          )}
          {!report && (
            <button
              type="button"
              className="primary"
              aria-busy={isPending}
              // Not before the person can see what it would commit.
              disabled={!status && !error}
              onClick={() => attempt(() => client.sessions.mergeWorktree(id).then(setReport))}
            >
              Merge
            </button>
          )}
        </div>
      </div>
    </Dialog>
  );
}

/** Unmerged work is listed, and discarded only once the box under it is ticked. */
export function DeleteWithWorktreeDialog({ session, branch, onClose }: Props): ReactNode {
  const { id: device, client } = useDevice();
  const { id } = session;
  const [refusals, setRefusals] = useState(0);
  const { value: status, error } = useRead(
    useCallback(() => client.sessions.readWorktree(id), [client, id, refusals]),
  );
  const isShared = status !== undefined && status.sharedWith.length > 0;
  const work = status && !isShared ? unmergedWork(status) : [];

  async function remove(discardWorktree: boolean): Promise<void> {
    try {
      await client.sessions.delete(id, { discardWorktree });
    } catch (refusal) {
      if (!hasCode(refusal, 'conflict') || Object(refusal).details.reason !== 'unmerged') throw refusal;
      setRefusals(refusals + 1);
      throw new Error('Nothing was deleted, since the worktree holds work that is not merged.');
    }
    go({ device });
  }

  return (
    <FormDialog
      title="Delete this Session?"
      verb="Delete"
      isDangerous
      onSubmit={(field) => remove(field('discard') === 'on')}
      onClose={onClose}
    >
      <p>
        <strong>{titleOf(session)}</strong>
      </p>
      <p>
        Its whole history is erased, and its background jobs end. This can't be undone. Its worktree and the
        branch <code>{visible(branch)}</code> {isShared ? 'stay, for the other Sessions there' : 'go with it'}
        .
      </p>
      {work.length > 0 && (
        <>
          <p>The worktree holds work that is not merged:</p>
          <Lines lines={work} />
          <label className="shell-check">
            <input type="checkbox" name="discard" required />
            Discard this work
          </label>
        </>
      )}
      <Problem error={error} />
    </FormDialog>
  );
}

function Lines({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className="worktree-lines" hidden={lines.length === 0}>
      {lines.map((line) => (
        <li key={line}>{visible(line)}</li>
      ))}
    </ul>
  );
}
