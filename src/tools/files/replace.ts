// What `edit` and `apply_patch` share: each finds the places in a text, and this makes the file's new bytes.
import { isUtf8 } from 'node:buffer';
import type { Destination } from '../secrets/placeholders.ts';
import type { LineRange } from '../tool.ts';
import { type FileBeforeChange, requireEditableSize } from './change.ts';
import { contextLines } from './diff.ts';
import { lineAt, lineStart, nextLineStart } from './lines.ts';
import { type Replacement, replaceInText } from './matches.ts';
import { binaryRefusal, isBinary, replaceInBytes } from './not-utf8.ts';
import { editableCells, type Notebook, notebookOf, withCells } from './notebook.ts';
import { isPdf } from './pdf.ts';
import { afterEdit, allLines } from './unread.ts';

/** A file's next content. */
export interface Edited {
  content: Buffer;
  /** The part of the old file that its diff shows. */
  replaced: Buffer | string | null;
  unread: LineRange[];
  summary: string;
}

/** Gives the replacements in rising order, and what the model should know of them. It throws to refuse. */
export type Finder = (file: Destination) => { replacements: Replacement[]; notes?: string[] };

export function requireNoPdf({ name, bytes }: FileBeforeChange): void {
  if (!bytes || !isPdf(bytes, name)) return;
  throw new Error(
    `${name} is a PDF, of which read shows only the text, so it was not changed. Make it anew from its source. To replace it outright, delete it first.`,
  );
}

/** `mayQuoteJson` lets a change that fits no cell of a notebook be one of its JSON, as grep shows that. */
export async function edited(found: FileBeforeChange, find: Finder, mayQuoteJson: boolean): Promise<Edited> {
  const { name, bytes } = found;
  if (!bytes) throw await found.notFound('Find it with glob, or create it with write.');
  requireNoPdf(found);
  const isText = isUtf8(bytes);
  if (!isText && isBinary(bytes)) throw binaryRefusal(name);
  const text = bytes.toString();
  const inFile = (): Edited => {
    const { replacements, notes = [] } = find({ ...found, text });
    return {
      content: isText
        ? Buffer.from(replaceInText(text, replacements))
        : replaceInBytes(name, bytes, text, replacements),
      replaced: `${replacements.length}\n${linesAround(text, replacements)}`,
      unread: afterEdit(found.unread, text, replacements),
      summary: [`at ${linesOf(text, replacements)}.`, ...notes].join(' '),
    };
  };
  const notebook = notebookOf(name, text);
  if (!notebook) return inFile();
  if (!isText) throw new Error(`${name} is not UTF-8, as a notebook must be. Convert it with iconv first.`);
  try {
    return await inCells(found, text, notebook, find);
  } catch (error) {
    try {
      const result = mayQuoteJson && inFile();
      if (result && notebookOf(name, result.content.toString()))
        return { ...result, summary: `in its JSON and in no cell, ${result.summary}` };
    } catch {
      // Why it fits no cell is what the model needs to hear.
    }
    throw error;
  }
}

async function inCells(
  found: FileBeforeChange,
  json: string,
  notebook: Notebook,
  find: Finder,
): Promise<Edited> {
  const text = editableCells(notebook, found.name, found.secrets);
  const { replacements, notes = [] } = find({ ...found, text });
  const after = await withCells(json, notebook, replaceInText(text, replacements));
  requireEditableSize(`The new ${found.name}`, after.length);
  return {
    content: Buffer.from(after),
    replaced: found.bytes,
    unread: found.unread.length > 0 ? allLines(after) : [],
    summary: [
      `at ${linesOf(text, replacements)}. No cell was run, so its outputs are the old ones.`,
      ...notes,
    ].join(' '),
  };
}

export const staleWarning = 'It had also changed since you last read it: read it before you rely on it.';

type Place = Pick<Replacement, 'start' | 'end'>;

/** The old lines that a diff shows, each once. A person may change any other while they are asked. */
function linesAround(text: string, places: Place[]): string {
  let [shown, shownTo, lineEnd] = ['', 0, 0];
  for (const place of places) {
    if (place.end < lineEnd) continue;
    lineEnd = nextLineStart(text, place.end);
    let [start, end] = [lineStart(text, place.start), lineEnd];
    for (let line = 0; line < contextLines; line++)
      [start, end] = [lineStart(text, start - 1), nextLineStart(text, end)];
    shown += text.slice(Math.max(start, shownTo), end);
    shownTo = end;
  }
  return shown;
}

export function linesOf(text: string, places: Place[]): string {
  const shown = places.slice(0, 10);
  const lines = [...new Set(shown.map(({ start }) => lineAt(text, start)))];
  const more = places.length > shown.length ? ' and further on' : '';
  return `${lines.length > 1 ? 'lines' : 'line'} ${lines.join(', ')}${more}`;
}
