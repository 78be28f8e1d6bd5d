// Where a patch's hunks go. The format takes the first place that fits after the hunk before, and so does this.
// Where the format would fail, a hunk is placed only if it fits in one place alone.
import { messageOf } from '../../../contract/errors.ts';
import { type Destination, requireNoPlaceholder, withValues } from '../../secrets/placeholders.ts';
import { strike } from '../../secrets/strike.ts';
import type { Replacement } from '../matches.ts';
import { whyNoMatch } from '../mismatch.ts';
import type { Finder } from '../replace.ts';
import { type Hunk, sideOf } from './parse.ts';

type Form = (line: string) => string;

/** How lines are compared, from the strictest way. A looser one counts only where no stricter one fits anywhere. */
const forms: Form[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) =>
    line
      .trim()
      .replace(/[\u2010-\u2015\u2212]/g, '-')
      .replace(/[\u2018-\u201b]/g, "'")
      .replace(/[\u201c-\u201f]/g, '"')
      .replace(/\p{Zs}/gu, ' '),
];

interface Fit {
  line: number;
  /** The next place that fits as well. */
  next?: number;
  isLoose: boolean;
}

/** A file's lines, counted from 0, without its byte order mark or their endings. */
class Lines {
  readonly all: string[];
  /** Where each begins in the text, and then where the text ends. */
  readonly #starts: number[];
  readonly #joined = new Map<Form, { text: string; starts: number[] }>();

  constructor(readonly text: string) {
    const start = text.startsWith('\uFEFF') ? 1 : 0;
    const pieces = text.slice(start).split('\n');
    if (pieces.at(-1) === '') pieces.pop();
    this.#starts = startsOf(pieces, start);
    this.all = pieces.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line));
  }

  startOf(line: number): number {
    return Math.min(this.#starts[line] ?? 0, this.text.length);
  }

  /** That of the line, or of the nearest one that has an ending. */
  endingAt(line: number): string {
    const after = this.text.indexOf('\n', this.startOf(line));
    return this.text[(after < 0 ? this.text.lastIndexOf('\n') : after) - 1] === '\r' ? '\r\n' : '\n';
  }

  /** It searches text rather than comparing line by line, which a file of like lines would make quadratic. */
  find(wanted: string[], from: number): Fit | undefined {
    for (const [level, form] of forms.entries()) {
      const { text, starts } = this.#inForm(form);
      const part = `\n${wanted.map(form).join('\n')}\n`;
      const at = text.indexOf(part, starts[from] ?? text.length);
      if (at < 0) continue;
      const next = text.indexOf(part, at + 1);
      const line = starts.indexOf(at, from);
      return { line, next: next < 0 ? undefined : starts.indexOf(next, line), isLoose: level > 1 };
    }
    return undefined;
  }

  /** The first line that starts with these words, as `class A(B):` does with `class A`. */
  findStart(words: string, from: number): number | undefined {
    const start = words.trim();
    const line = this.all.findIndex((it, index) => {
      const text = index < from ? '' : it.trimStart();
      return text.startsWith(start) && !/^\w\w/.test(text.slice(start.length - 1));
    });
    return line < 0 ? undefined : line;
  }

  #inForm(form: Form): { text: string; starts: number[] } {
    const known = this.#joined.get(form);
    if (known) return known;
    const lines = this.all.map(form);
    const joined = { text: ['', ...lines, ''].join('\n'), starts: startsOf(lines, 0) };
    this.#joined.set(form, joined);
    return joined;
  }
}

function startsOf(lines: string[], first: number): number[] {
  const starts = [first];
  let at = first;
  for (const line of lines) {
    at += line.length + 1;
    starts.push(at);
  }
  return starts;
}

export function findHunks(hunks: Hunk[]): Finder {
  return (file) => {
    const lines = new Lines(file.text);
    const all: LineChange[] = [];
    const notes: string[] = [];
    let passed: Passed = { hunk: 0, change: 0, headers: [] };
    for (const [index, given] of hunks.entries()) {
      try {
        const { hunk, line, note } =
          place(withSecrets(given, file), lines, passed) ?? refuse(given, file, lines);
        const changes = changesOf(hunk, line);
        all.push(...changes);
        if (note) notes.push(`Hunk ${index + 1} ${note}.`);
        const length = sideOf(hunk, '-').length;
        const change = changes.at(-1)?.to ?? passed.change;
        if (length > 0) passed = { hunk: line + length, change, headers: hunk.headers };
      } catch (error) {
        throw new Error(`Hunk ${index + 1} of ${file.name}: ${messageOf(error)}`);
      }
    }
    return { replacements: inOrder(all, lines.all.length).map((it) => replacementOf(it, lines)), notes };
  };
}

/** Those that meet at the file's end become one, since only together do they say how it ends. */
function inOrder(changes: LineChange[], count: number): LineChange[] {
  const ordered: LineChange[] = [];
  for (const change of changes.sort((a, b) => a.from - b.from)) {
    const last = ordered.at(-1);
    if (last?.to === count && change.from === count) {
      last.added = last.added.concat(change.added);
      last.endsLine = change.endsLine ?? last.endsLine;
    } else ordered.push(change);
  }
  return ordered;
}

/** What the hunk before leaves behind: the line after it, the line after its last change, and its headers. */
interface Passed {
  hunk: number;
  change: number;
  headers: string[];
}

function withSecrets(hunk: Hunk, file: Destination): Hunk {
  const lines = hunk.lines.flatMap(({ sign, text: given }) => {
    const whole = withValues(given, file);
    if (sign === '+') requireNoPlaceholder(whole, file, false);
    return whole.split(/\r?\n/).map((text) => ({ sign, text }));
  });
  return { ...hunk, lines };
}

