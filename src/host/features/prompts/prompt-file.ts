import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { pastLimit } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';
import { entriesOf } from './allowed-tools.ts';
import { readPromptText } from './file-cache.ts';
import { parseDocument } from './front-matter.ts';

/** What a skill's or a command's file says. */
export interface PromptFile {
  /** Set where it gives one that can follow a slash. */
  name?: string;
  description: string;
  argumentHint?: string;
  allowedTools: string[];
  /** Its shell hooks, unchecked. */
  hooks?: unknown;
  userInvocable: boolean;
  modelInvocable: boolean;
  /** The keys of its front matter that have no effect here. */
  unused: string[];
  body: string;
  /** The real folder that the file is in. */
  folder: string;
}

/** Those that are honoured, and those that only describe the file. */
const knownFields =
  /^(name|description|when-to-use|argument-hint|allowed-tools|hooks|user-invocable|disable-model-invocation|license|compatibility|metadata|version|author|tags|category)$/;

export function readPromptFile(real: string, stats: Stats): PromptFile {
  const { fields, body, nested } = parseDocument(readPromptText(real, stats));
  const line = (key: string): string => oneLine(fields.get(key) ?? '', limits.skillDescriptionLength);
  return {
    name: /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:-]{0,63}$/u.exec(line('name'))?.[0],
    description: oneLine(`${line('description')} ${line('when-to-use')}`, limits.skillDescriptionLength),
    argumentHint: line('argument-hint') || undefined,
    allowedTools: entriesOf(fields.get('allowed-tools') ?? ''),
    hooks: nested('hooks'),
    userInvocable: !/^(false|no|off)$/i.test(line('user-invocable')),
    modelInvocable: !/^(true|yes|on)$/i.test(line('disable-model-invocation')),
    unused: [...fields.keys()].filter((key) => !knownFields.test(key)),
    body,
    folder: dirname(real),
  };
}

/** A command's text, with its arguments in it. */
export function commandText({ body }: PromptFile, args: string): string {
  // Agents differ on whether `$1` is the first word or the second.
  const first = /\$0(?!\w)/.test(body) ? 0 : 1;
  return fill(body, /\$ARGUMENTS(?:\[(\d+)\]|\b)|\$(\d)(?!\w|[.,]\d)/g, args, first);
}

/** A skill's text, with its arguments in it. It may quote scripts, so `$1` is left alone. */
export function skillText({ body, folder }: PromptFile, name: string, args: string): string {
  const text = fill(
    body.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => folder),
    /\$ARGUMENTS(?:\[(\d+)\]|\b)/g,
    args,
    0,
  );
  return `<skill name="${name}" folder=${JSON.stringify(folder)}>\n${text}\n</skill>`;
}

/** In one pass, so that the arguments stay text. Where nothing takes them, they follow. */
function fill(body: string, places: RegExp, args: string, first: number): string {
  const words = (args.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
    word.replace(/^(["'])(.*)\1$/s, '$2'),
  );
  let added = 0;
  const text = body.replace(places, (place, index: string | undefined, number: unknown) => {
    const position = index ? Number(index) : typeof number === 'string' ? Number(number) - first : undefined;
    const value = position === undefined ? args : words[position];
    added += value?.length ?? 0;
    if (added > limits.inputTextBytes) {
      const message = 'With these arguments filled in, the text is too large (inputTextBytes). Shorten them.';
      throw pastLimit('too_large', 'inputTextBytes', message);
    }
    return value ?? (index ? '' : place);
  });
  return args && added === 0 ? `${text}\n\nArguments: ${args}` : text;
}
