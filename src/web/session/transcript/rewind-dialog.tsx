import { type ReactNode, useState } from 'react';
import type { Item, Result } from '../../../contract/index.ts';
import { oneLine } from '../../../contract/text.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { rewind } from './moves.ts';

export function RewindDialog({ item, onClose }: { item: Item; onClose(): void }): ReactNode {
  const pane = usePane();
  // What comes in while the dialog is open was not seen, so it must not be rewound unasked.
  const [expectedHead] = useState(pane.branch.getSnapshot().view?.head ?? null);
  const [restoreFiles, setRestoreFiles] = useState(false);
  async function confirm(): Promise<void> {
    onClose();
    const result = await rewind(pane, item, { expectedHead, restoreFiles });
    if (restoreFiles) pane.tell(reportOf(result));
    pane.focusEditor();
  }
  return (
    <Dialog
      title={item.type === 'user' ? 'Rewind to before this message?' : 'Rewind to this reply?'}
      onClose={onClose}
    >
      <div className="session-form">
        <blockquote>{visible(oneLine(item.text, 200))}</blockquote>
        <p>
          What follows leaves the conversation, and is kept as a branch.
          {item.type === 'user' && ' Your message returns to the editor.'}
        </p>
        <label>
          <input
            type="checkbox"
            checked={restoreFiles}
            onChange={({ target }) => setRestoreFiles(target.checked)}
          />{' '}
          Also restore files
        </label>
        <p className="hint">
          That undoes the write and edit tools, but not commands. A file that has changed since is skipped.
        </p>
      </div>
      <div className="dialog-actions">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <ActionButton className="primary" action={confirm}>
          Rewind
        </ActionButton>
      </div>
    </Dialog>
  );
}

function reportOf({ restored, skipped }: Result<'sessions.rewindSession'>): string {
  const lines = [
    ...skipped.map(({ path, reason }) => `Skipped ${path}: ${reason}`),
    ...restored.map((path) => `Restored ${path}`),
  ];
  return [`Rewound. Files restored: ${restored.length}, skipped: ${skipped.length}.`, ...lines].join('\n');
}
