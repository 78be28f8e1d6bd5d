import { decodeKeys, type Key } from './keys.ts';

/** Bracketed paste, and kitty's and xterm's ways to tell Shift-Enter from Enter. Others ignore them. */
const modesOn = '\x1b[?2004h\x1b[>5u\x1b[>4;1m';
const modesOff = '\x1b[>4m\x1b[<u\x1b[?2004l\x1b[?25h';

/** The terminal's keyboard, in raw mode between `take` and `release`. */
export class Keyboard {
  private readonly onData: (chunk: string) => void;

  constructor(onKey: (key: Key) => void) {
    this.onData = decodeKeys(onKey);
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
