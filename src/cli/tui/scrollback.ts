import { limits } from '../../contract/limits.ts';
import { hint } from '../hosting/hint.ts';
import { colors, wrap } from './draw/text.ts';
import { keyFor } from './keymap.ts';

/** `unfolded` asks for reasoning, tools' output and long lists whole. */
type Foldable = (width: number, unfolded: boolean) => string[];

/**
 * What has gone to the terminal's own scrollback, kept so that it can be drawn again. What is there is never
 * erased, since the person's own lines are there too. So a redraw adds to it, and adds only a window's worth.
 */
export class Scrollback {
  /** Names the Session, above all else. */
  heading: Foldable = () => [];
  private drawings: Foldable[] = [];
  private unprinted: { whole: Foldable; now: Foldable }[] = [];
  /** What the next frame is to do first. `filling` prints nothing, until the conversation has been read. */
  private due?: 'heading' | 'filling' | 'redraw' | 'wipe';

  constructor(
    private readonly changed: () => void,
    replacesAnother: boolean,
  ) {
    this.due = replacesAnother ? 'filling' : 'heading';
  }

  /** Prints `now`. A redraw has `whole` in its place. */
  add(whole: Foldable, now = whole): void {
    this.unprinted.push({ whole, now });
    this.changed();
  }

  /** The window is to show this again, after it has shown something else. */
  redraw(): void {
    if (this.due !== 'filling') this.due = 'redraw';
    this.changed();
  }

  /** As Ctrl-L does in a shell. */
  wipe(): void {
    this.due ??= 'wipe';
    this.changed();
  }

  /** Another conversation takes this one's place, and shows once it is `filled`. */
  clear(): void {
    [this.drawings, this.unprinted, this.due] = [[], [], 'filling'];
  }

  filled(): void {
    if (this.due !== 'filling') return;
    this.keepUnprinted();
    this.due = 'redraw';
  }

  /** The lines to print now, whether the window is cleared for them, and whether they start the conversation anew. */
  take(width: number, height: number): { clear: boolean; isAnew: boolean; lines: string[] } {
    const { due } = this;
    if (due === 'filling') return { clear: false, isAnew: false, lines: [] };
    const isAnew = due === 'redraw';
    const lines = [
      ...(isAnew || due === 'heading' ? this.heading(width, false) : []),
      ...(isAnew ? newest(this.drawings, width, false, height, `${keyFor('unfold')} shows`) : []),
      ...this.unprinted.flatMap(({ whole, now }) => (isAnew ? whole : now)(width, false)),
    ];
    this.keepUnprinted();
    this.due = undefined;
    return { clear: isAnew || due === 'wipe', isAnew, lines };
  }

  /** Changes whenever `unfolded` would. */
  get latest(): unknown {
    return this.unprinted.at(-1)?.whole ?? this.drawings.at(-1);
  }

  unfolded(width: number): string[] {
    const all = [this.heading, ...this.drawings, ...this.unprinted.map(({ whole }) => whole)];
    return newest(all, width, true, limits.redrawLines, `\`${hint('sessions show')}\` has`);
  }

  private keepUnprinted(): void {
    for (const { whole } of this.unprinted.splice(0)) this.drawings.push(whole);
    // Each is at least a line, so older ones would never be drawn again.
    this.drawings.splice(0, this.drawings.length - limits.redrawLines);
  }
}

/** The last lines. Folded, they are cut to `most`; unfolded, the drawing that passes it is kept whole. */
function newest(all: Foldable[], width: number, unfolded: boolean, most: number, where: string): string[] {
  let lines: string[] = [];
  let left = all.length;
  while (left > 0 && lines.length <= most) lines = [...(all[--left]?.(width, unfolded) ?? []), ...lines];
  const kept = unfolded ? lines : lines.slice(-most);
  if (left === 0 && kept.length === lines.length) return lines;
  return [...wrap(colors.dim(`… ${where} the older part.`), width), ...kept];
}
