import { type ReactNode, useCallback, useState } from 'react';
import { folderOf } from '../../../client/undo/changes.ts';
import { requireIdle } from '../../../client/undo/restores.ts';
import { shownPath, unsurePaths } from '../../../client/undo/wording.ts';
import { limits } from '../../../contract/limits.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { faultText } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { Report } from './report.tsx';
import type { RestoreRequest } from './types.ts';

/** Asks before a move of the head or an undo of files, and shows what that would do to them. */
export function RestoreDialog({ request, onClose }: { request: RestoreRequest; onClose(): void }): ReactNode {
  const pane = usePane();
  const { restore, about, withoutFiles, after } = request;
  const [hasFiles, setHasFiles] = useState(!withoutFiles);
  const [chosen, setChosen] = useState<string[]>([]);
  const { value, error } = useRead(
    useCallback(async () => {
      if (!hasFiles) return undefined;
      await requireIdle(pane);
      const [folder, plain, cautions = []] = await Promise.all([
        folderOf(pane),
        restore.preview(),
        restore.cautions?.(),
      ]);
      const report = chosen.length > 0 ? await restore.preview(chosen) : plain;
      return { folder, report, cautions, unsure: unsurePaths(plain), chosen };
    }, [pane, restore, hasFiles, chosen]),
  );
  const preview = hasFiles ? value : undefined;

  async function confirm(): Promise<void> {
    onClose();
    if (preview) {
      const report = await restore.apply(chosen);
      pane.showRestored({ title: restore.done, report, folder: preview.folder });
    } else await withoutFiles?.();
    await after?.();
    pane.focusEditor();
  }

  return (
    <Dialog title={restore.question} onClose={onClose}>
      <div className="session-form">
        <blockquote>{visible(restore.subject)}</blockquote>
        {about && <p>{about}</p>}
        {withoutFiles && (
          <>
            <label>
              <input
                type="checkbox"
                checked={hasFiles}
                onChange={({ target }) => setHasFiles(target.checked)}
              />{' '}
              Also restore files
            </label>
            <p className="hint">
              That undoes what this Session's edits, commands and agents changed. What others changed stays.
            </p>
          </>
        )}
        {hasFiles && (error || !preview) && (
          <p role={error ? 'alert' : 'status'}>{error ? faultText(error) : 'Looking at the files…'}</p>
        )}
        {preview && (
          <>
            {preview.cautions.map((caution) => (
              <p key={caution} className="restore-caution">
                {visible(caution)}
              </p>
            ))}
            <Report report={preview.report} folder={preview.folder} when="preview" />
            <Unsure paths={preview.unsure} folder={preview.folder} chosen={chosen} onChange={setChosen} />
          </>
        )}
      </div>
      <div className="dialog-actions">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <ActionButton
          className="primary"
          // What is done must be what was shown.
          disabled={hasFiles && (error !== undefined || preview?.chosen !== chosen)}
          action={confirm}
        >
          {restore.verb}
        </ActionButton>
      </div>
    </Dialog>
  );
}

interface UnsureProps {
  paths: string[];
  folder: string;
  chosen: string[];
  onChange(chosen: string[]): void;
}

function Unsure({ paths, folder, chosen, onChange }: UnsureProps): ReactNode {
  if (paths.length === 0) return null;
  const marked = new Set(chosen);
  const box = (label: ReactNode, some: string[], key?: string): ReactNode => (
    <label key={key}>
      <input
        type="checkbox"
        checked={some.every((path) => marked.has(path))}
        onChange={({ target }) =>
          onChange(paths.filter((path) => (some.includes(path) ? target.checked : marked.has(path))))
        }
      />{' '}
      {label}
    </label>
  );
  return (
    <fieldset className="unsure-files">
      <legend>Undo these unsure files too?</legend>
      {paths.length > 1 && box(`All ${paths.length.toLocaleString('en')}`, paths)}
      {paths
        .slice(0, limits.changedFiles)
        .map((path) => box(<code>{visible(shownPath(path, folder))}</code>, [path], path))}
    </fieldset>
  );
}
