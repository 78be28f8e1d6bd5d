import { limits } from '../../contract/limits.ts';

/** A stretch of a file that `oldText` stands for. */
export interface Match {
  start: number;
  end: number;
  /** The line endings that new text takes there, in order, with the last one repeating. */
  endings: string[];
}

export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/**
 * Finds `oldText`, taking LF and CRLF for the same, since `read` shows no difference. An `oldText`
 * that spells out a CR and matches as it stands is taken at its word, so endings can be edited too.
 */
export function findMatches(text: string, oldText: string, overlapping: boolean): Match[] {
  const exact = oldText.includes('\r') ? indexesOf(text, oldText, overlapping) : [];
  if (exact.length > 0) return exact.map((start) => ({ start, end: start + oldText.length, endings: [] }));

  const wanted = withLf(oldText);
  const [startOf, endOf] = [originalIndexes(text), originalIndexes(text)];
  const lastNewline = text.lastIndexOf('\n');
  let newline = -1;
  return indexesOf(withLf(text), wanted, overlapping).map((index) => {
    const [start, end] = [startOf(index), endOf(index + wanted.length)];
    if (newline < start) newline = start > lastNewline ? lastNewline : text.indexOf('\n', start);
    const ownLineEnding = text[newline - 1] === '\r' ? '\r\n' : '\n';
    const inside = newline < end ? text.slice(start, end).match(/\r?\n/g) : null;
    return { start, end, endings: inside ?? [ownLineEnding] };
  });
}

/** What takes the place of each match. Only the bare LFs of `newText` adapt; all else goes in as given. */
export function replacementsOf(matches: Match[], newText: string): Replacement[] {
  return matches.map(({ start, end, endings }) => {
    let line = 0;
    const text = newText.replace(/\r?\n/g, (given) => {
      const ending = endings[Math.min(line++, endings.length - 1)];
      return given === '\n' && ending ? ending : given;
    });
    return { start, end, text };
  });
}

export function replaceInText(whole: string, replacements: Replacement[]): string {
  let result = '';
  let from = 0;
  for (const { start, end, text } of replacements) {
    result += whole.slice(from, start) + text;
    from = end;
  }
  return result + whole.slice(from);
}

/** Without what the old and the new text share at each end. */
export function narrowed(whole: string, { start, end, text }: Replacement): Replacement {
  const most = Math.min(end - start, text.length);
  let [same, sameAtEnd] = [0, 0];
  while (same < most && whole[start + same] === text[same]) same++;
  while (sameAtEnd < most - same && whole[end - 1 - sameAtEnd] === text.at(-1 - sameAtEnd)) sameAtEnd++;
  return { start: start + same, end: end - sameAtEnd, text: text.slice(same, text.length - sameAtEnd) };
}

function indexesOf(text: string, part: string, overlapping: boolean): number[] {
  const indexes: number[] = [];
  // Overlaps are sought only to show that a match is not alone, and a few are enough for that.
  const [step, most] = overlapping ? [1, 11] : [part.length, limits.editMatches + 1];
  for (let at = text.indexOf(part); at >= 0 && indexes.length < most; at = text.indexOf(part, at + step)) {
    indexes.push(at);
  }
  return indexes;
}

/** Turns indexes in `withLf(text)`, given in rising order, into indexes in `text`. */
function originalIndexes(text: string): (index: number) => number {
  let passed = 0;
  let next = text.indexOf('\r\n');
  return (index) => {
    while (next >= 0 && next - passed < index) {
      passed++;
      next = text.indexOf('\r\n', next + 2);
    }
    return index + passed;
  };
}
