import { clip, colors, rowsOf } from './draw/text.ts';
import { isFor } from './keymap.ts';
import type { Key } from './keys.ts';
import type { Shown } from './shown.ts';

/** The conversation with nothing folded, to scroll through. It is an overlay, so it adds nothing to the scrollback. */
export class Pager {
  /** The first row in sight. With none, it follows the end. */
  private top?: number;
  private window = { height: 1, lastTop: 0 };
  private drawn?: { latest: unknown; width: number; rows: string[] };

  /** Whether it stays open. */
  press(key: Key): boolean {
    const { name, text } = key;
    if (isFor('unfold', key)) return false;
    if (['escape', 'ctrl+c', 'ctrl+d', 'return'].includes(name) || text === 'q') return false;
    const { height, lastTop } = this.window;
    const steps: [keys: string[], by: number][] = [
      [['up', 'k', 'ctrl+p'], -1],
      [['down', 'j', 'ctrl+n'], 1],
      [['pageup', 'b', 'ctrl+b'], -height],
      [['pagedown', ' ', 'ctrl+f'], height],
      [['home', 'g'], -lastTop],
      [['end', 'G'], lastTop],
    ];
    const by = steps.find(([keys]) => keys.includes(text || name))?.[1] ?? 0;
    const top = Math.max(0, (this.top ?? lastTop) + by);
    this.top = top < lastTop ? top : undefined;
    return true;
  }

  lines({ scrollback, conversation }: Shown, width: number, room: number, isAsked: boolean): string[] {
    const { latest } = scrollback;
    if (!this.drawn || this.drawn.latest !== latest || this.drawn.width !== width)
      this.drawn = { latest, width, rows: rowsOf(scrollback.unfolded(width), width) };
    const rows = this.drawn.rows.concat(rowsOf(conversation?.unfinished(width) ?? [], width));
    const height = Math.max(1, room - 1);
    const lastTop = Math.max(0, rows.length - height);
    this.window = { height, lastTop };
    const top = Math.min(this.top ?? lastTop, lastTop);
    const shown = rows.slice(top, top + height);
    const place = `${top + 1}–${top + shown.length} of ${rows.length}`;
    const asked = isAsked ? colors.yellow('Your answer is needed. ') : '';
    const foot = asked + colors.inverse(` Esc goes back · ↑↓ PgUp PgDn scroll · ${place} `);
    return [...shown, ...Array<string>(height - shown.length).fill(''), clip(foot, width)];
  }
}
