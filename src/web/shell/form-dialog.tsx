import { type ReactNode, useState } from 'react';
import { CancelButton, Dialog } from '../ui/dialog.tsx';
import { useIsMounted } from '../ui/use-is-mounted.ts';
import { useAttempt } from './problems.tsx';

interface FormDialogProps {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  isDangerous?: boolean;
  /** What it acts on. A failure is no longer shown once this is another. */
  subject?: string;
  onSubmit(field: (name: string) => string): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Closes once its intent has succeeded. Otherwise it says why, and keeps what was typed. */
export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, verb, isDangerous, onSubmit, onClose, children } = props;
  const { attempt, isPending, problem } = useAttempt();
  const isOpen = useIsMounted();
  const [tried, setTried] = useState<string>();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="shell-form"
        onSubmit={(event) => {
          event.preventDefault();
          setTried(props.subject);
          const data = new FormData(event.currentTarget);
          attempt(async () => {
            await onSubmit((name) => String(data.get(name) ?? '').trim());
            // By now `onClose` may close another dialog.
            if (isOpen()) onClose();
          });
        }}
      >
        {children}
        {tried === props.subject && problem}
        <div className="dialog-actions">
          <CancelButton isSent={isPending} onClose={onClose} />
          <button type="submit" className={isDangerous ? 'danger' : 'primary'} aria-busy={isPending}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
