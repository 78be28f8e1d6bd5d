import { limits } from '../../contract/limits.ts';
import { hint } from '../hosting/hint.ts';
import { colors, type Drawing, wrap } from './draw/text.ts';

/** What has gone to the terminal's own scrollback, kept so that it can be drawn again. */
export class Scrollback {
  /** Whether reasoning and tools' output are shown whole. */
  unfolded = false;
  private drawings: Drawing[] = [];
  private unprinted: Drawing[] = [];

  constructor(
    private readonly changed: () => void,
    private isStale: boolean,
  ) {}

  /** Prints `now`. A redraw has `drawing` in its place. */
  add(drawing: Drawing, now = drawing): void {
    this.drawings.push(drawing);
    // Each is at least a line, so older ones would never be drawn again.
    if (this.drawings.length > limits.redrawLines) this.drawings.shift();
    this.unprinted.push(now);
    this.changed();
  }

  redraw(): void {
    this.isStale = true;
    this.changed();
  }

  clear(): void {
    this.drawings = [];
    this.redraw();
  }

  /** The lines to print now, and whether they take the place of all before them. */
  take(width: number): { clear: boolean; lines: string[] } {
    const [clear, unprinted] = [this.isStale, this.unprinted];
    [this.isStale, this.unprinted] = [false, []];
    return { clear, lines: clear ? this.newest(width) : unprinted.flatMap((draw) => draw(width)) };
  }

  private newest(width: number): string[] {
    let lines: string[] = [];
    for (const draw of this.drawings.toReversed()) {
      if (lines.length > limits.redrawLines) {
        return [...wrap(colors.dim(`… \`${hint('sessions show')}\` has the older part.`), width), ...lines];
      }
      lines = [...draw(width), ...lines];
    }
    return lines;
  }
}
