import { type KeyboardEvent, type ReactNode, useCallback, useRef, useState } from 'react';
import { limits } from '../../contract/limits.ts';
import { visible } from '../session/text/visible.ts';
import { Icon, IconButton } from '../ui/icon.tsx';
import { useRead } from '../ui/use-read.ts';
import { walkChoices } from './choices.ts';
import { useDevice } from './device-context.tsx';
import { FormDialog } from './form-dialog.tsx';
import { startSessionIn } from './lists.ts';
import { Problem } from './problems.tsx';

const withSlash = (path: string): string => (path.endsWith('/') ? path : `${path}/`);

interface PickerProps {
  /** Without these, it starts a Session there. */
  verb?: string;
  onPick?(path: string): Promise<unknown>;
  inWorktree?: boolean;
  onClose(): void;
}

/** The Device's directories, which may be on another machine. What follows the path's last slash filters the list. */
export function DirectoryPicker({
  verb = 'Start a Session here',
  inWorktree,
  onPick,
  onClose,
}: PickerProps): ReactNode {
  const device = useDevice();
  const { client } = device;
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const home = useRead(useCallback(() => client.projects.listDirectories(), [client])).value?.path;
  const shown = typed ?? withSlash(home ?? '');
  const path = shown.replace(/^~(?=\/|$)/, () => home ?? '~');
  const parent = path.slice(0, path.lastIndexOf('/') + 1) || '/';
  const start = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
  const { value, error } = useRead(
    useCallback(() => client.projects.listDirectories(parent), [client, parent]),
  );
  const entries = (error ? [] : (value?.entries ?? [])).filter(({ name }) =>
    start ? name.toLowerCase().startsWith(start) : !name.startsWith('.'),
  );

  function enter(directory: string): void {
    setTyped(withSlash(directory));
    field.current?.focus();
  }

  /** Enter on a part of a name completes it, as far as that is certain. */
  function complete(event: KeyboardEvent): void {
    const [first, second] = entries;
    const isWhole = entries.some(({ name }) => parent + name === path);
    if (event.key !== 'Enter' || !start || !first || isWhole) return;
    event.preventDefault();
    if (second) event.currentTarget.closest('search')?.querySelector<HTMLElement>('.choice')?.focus();
    else enter(parent + first.name);
  }

  return (
    <FormDialog
      title={`Choose a directory on ${device.name}`}
      verb={verb}
      subject={path}
      onSubmit={() => (onPick ? onPick(path) : startSessionIn(device, path, inWorktree))}
      onClose={onClose}
    >
      <search onKeyDown={walkChoices}>
        <div className="picker-path">
          <input
            ref={field}
            aria-label="Path"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            required
            value={shown}
            onKeyDown={complete}
            onChange={(event) => setTyped(event.target.value)}
          />
          <IconButton
            icon="up"
            label="Parent directory"
            disabled={!value?.parentPath}
            onClick={() => enter(value?.parentPath ?? '/')}
          />
        </div>
        <div className="picker-list">
          <Problem error={error} />
          {entries.slice(0, limits.pageRecords).map((entry) => (
            <button key={entry.path} type="button" className="quiet choice" onClick={() => enter(entry.path)}>
              <Icon name="folder" />
              <span className="shell-clip">{visible(entry.name)}</span>
            </button>
          ))}
          {entries.length > limits.pageRecords && (
            <p className="muted">There are more. Type to narrow them.</p>
          )}
          {value && !error && entries.length === 0 && (
            <p className="muted">
              {start ? 'No directory here starts with that.' : 'No directories inside.'}
            </p>
          )}
        </div>
      </search>
    </FormDialog>
  );
}
