import stringWidth from 'string-width';
import { limits } from '../../../contract/limits.ts';
import { plain } from '../draw/text.ts';
import { type Draft, graphemes } from './draft.ts';

/** A grapheme as it is shown, and its offset in the draft. A line's end is an empty one. */
interface Cell {
  at: number;
  shown: string;
  width: number;
}

export interface Layout {
  rows: string[];
  x: number;
  y: number;
  /** The offset in that row that is nearest to the cursor's column, if there is such a row. */
  offsetIn(row: number): number | undefined;
}

const widthOf = (cells: Cell[]): number => cells.reduce((sum, { width }) => sum + width, 0);

/** The draft in rows, broken after spaces where it can be. One column stays free for the cursor. */
export function layOut({ text, cursor }: Draft, width: number): Layout {
  const rows: Cell[][] = [];
  let start = 0;
  for (const line of text.split('\n')) {
    let row: Cell[] = [];
    let used = 0;
    for (const { segment, index } of graphemes.segment(line)) {
      const shown = plain(segment);
      const cell = { at: start + index, shown, width: stringWidth(shown) };
      while (used + cell.width >= width && row.length > 0) {
        const word = row.splice(row.findLastIndex((other) => other.shown === ' ') + 1 || row.length);
        rows.push(row);
        [row, used] = [word, widthOf(word)];
      }
      row.push(cell);
      used += cell.width;
    }
    start += line.length + 1;
    rows.push([...row, { at: start - 1, shown: '', width: 0 }]);
  }

  const y = rows.findLastIndex(([first]) => first !== undefined && first.at <= cursor);
  const x = widthOf(rows[y]?.filter(({ at }) => at < cursor) ?? []);
  return {
    rows: rows.map((row) => row.map(({ shown }) => shown).join('')),
    x,
    y,
    offsetIn: (row) => rows[row]?.findLast((_, at, cells) => widthOf(cells.slice(0, at)) <= x)?.at,
  };
}

/** The same for the lines around the cursor, which are all that can be in sight. */
export function layOutNearCursor({ text, cursor }: Draft, width: number): Layout {
  const near = limits.laidOutLength;
  // Within one very long line it starts at fixed places, so that the rows seldom shift.
  const earliest = Math.max(0, (Math.floor(cursor / near) - 2) * near);
  const from = Math.max(earliest, cursor > near ? text.lastIndexOf('\n', cursor - near) + 1 : 0);
  const layout = layOut({ text: text.slice(from, cursor + near), cursor: cursor - from }, width);
  return {
    ...layout,
    offsetIn(row) {
      const offset = layout.offsetIn(row);
      return offset === undefined ? undefined : from + offset;
    },
  };
}

/** At most `height` rows, the cursor's among them. */
export function windowOn({ rows, x, y }: Layout, height: number): { rows: string[]; x: number; y: number } {
  const top = Math.max(0, Math.min(y - (height >> 1), rows.length - height));
  return { rows: rows.slice(top, top + height), x, y: y - top };
}
