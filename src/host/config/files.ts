import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { configError, messageOf, TroupeError } from '../../contract/errors.ts';
import { replaceFile } from '../../system/replace-file.ts';
import { realTarget } from '../../tools/real-path.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** A file's text, with its byte order mark apart. A missing file is empty. */
export function readText(file: string): { bom: string; text: string } {
  try {
    const whole = utf8.decode(readFileSync(file));
    const bom = whole.startsWith('\uFEFF') ? '\uFEFF' : '';
    return { bom, text: whole.slice(bom.length) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return { bom: '', text: '' };
    throw configError(`${file} can't be read as UTF-8 text: ${messageOf(error)}`, { file });
  }
}

/** Replaces a file whole or not at all. A link is followed, and with no `mode` the file keeps its own. */
export async function writeText(file: string, text: string, mode?: number): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await replaceFile(await realTarget(file, '/'), text, mode);
  } catch (error) {
    throw new TroupeError('store_failed', `${file} can't be written: ${messageOf(error)}`, { file });
  }
}
