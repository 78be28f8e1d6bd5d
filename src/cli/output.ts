import { withHints } from './hosting/hint.ts';
import { type Colors, colorsFor } from './palette.ts';

// A failed write is met in its callback, and must not also be an uncaught error.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

export { type Colors, colorsFor };

/** Control codes, but for tabs and line ends; and the marks that reorder text, which can disguise a command. */
const controls = /(?!\t|\r?\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows and does not obey. The escapes are JSON's, so JSON keeps its meaning. */
export function safe(text: string): string {
  return text.replace(controls, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The same, for text that must not pass for more than one line. */
export function safeLine(text: string): string {
  return safe(text.replace(/\s+/g, ' ').trim());
}

/** One line that Markdown takes as plain text. */
export function markdownLine(line: string): string {
  return safeLine(line).replace(/[\\`*_[\]<>#&~]/g, '\\$&');
}

/** Writes to stdout at the reader's pace. It gives `false` once the reader has gone, as `head` does. */
export function write(text: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      const cause: NodeJS.ErrnoException | null | undefined = process.stdout.errored ?? error;
      if (!cause || cause.code === 'EPIPE' || cause.code === 'ECONNRESET') resolve(!cause);
      else reject(new Error(`The output can't be written: ${cause.message}`));
    });
  });
}

export function writeJson(value: unknown): Promise<boolean> {
  return write(`${safe(JSON.stringify(value))}\n`);
}

export function writeTable(rows: string[][]): Promise<boolean> {
  return write(
    columns(rows)
      .map((line) => `${line}\n`)
      .join(''),
  );
}

/** Rows as lines, made safe and aligned. The last column may be of any length. */
export function columns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(safeLine));
  const widths = (cells[0] ?? []).map((_, at) => Math.max(...cells.map((row) => row[at]?.length ?? 0)));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** A line for people, on stderr. Its text must already be safe. */
export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function noteError(message: string): void {
  note(`${colorsFor(process.stderr).red('error:')} ${safe(withHints(message))}`);
}

export async function flush(): Promise<void> {
  const streams = [process.stdout, process.stderr];
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
}

/** The lines of a unified diff, made safe and coloured. */
export function paintDiff(diff: string, colors: Colors): string[] {
  const styles: Record<string, Colors['dim']> = { '+': colors.green, '-': colors.red, '@': colors.cyan };
  return safe(diff.trimEnd())
    .split(/\r?\n/)
    .map((line) => (styles[line.charAt(0)] ?? colors.dim)(line));
}
