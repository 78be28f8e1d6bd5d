import { isUtf8 as isWellEncoded } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type FileHandle, opendir } from 'node:fs/promises';
import { TextDecoder } from 'node:util';
import { z } from 'zod';
import { imageTypes } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { explained } from '../../system/own-fault.ts';
import { fileNames, limitFromEndLine } from '../aliases.ts';
import { defineTool } from '../define.ts';
import { missing } from '../near-paths.ts';
import type { FileMemory, LineRange, ToolContext, ToolResult } from '../tool.ts';
import { changing, hashOf } from './change.ts';
import { isBinary, notUtf8Note, sniffBytes } from './not-utf8.ts';
import { howToEditCells, isNotebookName, notebookText, parseNotebook } from './notebook.ts';
import { Page } from './page.ts';
import { isPdf, pdfToText } from './pdf.ts';
import { filePath, judgedTarget, statIfPresent, targetOf, withFile } from './target.ts';
import { allLines, inBoth } from './unread.ts';

export const read = defineTool({
  name: 'read',
  description: `Read a text file, PDF or notebook, look at an image (PNG, JPEG, GIF, WebP), or list a folder.
Each line comes after its number and a tab, which are not part of the file. A long file comes in pages of up to ${limits.readLines} lines, and the result says where to go on. Read generously rather than in many small pieces; in a very large file, find the place with grep first.`,
  input: z.object({
    path: filePath,
    offset: z.int().min(0).optional().describe('The line to start at, counting from 1.'),
    limit: z.int().min(1).optional().describe('The most lines to return.'),
  }),
  aliases: {
    names: ['read_file', 'view_image', 'ls', 'list_dir', 'list_directory'],
    params: { path: [...fileNames, 'dir_path'], offset: ['start_line'] },
    convert: { end_line: limitFromEndLine },
  },
  parallel: true,
  intent: async ({ path }, place) => ({ kind: 'read', path: await targetOf(path, place) }),
  async run({ path, offset, limit = limits.readLines }, context) {
    const target = await judgedTarget(path, context);
    const stats = await statIfPresent(target);
    if (!stats) throw await missing(target, context);
    if (stats.isDirectory()) return { text: await listFolder(target) };
    return withFile(target, stats, async (file) => {
      // With a byte to spare, so that one read both gives a small file and shows that it ends there.
      const room = Math.min(Math.max(stats.size + 1, sniffBytes), chunkBytes);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(room), 0, room, 0);
      const start = buffer.subarray(0, Math.min(bytesRead, sniffBytes));
      const isWhole = bytesRead === stats.size && bytesRead < room;
      const opened = {
        target,
        file,
        size: stats.size,
        whole: isWhole ? buffer.subarray(0, bytesRead) : undefined,
      };
      const page = new Page(offset || 1, limit);
      if (isPdf(start, target)) return { text: await readPdf(opened, page, context) };
      if (isBinary(start)) return readImage(opened, start, context);
      return { text: await (isNotebookName(target) ? readNotebook : readText)(opened, page, context) };
    });
  },
});

interface Opened {
  target: string;
  file: FileHandle;
  size: number;
  /** All of it, where the first read gave that. */
  whole: Buffer | undefined;
}

const chunkBytes = 256 * 1024;

