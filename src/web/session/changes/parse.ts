// One file's unified diff, from git or from checkpoints, as lines to draw.
import { diffCutMark } from '../../../contract/diffs.ts';

export interface Line {
  kind: 'added' | 'removed' | 'same' | 'note';
  /** Its place among the diff's lines. */
  at: number;
  text: string;
  old?: number;
  new?: number;
  /** What is to be said of its end. */
  ending?: string;
}

export interface ParsedDiff {
  lines: Line[];
  added: number;
  removed: number;
  isCut: boolean;
}

const cutNote = 'The rest of this diff is left out.';

/** `endsAnywhere` says that a cut may have fallen within a line, as it does for a Session's own diff. */
export function parseDiff(diff: string, cut: { isCut: boolean; endsAnywhere: boolean }): ParsedDiff {
  const hasMark = diff.endsWith(`\n${diffCutMark}`);
  const isCut = cut.isCut || hasMark;
  const lines: Line[] = [];
  const note = (text: string): number => lines.push({ kind: 'note', at: lines.length, text });
  const counts = { added: 0, removed: 0 };
  // A hunk's own counts tell its `--- a` from a header's.
  let [old, now, oldLeft, nowLeft] = [0, 0, 0, 0];
  for (const raw of (hasMark ? diff.slice(0, -diffCutMark.length) : diff).split('\n')) {
    const [sign, at, text] = [raw[0], lines.length, raw.slice(1)];
    if (sign === '+' && nowLeft > 0) {
      lines.push({ kind: 'added', at, text, new: now++ });
      nowLeft--;
      counts.added++;
    } else if (sign === '-' && oldLeft > 0) {
      lines.push({ kind: 'removed', at, text, old: old++ });
      oldLeft--;
      counts.removed++;
    } else if (sign === ' ' && oldLeft > 0) {
      lines.push({ kind: 'same', at, text, old: old++, new: now++ });
      oldLeft--;
      nowLeft--;
    } else if (sign === '\\') endLast(lines, 'no newline at the end');
    else {
      const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(raw);
      if (hunk) [old = 0, oldLeft = 0, now = 0, nowLeft = 0] = hunk.slice(1).map((it) => Number(it ?? 1));
      const said = hunk ? oldLeft + nowLeft > 0 && raw : noteOf(raw);
      if (said) note(said);
    }
  }
  const code = lines.filter(({ kind }) => kind !== 'note');
  if (isCut && cut.endsAnywhere) endLast(lines, 'may be cut here');
  // Where only some lines end so, each of them shows it.
  const isCrlf = ({ text }: Line): boolean => text.endsWith('\r');
  if (code.some(isCrlf) && code.every((line) => isCrlf(line) || line.ending)) {
    for (const line of code) line.text = line.text.replace(/\r$/, '');
    note('These lines end with CRLF.');
  }
  if (isCut) note(cutNote);
  return { lines, ...counts, isCut };
}

function endLast(lines: Line[], ending: string): void {
  const last = lines.at(-1);
  if (last && last.kind !== 'note') last.ending = ending;
}

/** What a line outside the hunks tells a person, if anything. */
function noteOf(raw: string): string | undefined {
  if (raw.startsWith('[')) return raw.replace(/^\[|\]$/g, '');
  if (raw.startsWith('Binary files ')) return 'It is binary, so its content is not shown.';
  if (/^(index \S+|(new|deleted) file mode) 120000$/.test(raw))
    return 'It is a link, and this is its target.';
  if (raw === 'new file mode 100755') return 'It is executable.';
  const [, which, mode] = /^(old|new) mode 100(\d+)$/.exec(raw) ?? [];
  return mode && `Its mode ${which === 'old' ? 'was' : 'is now'} ${mode}.`;
}

/** One line across the width, or one on each side. */
export type Row = [Line] | [old: Line | undefined, now: Line | undefined];

/** Side by side, each removed line faces the added one in its place. */
export function rowsOf(lines: Line[], isSplit: boolean): Row[] {
  if (!isSplit) return lines.map((line) => [line]);
  const rows: Row[] = [];
  let unfaced = 0;
  for (const line of lines) {
    if (line.kind === 'removed') rows.push([line, undefined]);
    else if (line.kind === 'added') {
      rows[unfaced] = [rows[unfaced]?.[0], line];
      unfaced++;
    } else unfaced = rows.push(line.kind === 'note' ? [line] : [line, line]);
  }
  return rows;
}
