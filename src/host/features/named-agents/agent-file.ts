// An agent's Markdown file, read into the fields that its entry in opencode.json would have.
import type { Stats } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { readPromptText } from '../prompts/file-cache.ts';
import { parseDocument, partsOf } from '../prompts/front-matter.ts';

/** By `keyOf`, each with its key as it was written. A file's text is its `prompt`. */
export type AgentFields = ReadonlyMap<string, { written: string; value: unknown }>;

/** To overlook one of these for its spelling would give an agent every tool. */
const otherKeys: Record<string, string | undefined> = {
  tool: 'tools',
  allowedtools: 'tools',
  disallowtools: 'disallowedtools',
  deniedtools: 'disallowedtools',
  permissions: 'permission',
  steps: 'maxturns',
  maxsteps: 'maxturns',
  reasoningeffort: 'effort',
  disabled: 'disable',
};
const narrowing = ['tools', 'disallowedtools', 'permission', 'permissionmode'];

export function keyOf(written: string): string {
  const key = written.toLowerCase().replace(/[_-]/g, '');
  return Object.hasOwn(otherKeys, key) ? (otherKeys[key] as string) : key;
}

export function fieldsOf(entries: [written: string, value: unknown][]): AgentFields {
  const fields = new Map<string, { written: string; value: unknown }>();
  for (const [written, value] of entries) {
    const other = fields.get(keyOf(written))?.written;
    if (other) throw new Error(`It has both \`${other}\` and \`${written}\`. Keep one.`);
    fields.set(keyOf(written), { written, value });
  }
  return fields;
}

export function readAgentFile(real: string, stats: Stats): AgentFields {
  const text = readPromptText(real, stats);
  // Where the front matter never ends, `parseDocument` says so.
  const { front, body } = partsOf(text) ?? { front: '', body: parseDocument(text).body };
  if (!front.trim())
    throw new Error('It has no front matter. Start it with a `description`, between `---` lines.');
  const sources = sourcesOf(front);
  const { fields } = parseDocument(`---\n${sources.join('\n')}\n---`);
  const entries = sources.flatMap((source): [string, unknown][] => {
    const written = keyAt(source);
    if (!written) return [];
    const value = fields.get(written.toLowerCase().replaceAll('_', '-')) ?? '';
    const key = keyOf(written);
    const isMap = /^[^:]*:(\s|#.*\n)*(\{|["']?[\w*.-]+["']?[ \t]*:\s)/.test(source);
    if (isMap && (key === 'tools' || key === 'permission')) return [[written, mapIn(source, written)]];
    const swallowed = /^[^:]*:[ \t]*[^\s|>#]/.test(source) && /\n[ \t]+([\w-]+):/.exec(source)?.[1];
    if (swallowed && narrowing.includes(keyOf(swallowed)) && !source.includes('<example'))
      throw new Error(`Its \`${swallowed}\` is indented, and so is part of \`${written}\`. Line the two up.`);
    return [[written, value]];
  });
  return fieldsOf(body ? [...entries.filter(([key]) => key !== 'prompt'), ['prompt', body]] : entries);
}

function keyAt(line: string): string | undefined {
  return /^["']?(\w[\w.-]*)["']?[ \t]*:/.exec(line)?.[1];
}

/** Each field's lines. Claude Code writes descriptions that go on at the margin, with lines such as `user: "…"`. */
function sourcesOf(front: string): string[] {
  const lines = front.split('\n');
  const margin = lines.find((line) => /^\s*[^\s#]/.test(line))?.search(/\S/) ?? 0;
  const sources: string[][] = [];
  let isInDescription = false;
  let isInExample = false;
  for (const whole of lines) {
    const line = whole.slice(Math.min(margin, Math.max(0, whole.search(/\S/))));
    const key = keyAt(line);
    const isProse = isInExample || /^(context|user|assistant|examples?|note)$/i.test(key ?? '');
    const isField =
      key && (!isInDescription || !isProse || [...narrowing, 'name', 'model'].includes(keyOf(key)));
    if (isField) isInDescription = keyOf(key) === 'description';
    if (isField || sources.length === 0) sources.push([line]);
    else sources.at(-1)?.push(key ? `  ${line}` : line);
    const opens = line.lastIndexOf('<example>') - line.lastIndexOf('</example>');
    isInExample = isInDescription && (opens === 0 ? isInExample : opens > 0);
  }
  return sources.map((source) => source.join('\n'));
}

function mapIn(source: string, written: string): unknown {
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  const document = yaml.parseDocument(source, { schema: 'failsafe', prettyErrors: false });
  const [fault] = document.errors;
  if (fault) throw new Error(`Its \`${written}\` is not valid YAML: ${fault.message}.`);
  return document.toJS()[written];
}
