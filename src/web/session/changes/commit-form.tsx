import { type ReactNode, useMemo, useState, useSyncExternalStore } from 'react';
import { newId } from '../../../client/new-id.ts';
import { shownPath } from '../../../client/undo/wording.ts';
import { hasCode } from '../../../contract/errors.ts';
import { counted } from '../../../contract/text.ts';
import { useAttempt } from '../../shell/problems.tsx';
import { type Pane, usePane } from '../pane.ts';
import { Fold } from '../text/fold.tsx';
import { visible } from '../text/visible.ts';
import { Counts } from './file.tsx';
import { type Review, type ReviewFile, reviewFile } from './files.ts';
import { Lines } from './lines.tsx';
import { UnsavedWarning } from './send-bar.tsx';
import { unsentOf, useUnsent } from './unsent.ts';

interface Props {
  review: Review;
  isSplit: boolean;
  isBusy: boolean;
  /** With what was done, if anything. */
  onClose(done?: string): void;
}

const whileAsking =
  'The commit waits for your answer below. Its script checks that the files are still as shown, and then runs git commit with your hooks.';

const focus = (field: HTMLElement | null): void => field?.focus();

/** It is no dialog, since the commit may ask for leave to run, and that prompt must stay in reach. */
export function CommitForm({ review, isSplit, isBusy, onClose }: Props): ReactNode {
  const pane = usePane();
  const { commitMessage: message } = useUnsent();
  // The files as they were shown when it opened. The Host refuses any that have changed since.
  const [shown] = useState(review);
  const offers = useMemo(() => offersOf(shown), [shown]);
  const [chosen, setChosen] = useState(() => new Set(offers.flatMap(({ file, why }) => (why ? [] : file))));
  const [unanswered, setUnanswered] = useState<{ requestId: string; content: string }>();
  const { attempt, isPending, problem } = useAttempt();
  const { branch } = pane;
  const isAsking = useSyncExternalStore(
    branch.subscribe,
    () => branch.getSnapshot().view?.session.status === 'waiting',
  );
  const possible = offers.flatMap(({ file }) => (file.version ? file : []));

  async function commit(): Promise<void> {
    const files = possible
      .filter((it) => chosen.has(it))
      .map(({ path, version = '' }) => ({ path, version }));
    const content = JSON.stringify([message, files]);
    const requestId = unanswered?.content === content ? unanswered.requestId : newId();
    try {
      const made = await pane.client.sessions.commit(pane.sessionId, { requestId, message, files });
      const unsent = unsentOf(pane);
      if (unsent.getSnapshot().commitMessage === message) unsent.change({ commitMessage: '' });
      onClose(
        `Committed ${counted(files.length, 'file')} as ${made.id.slice(0, 7)}: ${made.subject}\n${made.output}`,
      );
    } catch (error) {
      const isLost = hasCode(error, 'outcome_unknown');
      setUnanswered(isLost ? { requestId, content } : undefined);
      throw isLost
        ? new Error('The connection was lost, so it may have been committed. Trying again is safe.')
        : error;
    }
  }

  const tick = (some: ReviewFile[], label: string): ReactNode => (
    <input
      type="checkbox"
      aria-label={label}
      disabled={isPending || some.some(({ version }) => !version)}
      checked={some.every((file) => chosen.has(file))}
      onChange={({ target }) =>
        setChosen(
          new Set(possible.filter((file) => (some.includes(file) ? target.checked : chosen.has(file)))),
        )
      }
    />
  );
  return (
    <form
      className="review-commit review-scroller"
      aria-label="Commit"
      onSubmit={(event) => {
        event.preventDefault();
        attempt(commit);
      }}
    >
      <label>
        Commit message
        <textarea
          ref={focus}
          rows={3}
          value={message}
          onChange={({ target }) => unsentOf(pane).change({ commitMessage: target.value })}
        />
      </label>
      <UnsavedWarning />
      {problem}
      <div className="review-bar">
        <p className="hint" role="status">
          {isPending
            ? isAsking
              ? whileAsking
              : 'Committing…'
            : isBusy
              ? 'The Session is at work. You can commit once it is ready.'
              : 'Your hooks run, as a command of this Session would. Other staged work stays staged.'}
        </p>
        {isPending && isBusy && (
          <button type="button" onClick={() => pane.attempt(() => stop(pane))}>
            Stop the commit
          </button>
        )}
        <button type="button" disabled={isPending} onClick={() => onClose()}>
          Back
        </button>
        <button
          type="submit"
          className="primary"
          disabled={isPending || isBusy || chosen.size === 0 || !/\S/.test(message)}
        >
          Commit {counted(chosen.size, 'file')}
        </button>
      </div>
      {possible.length > 1 && (
        // biome-ignore lint/a11y/noLabelWithoutControl: `tick` makes it
        <label className="review-offer">{tick(possible, 'All files')} All files</label>
      )}
      {offers.map(({ file, why }) => (
        <div key={file.key} className="review-offer">
          {/* biome-ignore lint/a11y/noLabelWithoutControl: `tick` makes it */}
          <label>{tick([file], visible(shownPath(file.path)))}</label>
          <Fold
            className="review-file"
            summary={
              <>
                <code>{visible(shownPath(file.path))}</code>
                {why && <span className="tag unsure">{why}</span>}
                {file.status !== 'modified' && <span className="tag">{file.status}</span>}
                <Counts file={file} />
              </>
            }
          >
            <Lines file={file} isSplit={isSplit} />
          </Fold>
        </div>
      ))}
    </form>
  );
}

async function stop({ client, branch }: Pane): Promise<void> {
  const runId = branch.getSnapshot().view?.activity.runId;
  if (runId) await client.runs.stop(runId);
}

/** Each file as git would commit it. `why` says why it is not ticked from the start. */
function offersOf({ changes, own, others }: Review): { file: ReviewFile; why?: string }[] {
  const ownFiles = new Map(own.map((file) => [file.path, file]));
  const shared = new Set(others.map(({ path }) => path));
  function whyNot({ path, version, added, removed, isCut }: ReviewFile): string | undefined {
    const mine = ownFiles.get(path);
    if (!version) return 'too large to offer';
    if (!mine) return 'not by this Session';
    if (mine.unsure) return 'unsure';
    if (shared.has(path) || (!mine.isCut && (added > mine.added || removed > mine.removed)))
      return 'has other changes';
    return isCut || mine.isCut ? 'not shown whole' : undefined;
  }
  const files = (changes.uncommitted ?? []).map((source) => reviewFile(source, 'git'));
  return files.map((file) => ({ file, why: whyNot(file) }));
}
