import { type FormEvent, type ReactNode, useRef } from 'react';
import { newId } from '../../../client/new-id.ts';
import { useAttempt } from '../../shell/problems.tsx';
import { CancelButton, Dialog } from '../../ui/dialog.tsx';
import { surely, usePane } from '../pane.ts';

interface Props {
  title: string;
  verb: string;
  /** It gets the fields by name. The same fields get the same id, so a repeat can't count twice. */
  request(fields: Record<string, string>, requestId: string): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** A dialog that starts work. A refusal leaves it open, with all that was typed. */
export function RequestForm({ title, verb, request, onClose, children }: Props): ReactNode {
  const pane = usePane();
  const { attempt, isPending, problem } = useAttempt();
  const last = useRef({ content: '', requestId: '' });

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    const content = JSON.stringify(fields);
    if (last.current.content !== content) last.current = { content, requestId: newId() };
    const { requestId } = last.current;
    attempt(() => surely(pane, () => request(fields, requestId)).then(onClose));
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form className="session-form" onSubmit={submit}>
        {children}
        {problem}
        <div className="dialog-actions">
          <CancelButton isSent={isPending} onClose={onClose} />
          <button type="submit" className="primary" disabled={isPending}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
