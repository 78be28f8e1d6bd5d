import { type FormEvent, type ReactNode, useRef, useState } from 'react';
import { newId } from '../../../client/new-id.ts';
import { messageOf } from '../../../contract/errors.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { surely, usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';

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
  const [fault, setFault] = useState('');
  const [isSending, setSending] = useState(false);
  const last = useRef({ content: '', requestId: '' });

  async function submit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    const content = JSON.stringify(fields);
    if (last.current.content !== content) last.current = { content, requestId: newId() };
    const { requestId } = last.current;
    setSending(true);
    await surely(pane, () => request(fields, requestId)).then(onClose, (error) => setFault(messageOf(error)));
    setSending(false);
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form className="session-form" onSubmit={submit}>
        {children}
        {fault && (
          <p className="verbatim work-fault" role="alert">
            {visible(fault)}
          </p>
        )}
        <div className="dialog-actions">
          <button type="submit" className="primary" disabled={isSending}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
