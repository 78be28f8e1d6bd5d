import type { Menu } from '../../../client/commands/face.ts';
import type { Pane } from '../pane.ts';

/** The person closed a command's menu, which is no error. */
export class MenuClosed extends Error {}

/** A menu that waits for its answer. */
export interface OpenMenu {
  id: number;
  title: string;
  choices: { label: string; hint?: string; isCurrent: boolean }[];
  multiple: boolean;
  pick(indexes: number[]): void;
  /** Set where the answer may be typed. */
  type?(text: string): void;
  close(): void;
}

interface OutputSnapshot {
  entries: { id: number; title: string; text: string }[];
  progress: string;
  menu?: OpenMenu;
}

const outputs = new WeakMap<Pane, CommandOutput>();

/** One for each pane, since a command such as `/spawn` may still speak after the next has begun. */
export function outputOf(pane: Pane): CommandOutput {
  const output = outputs.get(pane) ?? new CommandOutput();
  outputs.set(pane, output);
  return output;
}

/** What slash commands have said since the last one began, and the menu that is open. */
export class CommandOutput {
  #snapshot: OutputSnapshot = { entries: [], progress: '' };
  #lastId = 0;
  #cleared = new AbortController();
  readonly #listeners = new Set<() => void>();

  readonly getSnapshot = (): OutputSnapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  add({ title, text }: { title: string; text: string }): void {
    this.#change({ entries: [...this.#snapshot.entries, { id: ++this.#lastId, title, text }] });
  }

  setProgress(progress: string): void {
    this.#change({ progress });
  }

  /** Closing the card cancels it, and so does the next command. */
  async waitFor<Value>(text: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const { signal } = this.#cleared;
    this.setProgress(`${text} Close this to cancel.`);
    try {
      return await work(signal);
    } catch (error) {
      throw signal.aborted ? new MenuClosed() : error;
    }
  }

  clear(): void {
    this.#cleared.abort();
    this.#cleared = new AbortController();
    this.#snapshot.menu?.close();
    this.#change({ entries: [], progress: '' });
  }

  async chooseOne<Value>(menu: Menu<Value>): Promise<Value> {
    return (await this.choose(menu, false))[0] as Value;
  }

  choose<Value>({ title, choices, current, typed }: Menu<Value>, multiple: boolean): Promise<Value[]> {
    this.#snapshot.menu?.close();
    const id = ++this.#lastId;
    return new Promise<Value[]>((resolve, reject) => {
      const menu: OpenMenu = {
        id,
        title,
        choices: choices.map(({ value, label, hint }) => ({
          label,
          hint,
          isCurrent: current !== undefined && value === current,
        })),
        multiple,
        pick: (indexes) => resolve(choices.filter((_, at) => indexes.includes(at)).map(({ value }) => value)),
        type: typed && ((text) => resolve([typed(text).value])),
        close: () => reject(new MenuClosed()),
      };
      this.#change({ menu });
    }).finally(() => {
      if (this.#snapshot.menu?.id === id) this.#change({ menu: undefined });
    });
  }

  #change(change: Partial<OutputSnapshot>): void {
    this.#snapshot = { ...this.#snapshot, ...change };
    for (const listener of this.#listeners) listener();
  }
}
