// Draws below what the terminal already shows, and erases only rows of its own live part. Ink is not used, since it
// breaks printed lines at the window's edge, and clears the whole terminal when its live part outgrows the window.
import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { printable } from './draw/text.ts';

export interface Size {
  columns: number;
  rows: number;
}

export interface Frame {
  /** What the window shows is first scrolled out of sight, into the scrollback. */
  clear: boolean;
  /** Lines that go to the terminal's own scrollback, once. */
  finished: string[];
  /** Lines that each frame replaces. They must fit the window, and be fewer than its rows. */
  live: string[];
  cursor?: { x: number; y: number };
  /** `live` goes on the terminal's second screen, which leaves no trace. */
  isOverlay?: boolean;
}

const frameMs = 16;
/** Nothing is drawn while a window's edge is dragged, since the size that we know lags: in tmux by 250 ms. */
const resizeSettleMs = 300;

const csi = '\x1b[';
/** From the second column, since tmux copies the window into the scrollback when it is erased from its corner. */
const eraseDown = `\r${csi}2K${csi}C${csi}J\r`;
const moveBy = (rows: number): string => (rows === 0 ? '' : `${csi}${Math.abs(rows)}${rows < 0 ? 'A' : 'B'}`);
/** A live line that is wider than we measured must not take a second row. */
const unwrapped = (text: string): string => `${csi}?7l${text}${csi}?7h`;
const bare = (line: string): string => stripVTControlCharacters(printable(line)).trimEnd();

/** Nearly every terminal wraps its lines anew when it is narrowed. These cut them. */
function rewraps({ TERM, TMUX, STY, XTERM_VERSION }: NodeJS.ProcessEnv): boolean {
  return Boolean(TMUX || STY) || !(XTERM_VERSION || TERM === 'linux');
}

/** Turns each frame into the codes that lead to it from the one before. */
class Painter {
  private live: string[] = [];
  private cursor = { x: 0, y: 0 };
  private size?: Size;
  private isOverlay = false;
  /** Live lines that a smaller window pushed into the scrollback. They can't be erased, so they are not printed again. */
  private stranded: string[] = [];

  paint(frame: Frame, size: Size, wasResized: boolean): string {
    const { clear, cursor, isOverlay = false } = frame;
    const isMoved = wasResized || size.columns !== this.size?.columns || size.rows !== this.size.rows;
    let codes = isMoved || clear || isOverlay !== this.isOverlay ? this.erase(size) : '';
    if (isOverlay !== this.isOverlay) codes += isOverlay ? `${csi}?1049h${csi}H` : `${csi}?1049l`;
    // So many line feeds scroll away just the rows above the cursor.
    if (clear) codes += `${'\n'.repeat(size.rows - 1)}${csi}H`;
    if (clear) this.stranded = [];
    [this.size, this.isOverlay] = [size, isOverlay];

    const finished = frame.finished.slice(this.strandedIn(frame.finished));
    this.stranded = finished.length > 0 ? [] : this.stranded.slice(frame.finished.length);
    const skipped = Math.min(this.strandedIn(frame.live), cursor?.y ?? 0);
    const live = frame.live.slice(skipped);
    if (finished.length > 0 || live.length !== this.live.length) {
      codes += this.erase(size) + finished.map((line) => `${printable(line)}\r\n`).join('');
      codes += unwrapped(live.join('\r\n'));
      this.cursor = { x: 0, y: Math.max(0, live.length - 1) };
    } else {
      for (const [y, line] of live.entries())
        if (line !== this.live[y]) codes += `${this.moveTo(0, y)}${csi}2K${unwrapped(line)}`;
    }
    this.live = live;
    const { x, y } = cursor
      ? { x: cursor.x, y: cursor.y - skipped }
      : { x: 0, y: Math.max(0, live.length - 1) };
    if (!codes && x === this.cursor.x && y === this.cursor.y) return '';
    const shown = cursor || live.length === 0 ? `${csi}?25h` : '';
    // Mode 2026 shows it all at once, in terminals that know it.
    return `${csi}?2026h${csi}?25l${codes}${this.moveTo(x, y)}${shown}${csi}?2026l`;
  }

  /** Erases the live part, as a window of that size now shows it. */
  private erase({ columns, rows }: Size): string {
    const { live, cursor } = this;
    [this.live, this.cursor] = [[], { x: 0, y: 0 }];
    if (live.length === 0) return '';
    if (this.isOverlay) return `${csi}H${eraseDown}`;
    const width = rewraps(process.env) ? columns : Number.POSITIVE_INFINITY;
    let up = Math.floor(cursor.x / width);
    const lost: string[] = [];
    for (const line of live.slice(0, cursor.y).reverse()) {
      if (up >= rows - 1) lost.unshift(bare(line));
      else up += Math.max(1, Math.ceil(stringWidth(line) / width));
    }
    this.stranded.push(...lost);
    return moveBy(-up) + eraseDown;
  }

  /** How many of these lines, from the first, are in the scrollback already. */
  private strandedIn(lines: string[]): number {
    const other = this.stranded.findIndex((line, at) => at >= lines.length || line !== bare(lines[at] ?? ''));
    return other < 0 ? this.stranded.length : other;
  }

  private moveTo(x: number, y: number): string {
    const codes = `${moveBy(y - this.cursor.y)}${csi}${x + 1}G`;
    this.cursor = { x, y };
    return codes;
  }
}

/** Draws `frameOf` soon after each `invalidate`, between `start` and `close`. The frame at `close` is the last. */
export function openScreen(
  frameOf: (size: Size, isLast: boolean) => Frame,
): Record<'start' | 'invalidate' | 'close', () => void> {
  const { stdout } = process;
  let painter: Painter | undefined;
  let timer: NodeJS.Timeout | undefined;
  let drawnAt = 0;
  const sizeNow = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });

  function draw({ isLast = false, wasResized = false } = {}): void {
    timer = undefined;
    const size = sizeNow();
    const frame = frameOf(size, isLast);
    const codes = painter?.paint(
      isLast ? { ...frame, live: [], cursor: undefined } : frame,
      size,
      wasResized,
    );
    if (!codes) return;
    stdout.write(codes);
    drawnAt = performance.now();
  }

  function invalidate(): void {
    if (painter) timer ??= setTimeout(() => draw(), Math.max(0, drawnAt + frameMs - performance.now()));
  }

  function onResize(): void {
    clearTimeout(timer);
    timer = setTimeout(() => draw({ wasResized: true }), resizeSettleMs);
  }

  /** A crash must not leave the shell on the second screen. */
  function onExit(): void {
    stdout.write(painter?.paint({ clear: false, finished: [], live: [] }, sizeNow(), false) ?? '');
  }

  return {
    invalidate,
    start() {
      painter = new Painter();
      stdout.on('resize', onResize);
      process.on('exit', onExit);
      invalidate();
    },
    close() {
      clearTimeout(timer);
      stdout.off('resize', onResize);
      process.off('exit', onExit);
      if (painter) draw({ isLast: true });
      painter = undefined;
    },
  };
}
