import { limits } from '../../../contract/limits.ts';
import { counted } from '../../../contract/text.ts';
import { isFor } from '../keymap.ts';
import type { Key } from '../keys.ts';
import { type Draft, draftOf, edit, replace } from './draft.ts';
import { type Layout, layOut } from './layout.ts';

const pasteMark = /\[Paste \d+: [\d,]+ \w+\]/g;

/** A draft, with the history behind it and the long pastes inside it. */
export class Editor {
  draft = draftOf('');
  /** Oldest first. */
  private history: string[] = [];
  /** While looking through the history: how far back, and the draft as it was left at each place. */
  private recall?: { back: number; drafts: Draft[] };
  private readonly pastes = new Map<string, string>();
  private laid?: { draft: Draft; width: number; layout: Layout };

  /** The draft with its pastes in full. */
  get text(): string {
    return this.draft.text.replace(pasteMark, (mark) => this.pastes.get(mark) ?? mark);
  }

  get isRecalling(): boolean {
    return Boolean(this.recall?.back);
  }

  layout(width = this.laid?.width ?? 80): Layout {
    const { draft } = this;
    if (this.laid?.draft !== draft || this.laid.width !== width) {
      this.laid = { draft, width, layout: layOut(draft, width) };
    }
    return this.laid.layout;
  }

  press(key: Key): void {
    const { draft } = this;
    const before = draft.text.slice(0, draft.cursor);
    const mark = [...this.pastes.keys()].find((candidate) => before.endsWith(candidate));
    if (isFor('previous', key)) this.step(-1);
    else if (isFor('next', key)) this.step(1);
    else if (key.name === 'backspace' && mark)
      this.draft = replace(draft, draft.cursor - mark.length, draft.cursor, '');
    else this.draft = edit(draft, key.name === 'paste' ? { ...key, text: this.folded(key.text ?? '') } : key);
  }

  /** Turns a backslash before the cursor into a new line, if there is one. */
  continueLine(): boolean {
    const { text, cursor } = this.draft;
    if (text[cursor - 1] !== '\\') return false;
    this.draft = replace(this.draft, cursor - 1, cursor, '\n');
    return true;
  }

  /** Empties the editor into the history. A draft that was set aside to look through the history comes back. */
  take(): string {
    const { text } = this;
    if (text.trim()) this.history = [...this.history.filter((old) => old !== text), text];
    this.draft = (this.isRecalling && this.recall?.drafts[0]) || { ...draftOf(''), cut: this.draft.cut };
    this.recall = undefined;
    return text;
  }

  /** Puts text back, above whatever has been typed since. */
  restore(text: string): void {
    this.draft = draftOf([this.folded(text), this.draft.text].filter(Boolean).join('\n'));
  }

  addOlder(texts: string[]): void {
    this.history = [...new Set([...texts, ...this.history].reverse())].reverse();
  }

  /** Up or down a row, and past the draft's edge through the history. */
  private step(by: 1 | -1): void {
    const layout = this.layout();
    const cursor = layout.offsetIn(layout.y + by);
    if (cursor !== undefined) {
      this.draft = { ...this.draft, cursor };
      return;
    }
    const { back, drafts } = this.recall ?? { back: 0, drafts: [] };
    const next = back - by;
    if (next < 0 || next > this.history.length) return;
    drafts[back] = this.draft;
    this.draft = drafts[next] ?? draftOf(this.folded(this.history.at(-next) ?? ''));
    this.recall = { back: next, drafts };
  }

  private folded(text: string): string {
    const lines = text.split('\n').length;
    if (text.length <= limits.shownPasteLength && lines <= limits.shownPasteLines) return text;
    const size = lines > 1 ? counted(lines, 'line') : counted(text.length, 'character');
    const mark = `[Paste ${this.pastes.size + 1}: ${size}]`;
    this.pastes.set(mark, text);
    return mark;
  }
}
