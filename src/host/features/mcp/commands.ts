// Servers' prompts as slash commands, and resources that a person names in an Input.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { CommandSummary } from '../../../contract/prompt.ts';
import { oneLine } from '../../../contract/text.ts';
import { exists } from '../../../system/stat.ts';
import type { HostCore } from '../../core.ts';
import { writeWhole } from '../trust/record.ts';
import type { Declared } from './declared.ts';
import { prefixOf } from './names.ts';

const word = z.string().min(1).max(limits.nameLength);
const listed = z.object({
  name: word,
  description: z
    .string()
    .nullish()
    .transform((it) => oneLine(it ?? '', limits.previewLength)),
  arguments: z
    .array(z.object({ name: word, required: z.boolean().nullish() }))
    .nullish()
    .transform((it) => it ?? []),
});
export type ServerPrompt = z.infer<typeof listed>;

export function readPrompts(all: unknown[]): ServerPrompt[] {
  return all.flatMap((it) => listed.safeParse(it).data ?? []).slice(0, limits.mcpToolsPerServer);
}

export function commandName(server: string, { name }: ServerPrompt): string {
  return prefixOf(server) + name.replace(/[^\p{L}\p{N}_.:-]/gu, '_');
}

function hintOf(prompt: ServerPrompt): string {
  return prompt.arguments.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ');
}

/** Each entry's prompts as they were last listed, also by an earlier Host, so that listing commands starts no server. One that is off has never run. */
export function keptCommands(host: HostCore, declared: Declared): CommandSummary[] {
  try {
    return readPrompts(JSON.parse(readFileSync(fileOf(host, declared), 'utf8'))).map((it) => ({
      name: commandName(declared.name, it),
      description: it.description,
      argumentHint: hintOf(it) || undefined,
      allowedTools: [],
      source: 'mcp',
    }));
  } catch {
    // It has none, or has never run.
    return [];
  }
}

export function keepPrompts(host: HostCore, declared: Declared, prompts: ServerPrompt[]): void {
  const [file, text] = [fileOf(host, declared), JSON.stringify(prompts)];
  if (prompts.length === 0 || declared.source === 'session') {
    rmSync(file, { force: true });
  } else if (!exists(file) || readFileSync(file, 'utf8') !== text) {
    mkdirSync(dirname(file), { recursive: true });
    writeWhole(file, text);
  }
}

function fileOf({ paths, environment }: HostCore, { name, file, entry }: Declared): string {
  return join(paths.profileDir, 'mcp-prompts', environment.trust.seal([name, file, entry]));
}

/** Words fill the arguments in order, and the last takes all that are left. `name=value` names one, and quotes join words. */
export function argumentsOf(command: string, prompt: ServerPrompt, line: string): Record<string, string> {
  const refuse = (cause: string): TroupeError =>
    new TroupeError('invalid_params', `${cause} Write: /${command} ${hintOf(prompt)}`.trimEnd());
  const names = prompt.arguments.map(({ name }) => name);
  const given = new Map<string, string>();
  const words: { value: string; written: string }[] = [];
  const pieces = /(\s*)(?:([\w.-]+)=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+))/g;
  for (const [written, , name, double, single, bare] of line.trim().matchAll(pieces)) {
    const value = double ?? single ?? bare ?? '';
    if (name && given.has(name)) throw refuse(`"${name}" is given twice.`);
    if (name && names.includes(name)) given.set(name, value);
    else words.push({ value: name ? written.trim() : value, written });
  }
  const open = names.filter((name) => !given.has(name));
  if (words.length > 0 && open.length === 0) throw refuse('That is more than it takes.');
  for (const [at, name] of open.slice(0, words.length).entries()) {
    const own = words.slice(at, at === open.length - 1 ? undefined : at + 1);
    given.set(
      name,
      own
        .map((it) => (own.length > 1 ? it.written : it.value))
        .join('')
        .trim(),
    );
  }
  const missing = prompt.arguments.find(({ name, required }) => required && !given.has(name));
  if (missing) throw refuse(`It needs "${missing.name}".`);
  return Object.fromEntries(given);
}

/** Each `@server:uri` in a text, without the punctuation after it. */
export function mentionsIn(text: string): { server: string; uri: string }[] {
  const found = text.match(/(?<!\S)@[\w.-]{1,128}:[a-z][\w+.-]{0,64}:\S*[^\s.,;:!?)]/gi) ?? [];
  return [...new Set(found)].map((it) => ({
    server: it.slice(1, it.indexOf(':')),
    uri: it.slice(it.indexOf(':') + 1),
  }));
}
