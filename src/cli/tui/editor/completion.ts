import { mentionAt, mentionOf } from '../../../client/mentions.ts';
import type { Choice } from '../../../client/prompts.ts';
import { limits } from '../../../contract/limits.ts';
import { type Draft, replace } from './draft.ts';
import type { Editor } from './editor.ts';

export interface Suggestion extends Choice<string> {
  /** Words should follow it, so Enter only completes it. */
  isUnfinished?: boolean;
}

/** Each gives the words that could stand in place of the one being typed. */
export interface Sources {
  commands(prefix: string): Suggestion[];
  /** Brings `commands` up to date. */
  refresh(): Promise<void>;
  files(query: string): Promise<string[]>;
}

/** The list under the editor, for a `/command` or an `@file` at the cursor. */
export class Completion {
  choices: Suggestion[] = [];
  at = 0;
  private word = '';
  private dismissed?: string;
  private isSearching = false;

  constructor(
    private readonly editor: Editor,
    private readonly sources: Sources,
    private readonly changed: () => void,
  ) {}

  /** Follows the draft, after each key. */
  update(): void {
    const word = this.editor.isRecalling ? '' : wordAt(this.editor.draft);
    if (word === this.word) return;
    if (word[0] === '/' && this.word[0] !== '/') void this.refresh();
    // The old files stay until the new come, so that the list does not blink.
    if (word[0] !== '@' || this.word[0] !== '@')
      this.choices = word[0] === '/' ? this.sources.commands(word) : [];
    [this.word, this.at, this.dismissed] = [word, 0, undefined];
    void this.search();
  }

  move(by: number): void {
    this.at = (this.at + by + this.choices.length) % this.choices.length;
  }

  accept(): void {
    const { draft } = this.editor;
    const chosen = this.choices[this.at];
    if (chosen)
      this.editor.draft = replace(draft, draft.cursor - this.word.length, draft.cursor, `${chosen.value} `);
  }

  dismiss(): void {
    this.dismissed = this.word;
    this.choices = [];
  }

  private async refresh(): Promise<void> {
    await this.sources.refresh();
    if (this.word[0] !== '/' || this.word === this.dismissed) return;
    const moved = this.at > 0 && this.choices[this.at]?.value;
    this.choices = this.sources.commands(this.word);
    this.at = Math.max(
      0,
      this.choices.findIndex(({ value }) => value === moved),
    );
    this.changed();
  }

  /** One search at a time, however fast the typing. */
  private async search(): Promise<void> {
    const { word } = this;
    if (this.isSearching || word[0] !== '@') return;
    this.isSearching = true;
    // With no list the path can still be typed.
    const paths = await this.sources.files(word.slice(1)).catch(() => []);
    this.isSearching = false;
    if (word !== this.word) return this.search();
    this.choices = paths.map((path) => ({ value: mentionOf(path), label: path }));
    this.at = 0;
    this.changed();
  }
}

function wordAt({ text, cursor }: Draft): string {
  const word = /^\/\S*$/.test(text) ? text.slice(0, cursor) : mentionAt(text, cursor);
  return word.length > limits.nameLength ? '' : word;
}
