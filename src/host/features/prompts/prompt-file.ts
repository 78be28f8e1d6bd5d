import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { limits } from '../../../contract/limits.ts';
import { type Effort, efforts } from '../../../contract/settings.ts';
import { oneLine } from '../../../contract/text.ts';
import { entriesOf } from './allowed-tools.ts';
import { readPromptText } from './file-cache.ts';
import { listOf, parseDocument } from './front-matter.ts';

/** What a skill's or a command's file says. */
export interface PromptFile {
  /** Set where it gives one that can follow a slash. */
  name?: string;
  description: string;
  argumentHint?: string;
  /** `$name` stands for the word at that place. */
  argumentNames: string[];
  model?: string;
  effort?: Effort;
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
  /^(name|description|when-to-use|argument-hint|arguments|model|allowed-tools|hooks|user-invocable|disable-model-invocation|license|compatibility|metadata|version|author|tags|category)$/;

export function readPromptFile(real: string, stats: Stats): PromptFile {
  const { fields, body, nested } = parseDocument(readPromptText(real, stats));
  const line = (key: string): string => oneLine(fields.get(key) ?? '', limits.skillDescriptionLength);
  const effort = efforts.find((it) => it === line('effort').toLowerCase());
  return {
    name: /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:-]{0,63}$/u.exec(line('name'))?.[0],
    description: oneLine(`${line('description')} ${line('when-to-use')}`, limits.skillDescriptionLength),
    argumentHint: line('argument-hint') || undefined,
    argumentNames: listOf(fields.get('arguments') ?? '').flatMap((it) => it.split(/\s+/)),
    model: line('model') || undefined,
    effort,
    allowedTools: entriesOf(fields.get('allowed-tools') ?? ''),
    hooks: nested('hooks'),
    userInvocable: !/^(false|no|off)$/i.test(line('user-invocable')),
    modelInvocable: !/^(true|yes|on)$/i.test(line('disable-model-invocation')),
    unused: [...fields.keys()].filter((key) => (key === 'effort' ? !effort : !knownFields.test(key))),
    body,
    folder: dirname(real),
  };
}
