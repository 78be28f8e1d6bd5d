import type { StructuredPatchHunk } from 'diff';
import { diffCutMark, noFile } from '../../contract/diffs.ts';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import { lineAt, lineCount, lineStart, nextLineStart } from './lines.ts';
import { isBinary } from './not-utf8.ts';

/** Unchanged lines on each side of a change. */
export const contextLines = 3;

interface Version {
  name: string;
  /** `null` where there is no file. */
  bytes: Buffer | null;
}

/** The diff of a file that is made, changed, moved or deleted. */
export async function diffOfFile(before: Version, after: Version, room: number): Promise<string> {
  const [from, to] = [before, after].map(({ name, bytes }) => (bytes ? name : noFile));
  const [old = '', now = ''] = [before, after].map(({ bytes }) =>
    bytes && isBinary(bytes) ? `[${bytes.length} bytes that are not text]\n` : (bytes?.toString() ?? ''),
  );
  return from === to && old === now ? '' : diffOfTexts([from, to], old, now, room);
}

/** A unified diff, in bounded time and size. `before` is `undefined` for a new file. */
export async function unifiedDiff(name: string, before: string | undefined, after: string): Promise<string> {
  if (before === after) return '';
  return diffOfTexts([before === undefined ? noFile : name, name], before ?? '', after, limits.diffLength);
}

async function diffOfTexts(
  names: (string | undefined)[],
  before: string,
  after: string,
  room: number,
): Promise<string> {
  const { structuredPatch, formatPatch, OMIT_HEADERS } = await import('diff');
  const { skippedLines, removed, added } =
    before === after ? { skippedLines: 0, removed: '', added: '' } : changedRegion(before, after);
  const shortest =
    removed && added && Math.max(lineCount(removed), lineCount(added)) <= limits.diffLines
      ? structuredPatch('', '', removed, added, '', '', { context: contextLines, timeout: limits.diffMs })
      : undefined;
  const hunks = (shortest?.hunks ?? [replacedWhole(removed, added)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skippedLines,
    newStart: hunk.newStart + skippedLines,
  }));
  // People read these names, and the library would write every letter beyond ASCII as octal bytes.
  const [from, to] = names.map((name = '') => (/[\p{Cc}"]/u.test(name) ? JSON.stringify(name) : name));
  const body = formatPatch(
    { oldFileName: from, newFileName: to, oldHeader: undefined, newHeader: undefined, hunks },
    OMIT_HEADERS,
  );
  const diff = `--- ${from}\n+++ ${to}\n${body}`;
  return diff.length <= room ? diff : `${head(diff, room)}\n${diffCutMark}`;
}

/** The lines from the first difference to the last, with context: a small edit of a large file stays cheap. */
function changedRegion(
  before: string,
  after: string,
): { skippedLines: number; removed: string; added: string } {
  const shorter = Math.min(before.length, after.length);
  let [same, sameAtEnd] = [0, 0];
  while (same < shorter && before.charCodeAt(same) === after.charCodeAt(same)) same++;
  while (
    sameAtEnd < shorter - same &&
    before.charCodeAt(before.length - 1 - sameAtEnd) === after.charCodeAt(after.length - 1 - sameAtEnd)
  ) {
    sameAtEnd++;
  }
  let [start, end] = [lineStart(before, same), nextLineStart(before, before.length - sameAtEnd)];
  for (let line = 0; line < contextLines; line++) {
    [start, end] = [lineStart(before, start - 1), nextLineStart(before, end)];
  }
  return {
    skippedLines: lineAt(before, start) - 1,
    removed: before.slice(start, end),
    added: after.slice(start, after.length - (before.length - end)),
  };
}

function replacedWhole(removed: string, added: string): StructuredPatchHunk {
  const marked = (sign: string, text: string): string[] => {
    // More than this would be cut from the diff anyway.
    const lines = head(text, limits.diffLength).split('\n');
    const unfinished = lines.pop();
    const ending = unfinished ? [sign + unfinished, '\\ No newline at end of file'] : [];
    return lines.map((line) => sign + line).concat(ending);
  };
  const lines = [...marked('-', removed), ...marked('+', added)];
  return { oldStart: 1, oldLines: lineCount(removed), newStart: 1, newLines: lineCount(added), lines };
}
