import type { KeyAction } from '../../../contract/keybindings.ts';
import { isFor } from '../keymap.ts';
import type { Key } from '../keys.ts';

/** Text being edited. `cursor` is an offset between two graphemes. */
export interface Draft {
  text: string;
  cursor: number;
  /** What was last cut, for Ctrl-Y. */
  cut?: string;
}

type CursorMove = (draft: Draft) => number;

export const graphemes = new Intl.Segmenter();
const wordy = /[\p{L}\p{N}_]/u;

export function draftOf(text: string): Draft {
  return { text, cursor: text.length };
}

export function replace(draft: Draft, from: number, to: number, added: string): Draft {
  const text = draft.text.slice(0, from) + added + draft.text.slice(to);
  const end = from + added.length;
  // What now stands on both sides may have joined into one grapheme.
  return { ...draft, text, cursor: end && right({ text, cursor: end - 1 }) };
}

function left({ text, cursor }: Draft): number {
  return graphemes.segment(text).containing(cursor - 1)?.index ?? 0;
}

function right({ text, cursor }: Draft): number {
  const next = graphemes.segment(text).containing(cursor);
  return next ? next.index + next.segment.length : text.length;
}

const lineStart: CursorMove = ({ text, cursor }) => text.slice(0, cursor).lastIndexOf('\n') + 1;
const lineEnd: CursorMove = ({ text, cursor }) => `${text}\n`.indexOf('\n', cursor);

/** Past the next run of `inWord`, and whatever comes before it. */
function pastWord(step: CursorMove, inWord: RegExp): CursorMove {
  return ({ text, cursor }) => {
    let at = cursor;
    for (let isIn = false; ; ) {
      const next = step({ text, cursor: at });
      const isWord = inWord.test(text.slice(Math.min(at, next), Math.max(at, next)));
      if (next === at || (isIn && !isWord)) return at;
      [at, isIn] = [next, isWord];
    }
  };
}

const [wordLeft, wordRight] = [pastWord(left, wordy), pastWord(right, wordy)];

type Edit = (draft: Draft) => Draft;

const move =
  (place: CursorMove): Edit =>
  (draft) => ({ ...draft, cursor: place(draft) });
const insert =
  (text: string): Edit =>
  (draft) =>
    replace(draft, draft.cursor, draft.cursor, text);

function erase(place: CursorMove, keeps = false): Edit {
  return (draft) => {
    const [from, to] = [Math.min(draft.cursor, place(draft)), Math.max(draft.cursor, place(draft))];
    const erased = replace(draft, from, to, '');
    return keeps && from < to ? { ...erased, cut: draft.text.slice(from, to) } : erased;
  };
}

const edits: [KeyAction, Edit][] = [
  ['left', move(left)],
  ['right', move(right)],
  ['wordLeft', move(wordLeft)],
  ['wordRight', move(wordRight)],
  ['lineStart', move(lineStart)],
  ['lineEnd', move(lineEnd)],
  ['deleteLeft', erase(left)],
  ['deleteRight', erase(right)],
  ['cutToSpace', erase(pastWord(left, /\S/), true)],
  ['cutWordLeft', erase(wordLeft, true)],
  ['cutWordRight', erase(wordRight, true)],
  ['cutToLineStart', erase((draft) => Math.min(lineStart(draft), left(draft)), true)],
  ['cutToLineEnd', erase((draft) => Math.max(lineEnd(draft), right(draft)), true)],
  ['yank', (draft) => insert(draft.cut ?? '')(draft)],
  ['newLine', insert('\n')],
];

/** The draft after a key, which is the same draft if the key edits nothing. */
export function edit(draft: Draft, key: Key): Draft {
  if (key.text !== undefined) return insert(key.text)(draft);
  return edits.find(([action]) => isFor(action, key))?.[1](draft) ?? draft;
}
