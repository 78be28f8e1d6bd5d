// What the flags add to a job's Input. Files are read before anything is sent.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Image } from '../../contract/common.ts';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { isRecord } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { Terms } from '../../contract/terms.ts';
import { usageError } from '../exit.ts';
import { shellWord } from '../hosting/hint.ts';
import { type SessionOptions, untilFrom } from './session.ts';

export interface InputOptions extends SessionOptions {
  allow?: string[];
  addDir?: string[];
  image?: string[];
  outputSchema?: string;
}

export type InputExtras = Terms & { until?: string; attachments?: Image[] };

export async function extrasFrom(options: InputOptions): Promise<InputExtras> {
  const { allow, image, outputSchema } = options;
  for (const [flag, values] of [
    ['--allow', allow],
    ['--add-dir', options.addDir],
  ] as const)
    if (values?.some((value) => !value.trim())) throw usageError(`${flag} was given an empty value.`);
  return {
    until: untilFrom(options),
    allow,
    addDirs: foldersOf(options),
    attachments: image && (await Promise.all(image.map(readImage))),
    outputSchema: outputSchema === undefined ? undefined : await readSchema(outputSchema),
  };
}

/** The flags that give a later command the same rights, each after a space. */
export function rightsAsFlags(options: InputOptions): string {
  return [
    ...(options.allow ?? []).map((rule) => ` --allow ${shellWord(rule)}`),
    ...(foldersOf(options) ?? []).map((folder) => ` --add-dir ${shellWord(folder)}`),
  ].join('');
}

/** The Host's refusal, with the flag or file that it is about. */
export function inFlagsWords(error: unknown, { image, outputSchema }: InputOptions): unknown {
  if (!(error instanceof TroupeError)) return error;
  const flags: Record<string, string> = {
    allow: '--allow',
    addDirs: '--add-dir',
    outputSchema: `--output-schema ${outputSchema}`,
  };
  const flag = flags[String(error.details.param)];
  const message = error.message.replace(/^attachments\[(\d+)\]/, (_, at) => `--image ${image?.[Number(at)]}`);
  return new TroupeError(error.code, flag ? `${flag}: ${message}` : message, error.details);
}

/** With `--ssh` they are on the other machine, where they start at the Project. */
function foldersOf({ addDir, ssh }: InputOptions): string[] | undefined {
  return addDir?.map((folder) => (ssh !== undefined || /^~(\/|$)/.test(folder) ? folder : resolve(folder)));
}

/** The Host tells its type from its bytes. */
async function readImage(path: string): Promise<Image> {
  const bytes = await readGiven('--image', path, limits.imageBytes);
  return { mediaType: 'image/png', data: bytes.toString('base64') };
}

async function readSchema(path: string): Promise<Record<string, unknown>> {
  const text = new TextDecoder().decode(await readGiven('--output-schema', path, limits.inputTextBytes));
  let schema: unknown;
  try {
    schema = JSON.parse(text);
  } catch (error) {
    throw usageError(`--output-schema ${path} is not JSON in UTF-8 (${messageOf(error)}).`);
  }
  if (isRecord(schema)) return schema;
  throw usageError(`--output-schema ${path} must hold a JSON Schema, such as {"type": "object"}.`);
}

async function readGiven(flag: string, path: string, maxBytes: number): Promise<Buffer> {
  try {
    const stats = await stat(path);
    if (stats.size > maxBytes) throw new Error(`It is larger than ${maxBytes / 2 ** 20} MiB.`);
    // A pipe will do, as from `<(…)`, but a device may never end.
    if (!stats.isFile() && !stats.isFIFO()) throw new Error('It is not a file.');
    const bytes = await readFile(path);
    if (bytes.length === 0) throw new Error('It is empty.');
    return bytes;
  } catch (error) {
    const cause = Object(error).code === 'ENOENT' ? 'There is no such file.' : messageOf(error);
    throw usageError(`${flag} ${path} can't be read. ${cause}`);
  }
}
