import type { Image } from '../../../contract/common.ts';
import { isFor } from '../keymap.ts';
import type { Key } from '../keys.ts';
import { type Draft, draftOf, edit, replace } from './draft.ts';
import { type Layout, layOutNearCursor } from './layout.ts';
import { imageMention, Marks } from './marks.ts';

/** A draft, with the history behind it and the long pastes and images inside it. */
export class Editor {
  draft = draftOf('');
  readonly marks = new Marks();
  /** Oldest first. This window's own keep their marks. */
  history: string[] = [];
  /** While looking through the history: how far back, and the draft as it was left at each place. */
  private recall?: { back: number; drafts: Draft[] };
  /** The empty draft that `clear` left. */
  private cleared?: Draft;
  private laid?: { draft: Draft; width: number; layout: Layout };

  /** The draft as it would be sent. */
  get text(): string {
    return this.marks.expand(this.draft.text);
  }

  /** All that is typed and not sent, with a draft that was set aside to look through the history. */
  get unsent(): string {
    const { text } = this.draft;
    const aside = this.isRecalling && this.recall?.drafts[0]?.text;
    return aside ? [aside, ...(this.history.includes(text) ? [] : [text])].join('\n') : text;
  }

  get isRecalling(): boolean {
    return Boolean(this.recall?.back);
  }

  get isJustCleared(): boolean {
    return this.draft === this.cleared;
  }

  layout(width = this.laid?.width ?? 80): Layout {
    const { draft } = this;
    if (this.laid?.draft !== draft || this.laid.width !== width) {
      this.laid = { draft, width, layout: layOutNearCursor(draft, width) };
    }
    return this.laid.layout;
  }

  press(key: Key): void {
    if (isFor('previous', key)) this.step(-1);
    else if (isFor('next', key)) this.step(1);
    else if (isFor('openPaste', key)) this.openMark();
    else if (key.name === 'paste') this.insert(this.marks.fold(key.text ?? ''));
    else this.change(edit(this.draft, key));
  }

  insert(text: string): void {
    this.draft = replace(this.draft, this.draft.cursor, this.draft.cursor, text);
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
    this.remember(this.draft.text);
    this.draft = (this.isRecalling && this.recall?.drafts[0]) || { ...draftOf(''), cut: this.draft.cut };
    this.recall = undefined;
    return text;
  }

  /** The same, for a draft that is not sent. */
  clear(): void {
    this.take();
    this.cleared = this.draft;
  }

  /** Puts other text in the draft's place. */
  set(text: string): void {
    this.draft = { ...draftOf(text), cut: this.draft.cut };
  }

  /** Leaves nothing unsent, for another Session. */
  empty(): void {
    this.recall = undefined;
    this.set('');
  }

  /** Puts text back, above whatever has been typed since. Its images take the places where it names them. */
  restore(text: string, images: Image[] = []): void {
    const left = [...images];
    const marked = text.replace(imageMention, (mention, name: string) => {
      const image = left.shift();
      return image ? this.marks.add({ image, name }) : mention;
    });
    const others = left.map((image) => ` ${this.marks.add({ image, name: 'attached' })}`);
    this.putAbove(this.folded(marked) + others.join(''));
  }

  /** The same for a draft, which is shown as it was. */
  putAbove(text: string): void {
    this.set([text, this.draft.text].filter(Boolean).join('\n'));
  }

  remember(text: string): void {
    if (text.trim()) this.history = [...this.history.filter((old) => old !== text), text];
  }

  /** Shows one from the history, as the arrows would, so that the draft is set aside and not lost. */
  recallText(text: string): void {
    this.goBack(this.history.length - this.history.lastIndexOf(text));
  }

  addOlder(texts: string[]): void {
    const known = new Set(this.history.map((text) => this.marks.expand(text)));
    const older = [...new Set(texts.toReversed())].filter((text) => !known.has(text));
    this.history = [...older.reverse(), ...this.history];
  }

  /** A mark is passed and erased whole, since a part of one would stand for nothing. */
  private change(next: Draft): void {
    const { draft } = this;
    const erased = draft.text.length - next.text.length;
    const spans = erased < 0 ? [] : this.marks.in(draft.text);
    const around = (at: number) => spans.find(({ from, to }) => from < at && at < to);
    const [first, last] = [around(next.cursor), around(next.cursor + erased)];
    if (!first && !last) this.draft = next;
    else if (first && erased === 0)
      this.draft = { ...next, cursor: next.cursor < draft.cursor ? first.from : first.to };
    else {
      const [from, to] = [first?.from ?? next.cursor, last?.to ?? next.cursor + erased];
      const cut = next.cut === draft.cut ? draft.cut : draft.text.slice(from, to);
      this.draft = { ...replace(draft, from, to, ''), cut };
    }
  }

  /** The mark nearest to the cursor becomes text: a paste's own, or an image's path. */
  private openMark(): void {
    const { draft } = this;
    const spans = this.marks.in(draft.text).flatMap(({ from, to, part }) => {
      const text = 'paste' in part ? part.paste : part.typed;
      const distance = Math.max(from - draft.cursor, draft.cursor - to);
      return text === undefined ? [] : { from, to, text, distance };
    });
    const [nearest] = spans.sort((a, b) => a.distance - b.distance);
    if (nearest) this.draft = replace(draft, nearest.from, nearest.to, nearest.text);
  }

  /** Up or down a row, and past the draft's edge through the history. */
  private step(by: 1 | -1): void {
    const layout = this.layout();
    const cursor = layout.offsetIn(layout.y + by);
    if (cursor === undefined) this.goBack((this.recall?.back ?? 0) - by);
    else this.change({ ...this.draft, cursor });
  }

  private goBack(next: number): void {
    const { back, drafts } = this.recall ?? { back: 0, drafts: [] };
    if (next < 0 || next > this.history.length) return;
    drafts[back] = this.draft;
    this.draft = drafts[next] ?? draftOf(this.folded(this.history.at(-next) ?? ''));
    this.recall = { back: next, drafts };
  }

  /** A mark inside a fold would be only text. */
  private folded(text: string): string {
    return this.marks.in(text).length > 0 ? text : this.marks.fold(text);
  }
}
