import type { ReactNode } from 'react';
import { Dialog } from '../ui/dialog.tsx';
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
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="shell-form"
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          attempt(() => onSubmit((name) => String(data.get(name) ?? '').trim()).then(onClose));
        }}
      >
        {children}
        {problem}
        <div className="dialog-actions">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className={isDangerous ? 'danger' : 'primary'} aria-busy={isPending}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
