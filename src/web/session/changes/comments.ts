// Comments on lines: what they quote, where they belong in a diff that has moved on, and the message that they make.
import { z } from 'zod';
import { shownPath } from '../../../client/undo/wording.ts';
import { limits } from '../../../contract/limits.ts';
import { counted, head } from '../../../contract/text.ts';
import type { ReviewFile } from './files.ts';
import type { Line } from './parse.ts';

const quoted = z.object({
  kind: z.enum(['added', 'removed', 'same', 'note']),
  text: z.string(),
  old: z.number().optional(),
  new: z.number().optional(),
});

const anchor = z.object({
  path: z.string(),
  scope: z.enum(['session', 'git']),
  side: z.enum(['old', 'new', 'both']),
  /** Of `count` lines, all or those at both ends. */
  quote: z.array(quoted),
  count: z.number(),
  /** The line before, by which these are known once they have moved. */
  above: z.string().optional(),
});
export type Anchor = z.infer<typeof anchor>;
export type Side = Anchor['side'];

export const comment = anchor.extend({ id: z.string(), text: z.string() });
export type Comment = z.infer<typeof comment>;

/** With the numbers that its lines have now. One whose lines are in no diff has no `place`. */
export type Placed = Comment & { place?: { key: string; first: number; last: number } };

export function isOn(side: Side, line: Line): boolean {
  return line.kind !== 'note' && (side === 'both' || line[side] !== undefined);
}

/** For the lines between two places in the diff, in either order. */
export function anchorOf(file: ReviewFile, side: Side, ...ends: number[]): Anchor {
  const lines = file.lines.filter((line) => isOn(side, line));
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  const start = lines.findIndex(({ at }) => at >= first);
  const count = lines.findLastIndex(({ at }) => at <= last) - start + 1;
  return { path: file.path, scope: file.scope, side, ...quoteOf(lines, start, count) };
}

function quoteOf(lines: Line[], start: number, count: number): Pick<Anchor, 'quote' | 'count' | 'above'> {
  const [end, half] = [start + count, limits.quotedLines / 2];
  const kept =
    count > limits.quotedLines
      ? [...lines.slice(start, start + half), ...lines.slice(end - half, end)]
      : lines.slice(start, end);
  const quote = kept.map(({ kind, text, old, new: now }) => ({ kind, text: short(text), old, new: now }));
  return { quote, count, above: start > 0 ? short(lines[start - 1]?.text ?? '') : undefined };
}

function short(text: string): string {
  return text.length > limits.reviewLineLength ? `${head(text, limits.reviewLineLength)}…` : text;
}

/** Where its lines still are, or else the one place to which they have moved. It never guesses. */
export function place(comment: Comment, files: ReviewFile[]): Placed {
  const { side, quote, count, above } = comment;
  const ofPath = files.filter(({ path }) => path === comment.path);
  const file = ofPath.find(({ scope }) => scope === comment.scope) ?? ofPath[0];
  const lines = file?.lines.filter((line) => isOn(side, line)) ?? [];
  const found = lines.flatMap((line, start) => {
    if (short(line.text) !== quote[0]?.text || start + count > lines.length) return [];
    const here = quoteOf(lines, start, count);
    if (here.quote.some(({ text }, at) => text !== quote[at]?.text)) return [];
    return { here, first: line.at, last: lines[start + count - 1]?.at ?? line.at };
  });
  const alike = found.filter(({ here }) => here.above === above);
  const match =
    found.find(({ here }) => linesLabel({ ...here, side }) === linesLabel(comment)) ??
    (alike.length === 1 ? alike[0] : undefined);
  if (!file || !match) return comment;
  const { here, first, last } = match;
  return { ...comment, ...here, scope: file.scope, place: { key: file.key, first, last } };
}

/** Such as "line 3" or "old lines 3–5". */
export function linesLabel({ side, quote }: Pick<Anchor, 'side' | 'quote'>): string {
  const range = (which: 'old' | 'new'): string => {
    const numbers = quote.flatMap((line) => line[which] ?? []);
    if (numbers.length === 0) return '';
    const name = which === 'old' ? 'old line' : 'line';
    return numbers.length === 1 ? `${name} ${numbers[0]}` : `${name}s ${numbers[0]}–${numbers.at(-1)}`;
  };
  return side === 'both' ? [range('old'), range('new')].filter(Boolean).join(' and ') : range(side);
}

export const signs: Record<Line['kind'], string> = { added: '+', removed: '-', same: ' ', note: '' };

export function quoteText({ quote, count, side }: Anchor): string {
  const lines = quote.map(
    (line) => `${side === 'old' ? line.old : (line.new ?? line.old)} ${signs[line.kind]}${line.text}`,
  );
  if (count > quote.length)
    lines.splice(quote.length / 2, 0, `… ${counted(count - quote.length, 'more line')} …`);
  return lines.join('\n');
}

export function isWritten({ text }: Comment): boolean {
  return /\S/.test(text);
}

/** All of them as one message, by file and line. */
export function messageOfComments(comments: Placed[]): string {
  const inOrder = comments.toSorted(
    (a, b) => a.path.localeCompare(b.path) || (a.place?.first ?? 0) - (b.place?.first ?? 0),
  );
  const parts = inOrder.map((comment) => {
    const quote = quoteText(comment);
    // Longer than any in the quote, so that a file's text can't pass for the person's own.
    const fence = '`'.repeat(Math.max(2, ...(quote.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
    const since = comment.place ? '' : ' (as it was when I commented; it may have changed since)';
    const where = `${shownPath(comment.path)}, ${linesLabel(comment)}${since}:`;
    return [where, fence, quote, fence, comment.text.trim()].join('\n');
  });
  return [`I reviewed the changes, and have ${counted(parts.length, 'comment')}.`, ...parts].join('\n\n');
}
