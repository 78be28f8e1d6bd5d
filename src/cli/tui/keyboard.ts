import { decodeKeys, type Key } from './keys.ts';

/** Bracketed paste, and kitty's and xterm's ways to tell Shift-Enter from Enter. Others ignore them. */
const modesOn = '\x1b[?2004h\x1b[>5u\x1b[>4;1m';
const modesOff = '\x1b[>4m\x1b[<u\x1b[?2004l\x1b[?25h';

/** The terminal's keyboard, in raw mode between `take` and `release`. */
export class Keyboard {
  private readonly onData: (chunk: string) => void;
  /** The keys that wait for an earlier one's work. */
  private waiting?: Key[];

  /** Where `onKey` gives a promise, later keys wait for it, so that Enter can't overtake an image. */
  constructor(private readonly onKey: (key: Key) => Promise<void> | undefined) {
    this.onData = decodeKeys((key) => this.press(key));
  }

  private press(key: Key): void {
    if (this.waiting) return void this.waiting.push(key);
    const work = this.onKey(key);
    if (!work) return;
    const waiting: Key[] = [];
    this.waiting = waiting;
    void work.finally(() => {
      this.waiting = undefined;
      for (const next of waiting) this.press(next);
    });
  }

  take(): void {
    process.stdin.setRawMode(true).setEncoding('utf8').on('data', this.onData).resume();
    process.stdout.write(modesOn);
    // A crash is a way out too.
    process.on('exit', this.release);
  }

  readonly release = (): void => {
    process.off('exit', this.release);
    process.stdout.write(modesOff);
    process.stdin.setRawMode(false).off('data', this.onData).pause();
  };

  /** Ctrl-Z, which raw mode turns into a key. It returns once the shell has resumed our job. */
  suspend(): void {
    this.release();
    process.kill(0, 'SIGTSTP');
    this.take();
  }
}
