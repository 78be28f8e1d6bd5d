import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { fileNames } from '../aliases.ts';
import { defineTool, fileText } from '../define.ts';
import { requireNoPlaceholder, withValues } from '../secrets/placeholders.ts';
import { applyChange, type Change, changeIntent, type FileBeforeChange } from './change.ts';
import { inFormOf } from './line-ends.ts';
import { binaryRefusal, isBinary, rewriteRefusal } from './not-utf8.ts';
import { howToEditCells, notebookOf } from './notebook.ts';
import { cutMark } from './page.ts';
import { type Edited, requireNoPdf } from './replace.ts';
import { filePath } from './target.ts';
import { allLines, described } from './unread.ts';

const input = z.object({
  path: filePath,
  content: fileText.describe('The whole file, with nothing left out.'),
  exact: z.boolean().optional().describe("Only to change a file's line endings or drop its BOM."),
});

export const write = defineTool({
  name: 'write',
  description:
    "Create a file, or replace all of one. Missing folders are made. Read an existing file first, and prefer to edit only the part that changes. A file's line endings and BOM are kept for you. A file that has changed since you read it is refused.",
  input,
  aliases: { names: ['write_file'], params: { path: fileNames, content: ['contents', 'file_text', 'text'] } },
  intent: (write, place) => changeIntent([write.path], replaceWith(write), place),
  run: (write, context) => applyChange([write.path], replaceWith(write), context),
});

function replaceWith({ content, exact }: z.infer<typeof input>): Change {
  return async (found) => {
    const { summary, ...written } = await rewritten(found, content, exact);
    return { files: [{ found, ...written }], summary };
  };
}

/** A file with all its text replaced. */
export async function rewritten(found: FileBeforeChange, written: string, exact = false): Promise<Edited> {
  const { name, bytes, unread, secrets } = found;
  const old = textToReplace(found, written);
  const file = { name, text: old, secrets };
  const given = withValues(written, file);
  requireNoPlaceholder(given, file, true);
  const { text, kept } = exact ? { text: given, kept: [] } : await inFormOf(old, given);
  const content = Buffer.from(text);
  const said = [`${bytes ? 'Replaced' : 'Created'} ${name} (${content.length} bytes).`];
  if (kept.length > 0) said.push(`Kept its ${kept.join(' and ')}; set exact to change that.`);
  if (old && unread.length > 0 && text !== old) {
    const what = isDeepStrictEqual(unread, allLines(old))
      ? `You had never read what it held (${bytes?.length} bytes)`
      : `You had read only part of what it held, and never all of ${described(unread)}`;
    said.push(`${what}. If that may have mattered, tell the user, who can undo this.`);
  }
  return { content, summary: said.join(' '), replaced: bytes, unread: [] };
}

/** Throws where the model can't know all that its content would replace. */
function textToReplace(found: FileBeforeChange, content: string): string {
  const { name, bytes, stale, unread } = found;
  if (!bytes) return '';
  requireNoPdf(found);
  if (isBinary(bytes)) throw binaryRefusal(name);
  if (!isUtf8(bytes)) throw rewriteRefusal(name);
  if (stale)
    throw new Error(
      `${name} has changed since you last read it, so nothing was written. Read it again first.`,
    );
  const old = bytes.toString();
  if (notebookOf(name, old)?.cells.length && (unread.length > 0 || !notebookOf(name, content))) {
    throw new Error(
      `${name} is a notebook, of which read shows only the cells, so this would lose its outputs and metadata. Nothing was written. ${howToEditCells} To replace it outright, delete it first, in a call of its own.`,
    );
  }
  const mark = !cutMark.test(old) && cutMark.exec(content);
  if (mark) {
    throw new Error(
      `${mark[0]} stands for text in ${name} that you were not shown, and that this would lose. Nothing was written. Edit only the part that changes.`,
    );
  }
  return old;
}
