// Which files the person means as images, and what their bytes say.
import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { split } from 'shlex';
import { type Image, imageTypes } from '../../../contract/common.ts';
import { limits } from '../../../contract/limits.ts';

/** A file, and the text that named it. */
export interface NamedFile {
  path: string;
  typed: string;
}

/** As many as `image-type` looks at. */
const headBytes = 4100;

/** The files of a paste that is nothing but whole paths, as a terminal writes what is dragged into it. */
export function droppedFiles(pasted: string): NamedFile[] {
  const text = pasted.trim();
  if (text.length > limits.shownPasteLength || !/^['"]?(\/|~\/|file:\/\/)/.test(text)) return [];
  for (const words of [text.split('\n'), shellWords(text)]) {
    const files = words.flatMap((typed) => {
      const path = /^(\/|~\/|file:\/\/)/.test(typed) && fileAt(typed, '/');
      return path ? { path, typed } : [];
    });
    if (files.length > 0 && files.length === words.length) return files;
  }
  return [];
}

/** The file of an `@path` that ends the text, but for punctuation and a space, and where that `@` is. */
export function mentionedFile(text: string, folder: string): (NamedFile & { at: number }) | undefined {
  const from = Math.max(0, text.length - limits.shownPasteLength);
  const found = /(?<=^|\s)@("[^"\n]+"\S*|'[^'\n]+'\S*|(?:\\ |\S)+) ?$/.exec(text.slice(from));
  if (!found?.[1]) return undefined;
  for (const word of [found[1], found[1].replace(/[,.;:?!)]+$/, '')]) {
    const path = fileAt(word, folder) ?? fileAt(shellWords(word).join(' '), folder);
    if (path) return { path, typed: `@${word}`, at: from + found.index };
  }
  return undefined;
}

function shellWords(text: string): string[] {
  try {
    return split(text);
  } catch {
    return [];
  }
}

function fileAt(name: string, folder: string): string | undefined {
  try {
    const given = name.startsWith('file://') ? fileURLToPath(name) : name.replace(/^~(?=\/)/, homedir);
    const path = resolve(folder, given);
    return statSync(path).isFile() ? path : undefined;
  } catch {
    return undefined;
  }
}

/** Nothing if the file is no image, whatever its name. Throws if it is one that can't be sent. */
export async function readImage(path: string): Promise<Image | undefined> {
  const file = await open(path).catch(() => undefined);
  if (!file) return undefined;
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(headBytes), 0, headBytes, 0);
    if (!(await typeOf(buffer.subarray(0, bytesRead)))) return undefined;
    requireSize((await file.stat()).size, path);
    return await imageOf(await file.readFile(), path);
  } finally {
    await file.close();
  }
}

export async function imageOf(bytes: Buffer, name: string): Promise<Image> {
  requireSize(bytes.length, name);
  const mediaType = await typeOf(bytes);
  if (!mediaType) throw new Error(`${name} is not an image.`);
  if (!imageTypes.includes(mediaType))
    throw new Error(`${name} is ${mediaType}, so it is not attached. Convert it to PNG, JPEG, GIF or WebP.`);
  return { mediaType, data: bytes.toString('base64') };
}

function requireSize(bytes: number, name: string): void {
  if (bytes > limits.imageBytes)
    throw new Error(`${name} is larger than ${limits.imageBytes / 2 ** 20} MiB, so it is not attached.`);
}

async function typeOf(bytes: Buffer): Promise<string | undefined> {
  const { default: imageType } = await import('image-type');
  return (await imageType(bytes).catch(() => undefined))?.mime;
}
