import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { fileNames } from '../aliases.ts';
import { defineTool, fileText } from '../define.ts';
import { requireNoPlaceholder, withValues } from '../secrets/placeholders.ts';
import { strike } from '../secrets/strike.ts';
import { applyChange, type Change, changeIntent, requireEditableSize } from './change.ts';
import { contextLines } from './diff.ts';
import { lineAt, lineStart, nextLineStart } from './lines.ts';
import { findMatches, type Match, replaceInText, replacementsOf, withLf } from './matches.ts';
import { whyNoMatch } from './mismatch.ts';
import { binaryRefusal, isBinary, replaceInBytes } from './not-utf8.ts';
import { filePath } from './target.ts';
import { afterEdit } from './unread.ts';

const input = z.object({
  path: filePath,
  oldText: fileText.min(1, 'It cannot be empty; use write to create a file').describe('The text to replace.'),
  newText: fileText.describe('What takes its place, literally. Empty to delete.'),
  replaceAll: z.boolean().optional().describe('Replace every occurrence.'),
});

export const edit = defineTool({
  name: 'edit',
  description: `Replace text in a file, leaving the rest as it is.
Copy oldText exactly from the file, indentation included, without the line numbers that read adds. It must occur once, unless replaceAll is set: take just enough of the lines around it to make it unique. Line endings are matched and kept for you. Several edits of one file may go in one reply; each sees the ones before it.`,
  input,
  aliases: {
    names: ['multi_edit', 'edit_file', 'replace', 'str_replace'],
    params: {
      path: fileNames,
      oldText: ['old_string', 'old_str'],
      newText: ['new_string', 'new_str'],
      replaceAll: ['allow_multiple'],
    },
    unused: ['instruction', 'description'],
  },
  intent: (edit, place) => changeIntent(edit.path, replacing(edit), place),
  run: (edit, context) => applyChange(edit.path, replacing(edit), context),
});

function replacing({ replaceAll = false, ...given }: z.infer<typeof input>): Change {
  return ({ name, bytes, stale, unread, secrets }) => {
    if (!bytes) throw new Error(`${name} does not exist. Find it with glob, or create it with write.`);
    const isText = isUtf8(bytes);
    if (!isText && isBinary(bytes)) throw binaryRefusal(name);
    if (given.oldText === given.newText)
      throw new Error('oldText and newText are the same, so nothing would change.');

    const text = bytes.toString();
    const file = { name, text, secrets };
    const [oldText, newText] = [withValues(given.oldText, file), withValues(given.newText, file)];
    requireNoPlaceholder(newText, file, false);
    const matches = findMatches(text, oldText, !replaceAll);
    if (matches.length === 0) {
      const where = isText ? name : `${name}, which is not UTF-8`;
      // It quotes the file, and might cut a secret short.
      const shown = strike(text, secrets);
      const why = withLf(shown).includes(withLf(given.oldText))
        ? 'It has a placeholder for a secret that you were not shown. Use text before or after that.'
        : whyNoMatch(shown, given.oldText, given.newText);
      throw new Error(`oldText is not in ${where}. ${why}`);
    }
    if (matches.length > 1 && !replaceAll) {
      throw new Error(
        `oldText occurs more than once in ${name}, at ${linesOf(text, matches)}. Add lines around it to pick one, or set replaceAll.`,
      );
    }
    if (matches.length > limits.editMatches) {
      throw new Error(`oldText occurs over ${limits.editMatches} times, more than edit handles. Use bash.`);
    }
    requireEditableSize(`The new ${name}`, matches.length * newText.length);

    const what = matches.length > 1 ? `${matches.length} places in ${name}` : name;
    const warning = stale
      ? ' It had also changed since you last read it: read it before you rely on it.'
      : '';
    const replacements = replacementsOf(matches, newText);
    return {
      content: isText
        ? Buffer.from(replaceInText(text, replacements))
        : replaceInBytes(name, bytes, text, replacements),
      replaced: `${matches.length}\n${linesAround(text, matches)}`,
      unread: afterEdit(unread, text, replacements),
      summary: `Edited ${what}, at ${linesOf(text, matches)}.${warning}`,
    };
  };
}

/** The old lines that a diff shows, each once. A person may change any other while they are asked. */
function linesAround(text: string, matches: Match[]): string {
  let [shown, shownTo, lineEnd] = ['', 0, 0];
  for (const match of matches) {
    if (match.end < lineEnd) continue;
    lineEnd = nextLineStart(text, match.end);
    let [start, end] = [lineStart(text, match.start), lineEnd];
    for (let line = 0; line < contextLines; line++)
      [start, end] = [lineStart(text, start - 1), nextLineStart(text, end)];
    shown += text.slice(Math.max(start, shownTo), end);
    shownTo = end;
  }
  return shown;
}

function linesOf(text: string, matches: Match[]): string {
  const shown = matches.slice(0, 10);
  const lines = [...new Set(shown.map(({ start }) => lineAt(text, start)))];
  const more = matches.length > shown.length ? ' and further on' : '';
  return `${lines.length > 1 ? 'lines' : 'line'} ${lines.join(', ')}${more}`;
}
