import type { ReactNode } from 'react';
import { CancelButton, Dialog } from '../ui/dialog.tsx';
import { useIsMounted } from '../ui/use-is-mounted.ts';
import { useAttempt } from './problems.tsx';

interface FormDialogProps {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  isDangerous?: boolean;
  onSubmit(field: (name: string) => string): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Closes once its intent has succeeded. Otherwise it says why, and keeps what was typed. */
export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, verb, isDangerous, onSubmit, onClose, children } = props;
  const { attempt, isPending, problem } = useAttempt();
  const isOpen = useIsMounted();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="shell-form"
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          attempt(async () => {
            await onSubmit((name) => String(data.get(name) ?? '').trim());
            // By now `onClose` may close another dialog.
            if (isOpen()) onClose();
          });
        }}
      >
        {children}
        {problem}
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
