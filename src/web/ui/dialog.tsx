import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';

interface DialogProps {
  title: string;
  onClose(): void;
  /** Its first control gets the focus. Put its buttons in a `.dialog-actions`. */
  children: ReactNode;
}

/** A modal dialog, open for as long as it is mounted. The browser keeps the focus in it, and gives that back. */
export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [hasInput, setHasInput] = useState(false);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className="dialog"
      aria-labelledby={titleId}
      // A stray click outside must not discard what was typed.
      closedby={hasInput ? 'closerequest' : 'any'}
      onInput={() => setHasInput(true)}
      // A double click must not send a form twice, nor confirm the dialog that its first click opened.
      onClickCapture={(event) => {
        if (event.detail > 1 && (event.target as Element).closest('[type=submit]')) event.preventDefault();
      }}
      onClose={onClose}
      // Its keys, Esc above all, are not meant for the page behind it.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <h2 id={titleId} className="dialog-title">
        {title}
      </h2>
      {children}
      <button type="button" className="quiet dialog-close" aria-label="Close" onClick={onClose}>
        ✕
      </button>
    </dialog>
  );
}

/** A dialog's way out, first in its `.dialog-actions`. What was sent can't be taken back, so it then offers no Cancel. */
export function CancelButton({ isSent, onClose }: { isSent: boolean; onClose(): void }): ReactNode {
  return (
    <>
      {isSent && (
        <span className="dialog-sent muted" role="status">
          Under way. Closing won't stop it.
        </span>
      )}
      <button type="button" onClick={onClose}>
        {isSent ? 'Close' : 'Cancel'}
      </button>
    </>
  );
}
