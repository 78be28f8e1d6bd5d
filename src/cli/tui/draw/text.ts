import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { colorsFor, safe, safeLine } from '../../output.ts';
import { keyFor } from '../keymap.ts';

/** Something that can be drawn again at another width. Its lines are safe, and fit. */
export type Drawing = (width: number) => string[];

export const colors = colorsFor(process.stdout);

/** Marks a line that is to be copied. No text can hold it, since `safe` spells out control codes. */
const uncutMark = '\0';

/** A line that is printed as it is: nothing is put before it, and the terminal wraps it, so a selection gives it back whole. */
export function uncut(line: string): string {
  return uncutMark + line;
}

export function printable(line: string): string {
  return line.replaceAll(uncutMark, '');
}

/** Lines as rows that fit, for where the terminal must not wrap them. */
export function rowsOf(lines: string[], width: number): string[] {
  return lines.flatMap((line) =>
    line.includes(uncutMark) ? breakLines(printable(line).replaceAll('\t', '    '), width) : line,
  );
}

/** As `wrap`, but a word that is longer than a line, such as an address, stays whole. */
export function wrapWords(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) => {
    // Scripts of wide characters have no spaces, and may be broken anywhere.
    const isLong = (word: string): boolean =>
      word.length > width && stringWidth(word) > width && !/[\u2e80-\ud7ff]/.test(word);
    if (!line.split(' ').some(isLong)) return wrap(line, width);
    const rows = wrapAnsi(line, Math.max(2, width)).split('\n');
    return rows.flatMap((row) => (isLong(row) ? uncut(row) : wrap(row, width)));
  });
}

/** Safe text whose width is known: a tab's would depend on its column. */
export function plain(text: string): string {
  return safe(text).replaceAll('\r\n', '\n').replaceAll('\t', '    ');
}

/** Prose, broken between words. A line's indent goes on under it. */
export function wrap(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) => {
    if (stringWidth(line) <= width) return [line];
    const margin = ' '.repeat(Math.min(line.search(/[^ ]|$/), Math.max(0, width >> 1)));
    const rows = wrapAnsi(line, Math.max(2, width - margin.length), { hard: true }).split('\n');
    return rows.map((row) => margin + row);
  });
}

/** Code, broken at the edge, with every space kept. */
export function breakLines(text: string, width: number): string[] {
  const options = { hard: true, wordWrap: false, trim: false };
  return text
    .split('\n')
    .flatMap((line) =>
      stringWidth(line) <= width ? [line] : wrapAnsi(line, Math.max(2, width), options).split('\n'),
    );
}

/** One row, which says so if it was cut. */
export function clip(line: string, width: number): string {
  return stringWidth(line) <= width ? line : `${breakLines(line, width - 1)[0]}…`;
}

/** Puts `first` before the first line, and `rest` before the others, but nothing before an `uncut` one. */
export function hang(first: string, lines: string[], rest = ' '.repeat(stringWidth(first))): string[] {
  return lines.flatMap((line, at) => {
    if (!line.includes(uncutMark)) return (at === 0 ? first : rest) + line;
    return at === 0 && first.trim() ? [first, line] : line;
  });
}

/** A paragraph of anyone's text, after a mark. */
export function marked(mark: string, text: string, width: number, paint = (line: string) => line): string[] {
  return hang(
    `${mark} `,
    wrap(plain(text), width - 2).map((line) => paint(line)),
  );
}

/** The first lines, and how many more there are. */
export function fold(lines: string[], most: number): string[] {
  if (lines.length <= most + 1) return lines;
  return [...lines.slice(0, most), colors.dim(`… ${lines.length - most} more lines (${keyFor('unfold')})`)];
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - stringWidth(text)));
}

/** Names beside their meanings. A name that would leave them too little room has a line of its own. */
export function terms(rows: [string, string][], width: number): string[] {
  const widths = rows.map(([name]) => stringWidth(safeLine(name)) + 2);
  const left = Math.max(2, ...widths.filter((taken) => taken <= width * 0.45));
  return rows.flatMap(([given, meaning]) => {
    const name = safeLine(given);
    const lines = wrap(plain(meaning), width - left - 2);
    if (stringWidth(name) + 2 <= left) return hang(`  ${colors.cyan(pad(name, left))}`, lines);
    return [...hang('  ', wrap(colors.cyan(name), width - 2)), ...hang(' '.repeat(left + 2), lines)];
  });
}

export function section(title: string, rows: [string, string][], width: number): string[] {
  return [...wrap(colors.bold(safeLine(title)), width), ...terms(rows, width)];
}
