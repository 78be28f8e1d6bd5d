import type { Menu } from '../../client/commands/face.ts';
import type { Choice } from '../../client/prompts.ts';
import { Interrupted } from '../exit.ts';
import { draftOf, edit } from './editor/draft.ts';
import type { Key } from './keys.ts';

/** With `typed` and no choices, the picker asks for text. */
export interface PickerMenu<Value> extends Menu<Value> {
  /** Several may be marked, with Space. */
  multiple?: boolean;
  /** Lines under the list, about the choice that Enter would take. */
  details?(value: Value, width: number): string[];
  /**
   * It came unasked, perhaps in the middle of a sentence. So it starts on no choice, takes no key
   * until the typing pauses, and leaves all typing to the editor.
   */
  isUnasked?: boolean;
  /** Its choices come later, so having none does not mean that it asks for text. */
  isGrowing?: boolean;
}

const pauseMs = 400;

/** A list to choose from, with a filter. `chosen` rejects with `Interrupted` if the person backs out. */
export class Picker<Value = unknown> {
  readonly chosen: Promise<Value[]>;
  readonly marked = new Set<Choice<Value>>();
  filter = draftOf('');
  at: number;
  private readyAt = performance.now() + pauseMs;
  private resolve!: (values: Value[]) => void;
  private reject!: (error: Error) => void;

  constructor(readonly offer: PickerMenu<Value>) {
    this.at = offer.isUnasked
      ? -1
      : Math.max(
          0,
          offer.choices.findIndex(({ value }) => value === offer.current),
        );
    this.chosen = new Promise((resolve, reject) => {
      [this.resolve, this.reject] = [resolve, reject];
    });
  }

  get isReady(): boolean {
    return !this.offer.isUnasked || performance.now() >= this.readyAt;
  }

  get choices(): Choice<Value>[] {
    const { choices, typed } = this.offer;
    const text = this.filter.text.trim();
    const words = text.toLowerCase().split(/\s+/);
    const found = choices.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
    return typed && text ? [...found, typed(text)] : found;
  }

  cancel(): void {
    this.reject(new Interrupted());
  }

  /** Whether the key was the picker's. `isTyping` says that there is a draft, which the arrows may be meant for. */
  press(key: Key, isTyping = false): boolean {
    const { choices, offer } = this;
    const choice = choices[this.at];
    const by = { up: -1, 'ctrl+p': -1, down: 1, 'ctrl+n': 1, tab: 1 }[key.name];
    const enters = this.isReady && (key.name === 'tab' || (by === 1 && !isTyping));
    if (by && (this.at >= 0 || enters)) {
      const count = Math.max(1, choices.length);
      this.at = (this.at + by + count) % count;
    } else if (by === 1) {
      return false;
    } else if (choice && key.name === 'return') {
      const marked = offer.choices.filter((one) => this.marked.has(one));
      this.resolve((marked.length > 0 ? marked : [choice]).map(({ value }) => value));
    } else if (choice && offer.multiple && key.text === ' ') {
      if (!this.marked.delete(choice)) this.marked.add(choice);
    } else if (offer.isUnasked) {
      [this.at, this.readyAt] = [-1, performance.now() + pauseMs];
      return false;
    } else if (key.name === 'escape' || key.name === 'ctrl+c') {
      this.cancel();
    } else {
      [this.filter, this.at] = [edit(this.filter, key), 0];
    }
    return true;
  }
}