/** Each chunk is overwritten by the next. */
async function* chunksOf(file: FileHandle): AsyncGenerator<Buffer> {
  const chunk = Buffer.alloc(chunkBytes);
  for (let position = 0; ; ) {
    const { bytesRead } = await file.read(chunk, 0, chunk.length, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield chunk.subarray(0, bytesRead);
  }
}

async function readText(
  { target, file, size, whole }: Opened,
  page: Page,
  context: ToolContext,
): Promise<string> {
  const hash = createHash('sha256');
  const decoder = new TextDecoder();
  const strict = new TextDecoder('utf-8', { fatal: true });
  let isUtf8 = true;
  // What `write` could replace is read to its end, for its hash. Anything larger stops with the page.
  const stopsEarly = (): boolean => page.full && size > limits.editFileBytes;
  let position = 0;
  for await (const chunk of whole ? [whole] : chunksOf(file)) {
    context.signal.throwIfAborted();
    position += chunk.length;
    hash.update(chunk);
    isUtf8 &&= whole ? isWellEncoded(whole) : accepts(strict, chunk, position < size);
    page.add(decoder.decode(chunk, { stream: !whole }));
    if (stopsEarly()) break;
  }
  page.add(decoder.decode());
  page.end();
  const text = shown(page, target, isUtf8 ? [] : [notUtf8Note], position < size ? size : undefined);
  await noteRead(target, hash.digest('hex'), page.unread, context.files);
  return text;
}

/** `size` is given for a file that was not read to its end. */
function shown(page: Page, target: string, notes: string[], size?: number): string {
  if (page.first > Math.max(page.count, 1)) {
    throw new Error(`offset ${page.first} is past the end: ${target} has ${page.count} lines.`);
  }
  if (page.count === 0) return '(The file is empty.)';
  const text = [...page.lines, ...notes].join('\n');
  const last = page.first + page.lines.length - 1;
  if (last === page.count && !size) return text;
  const total = size ? `a file of ${size} bytes` : page.count;
  return `${text}\n[Lines ${page.first}-${last} of ${total}. Go on with offset ${last + 1}.]`;
}

async function readPdf({ target, file, size }: Opened, page: Page, context: ToolContext): Promise<string> {
  if (size > limits.documentBytes) {
    throw new Error(
      `${target} has ${size} bytes, and a PDF may have ${limits.documentBytes}. Get its text with pdftotext in bash.`,
    );
  }
  const bytes = await file.readFile();
  const { text, notes } = await pdfToText(bytes, context.signal).catch((error) => {
    throw new Error(`${target} can't be read: ${explained(error)}`);
  });
  await noteRendered(target, bytes, context.files);
  page.add(text);
  return shown(page, target, notes);
}

async function readNotebook(opened: Opened, page: Page, context: ToolContext): Promise<string> {
  const { target, file, size } = opened;
  const bytes = size > limits.documentBytes ? undefined : await file.readFile();
  const notebook = bytes ? parseNotebook(bytes.toString()) : { problem: 'it is too large' };
  if (!bytes || 'problem' in notebook) {
    const why = 'problem' in notebook && notebook.problem;
    return `${await readText(opened, page, context)}\n[This is shown as plain text, not as a notebook: ${why}.]`;
  }
  await noteRendered(target, bytes, context.files);
  page.add(notebookText(notebook, context.secrets ?? []) || '(It has no cells.)\n');
  return shown(page, target, [`[A notebook's cells, not its JSON. ${howToEditCells}]`]);
}

/** The model is shown text that was made from the file, and so none of the file's own lines. */
function noteRendered(target: string, bytes: Buffer, files: FileMemory): Promise<void> {
  return noteRead(target, hashOf(bytes), allLines(bytes.toString('latin1')), files);
}

function accepts(decoder: TextDecoder, bytes: Buffer, stream: boolean): boolean {
  try {
    decoder.decode(bytes, { stream });
    return true;
  } catch {
    return false;
  }
}

/** The pages of one version add up, also where they are read side by side. */
function noteRead(target: string, hash: string, offPage: LineRange[], files: FileMemory): Promise<void> {
  return changing(target, async () => {
    const seen = offPage.length > 0 ? await files.seen(target) : undefined;
    const unread = seen?.hash === hash ? inBoth(seen.unread ?? [], offPage) : offPage;
    files.noteSeen(target, { hash, ...(unread.length > 0 && { unread }) });
  });
}

async function readImage(
  { target, file, size }: Opened,
  start: Buffer,
  context: ToolContext,
): Promise<ToolResult> {
  const { default: imageType } = await import('image-type');
  const mediaType = (await imageType(start))?.mime;
  if (!mediaType) {
    throw new Error(
      `${target} (${size} bytes) is binary, or text that is not UTF-8, such as UTF-16. Inspect or convert it with bash.`,
    );
  }
  if (!imageTypes.includes(mediaType)) {
    throw new Error(`${target} is ${mediaType}, which cannot be shown. Convert a copy to PNG or JPEG.`);
  }
  if (size > limits.imageBytes) {
    throw new Error(
      `${target} has ${size} bytes, and an image may have ${limits.imageBytes}. Scale a copy down.`,
    );
  }
  const bytes = await file.readFile();
  context.files.noteSeen(target, { hash: hashOf(bytes) });
  return {
    text: `${target} (${mediaType}, ${size} bytes)`,
    images: [{ mediaType, data: bytes.toString('base64') }],
  };
}

async function listFolder(target: string): Promise<string> {
  const names: string[] = [];
  for await (const entry of await opendir(target)) {
    if (names.length === limits.searchResults) {
      return `${target} is a folder. Only ${names.length} of its entries are shown; use glob for the rest:\n${names.sort().join('\n')}`;
    }
    names.push(entry.isDirectory() ? `${entry.name}/` : entry.name);
  }
  return names.length === 0
    ? `${target} is an empty folder.`
    : `${target} is a folder:\n${names.sort().join('\n')}`;
}