function place(
  hunk: Hunk,
  lines: Lines,
  passed: Passed,
): { hunk: Hunk; line: number; note?: string } | undefined {
  const old = sideOf(hunk, '-');
  const { from, lost } = pastHeaders(hunk.headers, lines, passed);
  const count = lines.all.length;
  if (old.length === 0) {
    const namesPlace = hunk.isNumbered || (hunk.headers.length > 0 && (from < count || lost));
    if (hunk.isAtEnd || count === 0 || !namesPlace) return { hunk, line: count };
    // Some tools put these under the @@ line, and others at the end of the file.
    throw new Error(
      'It only adds lines, so its place is in doubt. Give the line before them, starting with a space.',
    );
  }

  const atEnd = hunk.isAtEnd ? lines.find(old, Math.max(from, count - old.length)) : undefined;
  const first = atEnd ?? lines.find(old, from);
  // The blank line that parts two hunks is not the file's.
  const last = hunk.lines.at(-1);
  const endsBlank = last?.sign === ' ' && last.text === '';
  if (endsBlank && (!first || (hunk.isAtEnd && !atEnd))) {
    const shorter = place({ ...hunk, lines: hunk.lines.slice(0, -1) }, lines, passed);
    if (shorter) return shorter;
  }
  // Its first line may be its @@ line again, or context that the hunk before has too.
  const earliest = from > passed.hunk ? from - 1 : passed.change;
  const fit = first ?? lines.find(old, earliest);
  if (!fit) return undefined;

  const isSure = first && !lost && !hunk.isNumbered && (atEnd || !hunk.isAtEnd) && old.some(Boolean);
  const anywhere = isSure ? fit : (lines.find(old, 0) ?? fit);
  const other = anywhere.line === fit.line ? anywhere.next : anywhere.line;
  const missed = lost && `its @@ line, ${JSON.stringify(lost)}, does not lead there`;
  if (other !== undefined && !isSure) {
    throw new Error(
      `It fits at lines ${fit.line + 1} and ${other + 1}${missed ? `, and ${missed}` : ''}. Give more lines around the change.`,
    );
  }
  const notes = [
    fit.next !== undefined &&
      hunk.headers.length === 0 &&
      `also fits at line ${fit.next + 1}, which was left alone`,
    fit.isLoose && 'fits only if indentation and typographic marks are ignored, so check its new lines',
    missed && `fits in one place, though ${missed}`,
  ];
  return { hunk, line: fit.line, note: notes.filter(Boolean).join(', and ') };
}

/** The line after the last of the headers, and one of them that does not lead there. */
function pastHeaders(headers: string[], lines: Lines, passed: Passed): { from: number; lost?: string } {
  let from = passed.hunk;
  let lost: string | undefined;
  for (const header of headers) {
    const line =
      lines.find([header], from)?.line ??
      lines.find([header], 0)?.line ??
      lines.findStart(header, from) ??
      lines.findStart(header, 0);
    if (line !== undefined && line >= from) from = line + 1;
    // Two hunks in one class or function may both name it.
    else if (line === undefined || !passed.headers.includes(header)) lost = header.trim();
  }
  return { from, lost };
}

function refuse(hunk: Hunk, file: Destination, lines: Lines): never {
  const old = sideOf(hunk, '-');
  const earlier = lines.find(old, 0);
  if (earlier) {
    throw new Error(
      `Its lines are at line ${earlier.line + 1}, which is not after its @@ line and the hunk before. Give hunks in the file's order.`,
    );
  }
  // It quotes the file, and might cut a secret short.
  const shown = strike(file.text, file.secrets);
  const names = { old: 'The hunk', added: 'Its new text' };
  const why = shown.includes(old.join('\n'))
    ? 'Each must be a whole line, with no placeholder for a secret that you were not shown.'
    : whyNoMatch(shown, old.join('\n'), sideOf(hunk, '+').join('\n'), names);
  throw new Error(`Its lines are not in the file. ${why}`);
}

/** The lines from `from` up to `to` give way to `added`. */
interface LineChange {
  from: number;
  to: number;
  added: string[];
  endsLine?: boolean;
}

/** Context is left out, so that it keeps the file's own bytes however loosely it matched. */
function changesOf({ lines, endsLine }: Hunk, start: number): LineChange[] {
  const changes: LineChange[] = [];
  let at = start;
  for (const { sign, text } of lines) {
    if (sign !== ' ' && changes.at(-1)?.to !== at) changes.push({ from: at, to: at, added: [], endsLine });
    if (sign !== '+') at++;
    const change = changes.at(-1);
    if (change && sign === '+') change.added.push(text);
    if (change && sign === '-') change.to = at;
  }
  return changes;
}

function replacementOf({ from, to, added, endsLine }: LineChange, lines: Lines): Replacement {
  const [start, end] = [lines.startOf(from), lines.startOf(to)];
  // A new line takes the ending of the one that it replaces, or else follows.
  const endingOf = (index: number): string => lines.endingAt(Math.max(0, Math.min(from + index, to - 1)));
  let text = added.map((line, index) => line + endingOf(index)).join('');
  const count = lines.all.length;
  if (to === count && added.length > 0) {
    const isBare = count > 0 && !lines.text.endsWith('\n');
    if (!(endsLine ?? !isBare)) text = text.slice(0, -endingOf(added.length - 1).length);
    if (isBare && from === count) text = endingOf(0) + text;
  }
  return { start, end, text };
}
