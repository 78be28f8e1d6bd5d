import { type ReactNode, useState } from 'react';
import { FormDialog } from '../shell/form-dialog.tsx';
import { useAttempt } from '../shell/problems.tsx';
import { usePage } from './page.ts';

interface ActProps {
  label: string;
  className?: string;
  title?: string;
  disabled?: boolean;
  intent(): Promise<unknown>;
}

/** A button that acts at once. However that went, the page then reads what is so. */
export function Act({ label, intent, ...button }: ActProps): ReactNode {
  const { refresh } = usePage();
  const { attempt, isPending, problem } = useAttempt();
  return (
    <>
      <button
        type="button"
        aria-busy={isPending}
        onClick={() => attempt(() => intent().finally(refresh))}
        {...button}
      >
        {label}
      </button>
      {problem}
    </>
  );
}

interface AskProps {
  label: string;
  title: string;
  /** The dialog's button. By default, the label. */
  verb?: string;
  className?: string;
  isDangerous?: boolean;
  intent(field: (name: string) => string): Promise<unknown>;
  /** The dialog's fields, or what it warns of. */
  children: ReactNode;
}

/** A button that asks first. */
export function Ask({ label, verb = label, className, intent, ...dialog }: AskProps): ReactNode {
  const { refresh } = usePage();
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}…
      </button>
      {isOpen && (
        <FormDialog
          verb={verb}
          onSubmit={async (field) => intent(field).finally(refresh)}
          onClose={() => setOpen(false)}
          {...dialog}
        />
      )}
    </>
  );
}
