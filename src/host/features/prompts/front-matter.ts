import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { oneLine } from '../../../contract/text.ts';

/** A Markdown file. Its fields' keys are in lower case, with hyphens. */
export interface Document {
  fields: ReadonlyMap<string, string>;
  body: string;
  /** A field as nested YAML, whose scalars are all strings; or its text, where it is not valid. */
  nested(key: string): unknown;
}

let yaml: typeof Yaml | undefined;

/** Takes text with plain line ends. Each field is read apart, so one that is no valid YAML spoils no other. */
export function parseDocument(text: string): Document {
  const parts = partsOf(text);
  if (!parts) throw new Error('Its front matter never ends. Put a line of `---` after it.');
  const sources = sourcesOf(parts.front.split('\n'));
  return {
    fields: new Map([...sources].map(([key, source]) => [key, textOf(source.join('\n'))])),
    body: parts.body,
    nested: (key) => nestedIn(sources.get(key)?.join('\n') ?? ''),
  };
}

/** The items of a field, whether commas or a YAML list part them. People leave globs unquoted, which YAML refuses. */
export function listOf(field: string): string[] {
  const bare = field
    .replace(/(^|\s)#.*/g, '')
    .replace(/^\s*- +/gm, '')
    .trim()
    .replace(/^\[(.*)\]$/s, '$1');
  const items = bare.match(/(?:\{[^{}\n]*\}|[^,\n])+/g) ?? [];
  return items.map((item) => item.trim().replace(/^["']|["']$/g, '')).filter(Boolean);
}

/** `undefined` where the front matter never ends. */
export function partsOf(text: string): { front: string; body: string } | undefined {
  const opening = /^\s*---+[ \t]*\n/.exec(text)?.[0];
  if (!opening) return { front: '', body: text.trim() };
  const rest = text.slice(opening.length);
  const closing = /^(?:---+|\.\.\.)[ \t]*$/m.exec(rest);
  if (!closing) return undefined;
  return {
    front: rest.slice(0, closing.index),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}

function sourcesOf(lines: string[]): Map<string, string[]> {
  const sources = new Map<string, string[]>();
  let source: string[] | undefined;
  let margin = Number.POSITIVE_INFINITY;
  for (const line of lines) {
    const indent = line.search(/\S/);
    if (line[indent] === '#' && indent <= margin) continue;
    const [start, name] = (indent <= margin && /^\s*["']?(\w[\w.-]*)["']?[ \t]*:/.exec(line)) || [];
    if (start && name) {
      const key = name.toLowerCase().replaceAll('_', '-');
      if (sources.has(key)) throw new Error(`Its front matter has \`${key}\` twice. Keep one.`);
      margin = indent;
      source = [line.slice(start.length)];
      sources.set(key, source);
    } else if (source) source.push(line);
    else if (indent >= 0) {
      throw new Error(`Its front matter starts with "${oneLine(line, 60)}". Write \`key: value\` lines.`);
    }
  }
  return sources;
}

function nestedIn(source: string): unknown {
  if (!source.trim()) return undefined;
  yaml ??= createRequire(import.meta.url)('yaml') as typeof Yaml;
  try {
    return yaml.parse(`value: ${source}`, { schema: 'failsafe', logLevel: 'error' }).value;
  } catch {
    return source;
  }
}

/** A YAML string's value. A list, or what people write loosely, such as `Use when: testing`, stays as written. */
function textOf(source: string): string {
  // Most values are one plain line, which is its own value: hundreds of skills are then read in a blink.
  if (/^\p{L}[^#\n]*$/u.test(source.trim())) return source.trim();
  // Not `await import`: an Input expands in the tick that delivers it.
  yaml ??= createRequire(import.meta.url)('yaml') as typeof Yaml;
  const document = yaml.parseDocument(`value: ${source}`, { schema: 'failsafe', prettyErrors: false });
  const isOneField = yaml.isMap(document.contents) && document.contents.items.length === 1;
  const value = isOneField && document.errors.length === 0 ? document.get('value') : undefined;
  return (typeof value === 'string' ? value : source).trim();
}
