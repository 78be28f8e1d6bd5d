import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import type { Callable } from '../../../client/callable.ts';
import { mentionAt, mentionOf } from '../../../client/mentions.ts';
import { useRead } from '../../ui/use-read.ts';
import { fetchCommands } from '../commands/fetch.ts';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { useFiles } from './use-files.ts';

interface Completion {
  list: ReactNode;
  /** Whether the text calls a built-in command, which is run and not sent. */
  isBuiltIn: boolean;
  /** For the field that is typed in. */
  field: ComponentProps<'textarea'>;
  /** Whether the list took that key. */
  takes(event: KeyboardEvent): boolean;
}

interface Choice {
  /** What takes the place of the word being typed. */
  value: string;
  label: ReactNode;
}

/** Offers what `/` may call, and files for `@`. The catalog is read anew for each message that starts with a slash. */
export function useCompletion(text: string, projectId: string): Completion {
  const { client, draft, focusEditor } = usePane();
  const id = useId();
  const isSlash = text.startsWith('/');
  const { value: callables = [] } = useRead(
    useCallback(
      async () => (isSlash ? (await fetchCommands()).readCompletions(client, projectId) : []),
      [client, projectId, isSlash],
    ),
  );
  const caret = useCaret();
  const mention = mentionAt(text, caret.at);
  const files = useFiles(mention, projectId);
  // Both last only until the text changes.
  const [moved, move] = useState({ text, index: 0, isClosed: false });
  if (moved.text !== text) move({ text, index: 0, isClosed: false });
  const { index, isClosed } = moved;

  const typed = text.slice(1).toLowerCase();
  const position = ({ name }: Callable): number => (isSlash ? name.toLowerCase().indexOf(typed) : -1);
  const choices: Choice[] = mention
    ? files.paths.map((path) => ({ value: mentionOf(path), label: <Path path={path} /> }))
    : callables
        .filter((it) => position(it) >= 0)
        .sort((a, b) => position(a) - position(b))
        .map((it) => ({ value: `/${it.name}`, label: <Words {...it} /> }));
  const current = isClosed ? undefined : (choices[index] ?? choices[0]);
  const named = isSlash && callables.findLast(({ name }) => typed.startsWith(`${name.toLowerCase()} `));

  function pick({ value }: Choice): void {
    const start = `${mention && text.slice(0, caret.at - mention.length)}${value} `;
    draft.change({ text: start + (mention && text.slice(caret.at).replace(/^ /, '')) });
    caret.put(start.length);
    focusEditor();
  }

  function takes({ key, shiftKey, ctrlKey, metaKey, nativeEvent }: KeyboardEvent): boolean {
    if (!current || shiftKey || nativeEvent.isComposing || (mention && (ctrlKey || metaKey))) return false;
    const by = { ArrowDown: 1, ArrowUp: choices.length - 1 }[key];
    // Enter sends a name that is typed in full, and never takes a file that was found for fewer letters.
    const isDone =
      current.value.toLowerCase() === (mention || text).toLowerCase() || files.mention !== mention;
    if (by !== undefined) move({ ...moved, index: (choices.indexOf(current) + by) % choices.length });
    else if (key === 'Escape') move({ ...moved, isClosed: true });
    else if (key === 'Tab' || (key === 'Enter' && !isDone)) pick(current);
    else return false;
    return true;
  }

  const list = (
    <>
      {current ? (
        <div
          id={id}
          className="completion"
          role="listbox"
          aria-label={mention ? 'Files' : 'Commands'}
          tabIndex={-1}
        >
          {choices.map((choice, at) => (
            <button
              key={choice.value}
              ref={choice === current ? reveal : undefined}
              id={`${id}-${at}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={choice === current}
              onClick={() => pick(choice)}
            >
              {choice.label}
            </button>
          ))}
        </div>
      ) : (
        named && (
          <div className="completion">
            <p>
              <Words {...named} />
            </p>
          </div>
        )
      )}
      {files.truncated && <p>This Project has too many files to search them all.</p>}
    </>
  );
  const aria = current && {
    'aria-controls': id,
    'aria-activedescendant': `${id}-${choices.indexOf(current)}`,
  };
  const isBuiltIn = isSlash && callables.some((it) => it.isBuiltIn && it.name === typed.split(/\s/)[0]);
  return { list, isBuiltIn, takes, field: { 'aria-autocomplete': 'list', ...aria, ...caret.field } };
}

/** Where the field's caret is. A browser moves it to the end when the text is set, so `put` waits for that. */
function useCaret(): { at: number; put(at: number): void; field: ComponentProps<'textarea'> } {
  const [at, setAt] = useState(0);
  const element = useRef<HTMLTextAreaElement>(undefined);
  const [wanted, setWanted] = useState<{ at: number }>();
  useLayoutEffect(() => {
    if (wanted) element.current?.setSelectionRange(wanted.at, wanted.at);
  }, [wanted]);
  function follow({ currentTarget }: { currentTarget: HTMLTextAreaElement }): void {
    element.current = currentTarget;
    setAt(currentTarget.selectionEnd);
  }
  function put(to: number): void {
    setAt(to);
    setWanted({ at: to });
  }
  return { at, put, field: { onInput: follow, onSelect: follow } };
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: 'nearest' });
}

function Words({ name, argumentHint, description }: Callable): ReactNode {
  return (
    <>
      <code className="clipped">
        <b>/{visible(name)}</b> {argumentHint && visible(argumentHint)}
      </code>
      <span className="clipped">{visible(description)}</span>
    </>
  );
}

/** The name comes first, since a long path is cut. */
function Path({ path }: { path: string }): ReactNode {
  const cut = path.lastIndexOf('/') + 1;
  return (
    <>
      <code className="clipped">
        <b>{visible(path.slice(cut))}</b>
      </code>{' '}
      {cut > 0 && <span className="clipped">{visible(path.slice(0, cut))}</span>}
    </>
  );
}
