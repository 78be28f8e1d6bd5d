import { type FormEvent, type ReactNode, useState, useSyncExternalStore } from 'react';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import type { CommandOutput, OpenMenu } from './output.ts';
import './command-card.css';

/** A command's output and its menu. It is no modal dialog, so the conversation can be read meanwhile. */
export function CommandCard({ output }: { output: CommandOutput }): ReactNode {
  const { focusEditor } = usePane();
  const { entries, progress, menu } = useSyncExternalStore(output.subscribe, output.getSnapshot);
  if (entries.length === 0 && !progress && !menu) return null;
  function dismiss(): void {
    output.clear();
    focusEditor();
  }
  return (
    <section
      className="command-card"
      aria-label="Command"
      onKeyDown={({ key }) => key === 'Escape' && dismiss()}
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div className="command-output" tabIndex={0}>
        <div aria-live="polite">
          {entries.map(({ id, title, text }) => (
            <div key={id}>
              <p className="verbatim">{text ? <b>{visible(title)}</b> : visible(title)}</p>
              {text && <pre>{visible(text)}</pre>}
            </div>
          ))}
          {progress && <p className="hint">{progress}</p>}
        </div>
        {menu && <CommandMenu key={menu.id} menu={menu} />}
      </div>
      <button type="button" className="quiet" aria-label="Close command" onClick={dismiss}>
        ✕
      </button>
    </section>
  );
}

const focus = (field: HTMLElement | null): void => field?.focus();

/** The field has the focus, and Enter in it does nothing while it is empty, so a second Enter decides nothing. */
function CommandMenu({ menu }: { menu: OpenMenu }): ReactNode {
  const { focusEditor } = usePane();
  const [text, setText] = useState('');
  const [marked, setMarked] = useState<number[]>([]);
  const typed = text.trim();
  const words = typed.toLowerCase().split(/\s+/);
  const matches = menu.choices
    .map((choice, index) => ({ ...choice, index }))
    .filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));

  function pick(indexes: number[]): void {
    focusEditor();
    menu.pick(indexes);
  }

  function toggle(index: number): void {
    setMarked(marked.includes(index) ? marked.filter((other) => other !== index) : [...marked, index]);
  }

  function onSubmit(event: FormEvent): void {
    event.preventDefault();
    if (!typed || menu.multiple) return;
    focusEditor();
    if (menu.type) menu.type(typed);
    else if (matches[0]) menu.pick([matches[0].index]);
  }

  return (
    <form className="command-menu" onSubmit={onSubmit}>
      <label>
        <b>{visible(menu.title)}</b>
        <input
          ref={focus}
          placeholder={menu.type ? 'Type, then press Enter' : 'Filter'}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </label>
      {matches.map(({ label, hint, isCurrent, index }) => (
        <button
          key={index}
          type="button"
          className="quiet"
          aria-current={isCurrent}
          aria-pressed={menu.multiple ? marked.includes(index) : undefined}
          // The second click of a double click would land on the next menu.
          onClick={({ detail }) => detail <= 1 && (menu.multiple ? toggle(index) : pick([index]))}
        >
          {visible(label)} {hint && <span className="hint">{visible(hint)}</span>}
        </button>
      ))}
      {menu.multiple && (
        <button type="button" className="primary" onClick={() => pick(marked)}>
          Done
        </button>
      )}
    </form>
  );
}
