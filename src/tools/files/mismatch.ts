import { head } from '../../contract/text.ts';
import { lineAt, lineStart, nextLineStart } from './lines.ts';
import { narrowed, withLf } from './matches.ts';

const quotedLength = 300;

/** The likeliest reason why `oldText` is not in a file, so that the model's next try can be right. */
export function whyNoMatch(
  fileText: string,
  oldText: string,
  newText: string,
  names = { old: 'oldText', added: 'newText' },
): string {
  const [text, wanted] = [withLf(fileText), withLf(oldText)];
  const unnumbered = wanted.replace(/^ *\d+\t/gm, '');
  if (unnumbered && text.includes(unnumbered)) return 'Leave out the line numbers that read adds.';

  const hints: string[] = [];
  const already = placeIfDone(text, wanted, withLf(newText));
  if (already >= 0)
    hints.push(`${names.added} is at line ${lineAt(text, already)}, so this edit may be done already.`);
  hints.push(firstDifference(text, wanted, names.old) ?? 'Read the file again, and copy the text exactly.');
  return hints.join('\n');
}

/** Where the new text stands, if it is there once and is too particular to be there by chance. Otherwise -1. */
function placeIfDone(text: string, old: string, added: string): number {
  const words = added.trim();
  const at = text.indexOf(added);
  if (at < 0 || text.includes(added, at + 1) || old.includes(words)) return -1;
  const { start, end } = narrowed(old, { start: 0, end: old.length, text: added });
  const isLikeOld = old.length - (end - start) >= words.length / 2;
  return words.length >= (isLikeOld ? 10 : 40) ? at : -1;
}

/** Lays `wanted` over the file by the longest of its lines that is there, and quotes where they part. */
function firstDifference(text: string, wanted: string, name: string): string | undefined {
  const lines = wanted.split('\n');
  const anchor = lines
    .map((line, index) => ({ words: line.trim(), index }))
    .sort((a, b) => b.words.length - a.words.length)
    .slice(0, 10)
    .find(({ words }) => words !== '' && text.includes(words));
  if (!anchor) return undefined;

  let start = lineStart(text, text.indexOf(anchor.words));
  for (let line = 0; line < anchor.index; line++) start = lineStart(text, start - 1);
  for (const [index, line] of lines.entries()) {
    const next = nextLineStart(text, start);
    const actual = text.slice(start, next).replace(/\n$/, '');
    // The first and last lines of oldText may be parts of lines.
    const [isFirst, isLast] = [index === 0, index === lines.length - 1];
    if (!(actual === line || (isFirst && actual.endsWith(line)) || (isLast && actual.startsWith(line)))) {
      const how = actual.replace(/\s/g, '') === line.replace(/\s/g, '') ? 'in whitespace ' : '';
      return `The nearest text differs ${how}at line ${lineAt(text, start)}.\nThe file has: ${quote(actual)}\n${name} has:  ${quote(line)}`;
    }
    start = next;
  }
  return `${name} goes on past the end of the file, which may have no final newline.`;
}

function quote(line: string): string {
  return JSON.stringify(head(line, quotedLength));
}
