import type { Terminal as Emulator, IBufferLine } from '@xterm/headless';
import { join, quote } from 'shlex';
import type { PreparedCommand } from '../sandbox/sandbox.ts';

/** Wide, so that programs cut few lines short. */
const [cols, rows] = [200, 50];

const findScript = `script=$(command -pv script || command -v script) || {
  echo 'Not run: a terminal needs the program script, from the package bsdutils, util-linux or util-linux-script.'
  exit 127
}`;

/** The command under `script`, which makes its terminal inside the sandbox and needs no native addon. */
export function inTerminal(prepared: PreparedCommand): PreparedCommand {
  const { argv, env } = prepared;
  // util-linux runs its line with $SHELL, which need not speak sh.
  const line = `stty cols ${cols} rows ${rows}; export SHELL=${quote(env.SHELL ?? '/bin/sh')}; exec ${join(argv)}`;
  // BSD's refuses a socket for its input, which is what Node gives.
  const [shell, start] =
    process.platform === 'linux'
      ? ['/bin/sh', 'export SHELL=/bin/sh; exec "$script" -qefc "$0" /dev/null']
      : ['/bin/bash', 'exec "$script" -q /dev/null /bin/sh -c "$0" < <(cat)'];
  // Python's newer REPL indents what is typed, and the user's histories are no place for a model's lines.
  const quiet = { PYTHON_BASIC_REPL: '1', HISTFILE: '', NODE_REPL_HISTORY: '' };
  return {
    ...prepared,
    argv: [shell, '-c', `${findScript}\n${start}`, line],
    env: { ...env, ...quiet, TERM: 'xterm' },
  };
}

interface Row {
  text: string;
  /** It goes on from the row above, which was full. */
  isWrapped: boolean;
}

/** A job's screen. It turns what a program draws into text, and gives each row once unless that changes. */
export class Screen {
  /** The rows as they were last given, from what is now the top one. */
  #given: Row[] = [];
  /** Whether a row has been given since `takeChanges`. All below it then follow. */
  #isGiving = false;
  #scrolledAway = '';

  static async open(): Promise<Screen> {
    const { Terminal } = (await import('@xterm/headless')).default;
    return new Screen(new Terminal({ cols, rows, scrollback: 1, allowProposedApi: true, logLevel: 'off' }));
  }

  private constructor(private readonly emulator: Emulator) {
    emulator.onScroll(() => {
      const { baseY } = emulator.buffer.active;
      if (baseY === 0) return;
      const row = rowOf(emulator.buffer.active.getLine(baseY - 1));
      if (row.text !== this.#given.shift()?.text || this.#isGiving) this.#scrolledAway += this.#give(row);
    });
  }

  /** A program that waits for input has most often left the cursor after a prompt, or has taken the whole screen. */
  get showsPrompt(): boolean {
    const { cursorX, type } = this.emulator.buffer.active;
    return cursorX > 0 || type === 'alternate';
  }

  /** Whether the program wants the arrow keys in their other form. */
  get hasApplicationKeys(): boolean {
    return this.emulator.modes.applicationCursorKeysMode;
  }

  /** All that it shows now, with wrapped lines joined. */
  get text(): string {
    return this.#rows()
      .map(({ text, isWrapped }, y) => (y === 0 || isWrapped ? text : `\n${text}`))
      .join('')
      .trimEnd();
  }

  /** Some programs wait until they are told where the cursor is. Only such numbers go back, never text. */
  onAnswer(send: (answer: string) => void): void {
    this.emulator.onData((answer) => /^.\[[?>]?[\d;]*[Rcn]$/.test(answer) && send(answer));
  }

  /** Gives the new text that this has pushed off the top. */
  async draw(output: string): Promise<string> {
    await new Promise<void>((resolve) => this.emulator.write(output, resolve));
    return this.#takeScrolledAway();
  }

  /** The screen from its first line that has changed. It goes on from what `draw` gave. */
  takeChanges(): string {
    const buffer = this.emulator.buffer.active;
    const now = this.#rows();
    while (now.at(-1)?.text.trim() === '' && now.length > buffer.cursorY) now.pop();
    let first = this.#isGiving ? 0 : now.findIndex(({ text }, y) => text !== this.#given[y]?.text);
    if (first > 0 && buffer.type === 'alternate') first = 0;
    while (first > 0 && now[first]?.isWrapped) first--;
    const changed = first < 0 ? [] : now.slice(first);
    const text = this.#takeScrolledAway() + changed.map((row) => this.#give(row)).join('');
    this.#given = now;
    this.#isGiving = false;
    return text;
  }

  #rows(): Row[] {
    const buffer = this.emulator.buffer.active;
    return Array.from({ length: rows }, (_, y) => rowOf(buffer.getLine(buffer.baseY + y)));
  }

  /** A wrapped line is joined again, or a secret in it would not be found. */
  #give({ text, isWrapped }: Row): string {
    const lineBreak = this.#isGiving && !isWrapped ? '\n' : '';
    this.#isGiving = true;
    return lineBreak + text;
  }

  #takeScrolledAway(): string {
    const text = this.#scrolledAway;
    this.#scrolledAway = '';
    return text;
  }
}

function rowOf(line: IBufferLine | undefined): Row {
  return { text: line?.translateToString(true) ?? '', isWrapped: line?.isWrapped ?? false };
}
