import { type KeyboardEvent, type ReactNode, useCallback } from 'react';
import { shownPath } from '../../../client/undo/wording.ts';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { isWritten, linesLabel, type Placed, quoteText } from './comments.ts';
import { unsentOf } from './unsent.ts';

interface Props {
  comment: Placed;
  /** The next line that is picked becomes its other end. */
  isStretching?: boolean;
  onStretch?(id: string | undefined): void;
}

export const boxId = (id: string): string => `comment-${id}`;

/** A comment is saved as it is typed, and stays open to change until it is sent. */
export function CommentBox({ comment, isStretching = false, onStretch }: Props): ReactNode {
  const unsent = unsentOf(usePane());
  const { id, text, path, place, side } = comment;
  const label = visible(place ? linesLabel(comment) : `${shownPath(path)}, ${linesLabel(comment)}`);
  const takeFocus = useCallback(
    (field: HTMLElement | null) => void (unsent.focused === id && field?.focus()),
    [unsent, id],
  );

  /** The focus goes back to its line, or else it would be lost with the box. */
  function leave(from: Element, isKept: boolean): void {
    const line = `[data-at="${place?.last}"]`;
    const file = from.closest('.review-file');
    const number = file?.querySelector(`${line}[data-side="${side}"]`) ?? file?.querySelector(line);
    ((number ?? from.closest('.review-files')) as HTMLElement | null)?.focus();
    if (!isKept) unsent.keep((other) => other.id !== id);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    if (!event.nativeEvent.isComposing) leave(event.currentTarget, isWritten(comment));
  }

  return (
    <div className="review-comment" data-side={side}>
      <div>
        <label htmlFor={boxId(id)}>Comment on {label}</label>
        {onStretch && (
          <button
            type="button"
            className="quiet"
            aria-pressed={isStretching}
            onClick={() => onStretch(isStretching ? undefined : id)}
          >
            {isStretching ? 'Pick the other end' : 'Range'}
          </button>
        )}
        <button
          type="button"
          className="quiet"
          aria-label={`Delete the comment on ${label}`}
          onClick={({ currentTarget }) => leave(currentTarget, false)}
        >
          Delete
        </button>
      </div>
      {!place && <pre className="verbatim">{visible(quoteText(comment))}</pre>}
      <textarea
        id={boxId(id)}
        ref={takeFocus}
        rows={2}
        value={text}
        onChange={({ target }) => unsent.edit(id, { text: target.value })}
        onFocus={() => {
          unsent.focused = id;
        }}
        onBlur={() => {
          if (unsent.focused === id) unsent.focused = undefined;
        }}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
