// A skill's or command's ``!`command` `` and `@file` are tool calls of its Run. Each is an entry of its own,
// which people see. The model gets its result inside the text that asked for it.
import {
  type Entry,
  type Insert,
  isUnfinished,
  modelText,
  type ToolEntry,
  type ToolUse,
} from '../../contract/entry.ts';

/** By its last call, so that it is made, and its tokens are estimated, only once. */
const filledForms = new WeakMap<Entry, Entry>();

/** The calls that have yet to be made for an entry of a context. */
export function callsFor(entry: Entry): Pick<ToolUse, 'name' | 'input' | 'fills'>[] {
  const inserts = ('inserts' in entry && entry.inserts) || [];
  return inserts.map((insert) =>
    'command' in insert
      ? { name: 'bash', input: { command: insert.command }, fills: entry.id }
      : { name: 'read', input: { path: insert.path }, fills: entry.id },
  );
}

/** A context with each such call's result in its place, and without the calls. */
export function withInserts(entries: Entry[]): Entry[] {
  const calls = new Map<string, ToolEntry[]>();
  for (const entry of entries) {
    if (entry.type !== 'tool' || !entry.tool.fills) continue;
    calls.set(entry.tool.fills, [...(calls.get(entry.tool.fills) ?? []), entry]);
  }
  if (calls.size === 0) return entries;
  return entries.flatMap((entry) => {
    if (entry.type === 'tool' && entry.tool.fills) return [];
    const own = calls.get(entry.id) ?? [];
    const last = own.at(-1);
    if (!last || (entry.type !== 'user' && entry.type !== 'tool')) return entry;
    const form = filledForms.get(last) ?? filled(entry, own);
    if (!own.some(isUnfinished)) filledForms.set(last, form);
    return form;
  });
}

function filled(
  { inserts = [], ...entry }: Extract<Entry, { type: 'user' | 'tool' }>,
  calls: ToolEntry[],
): Entry {
  const whole = modelText(entry);
  let [text, end] = ['', 0];
  const after: string[] = [];
  for (const [index, insert] of inserts.entries()) {
    const result = resultOf(insert, calls[index]);
    if ('path' in insert) {
      after.push(`<file path=${JSON.stringify(insert.path)}>\n${result}\n</file>`);
      continue;
    }
    const place = `!\`${insert.command}\``;
    const start = whole.split(place, insert.earlier + 1).join(place).length;
    // A long skill comes in pages, and the place may be on a later one.
    if (start < end || !whole.startsWith(place, start)) after.push(`${place} gave:\n${result}`);
    else [text, end] = [text + whole.slice(end, start) + result, start + place.length];
  }
  text = [text + whole.slice(end), ...after].join('\n\n');
  const images = [entry, ...calls].flatMap(({ attachments = [] }) => attachments);
  const attachments = images.length > 0 ? images : undefined;
  return entry.type === 'user' ? { ...entry, expansion: text, attachments } : { ...entry, text, attachments };
}

function resultOf(insert: Insert, call: ToolEntry | undefined): string {
  const subject = 'path' in insert ? 'Reading it' : `The command \`${insert.command}\``;
  if (!call || call.tool.status === 'not_executed') return `[${subject} did not happen. ${call?.text ?? ''}]`;
  if (call.tool.status !== 'completed') return `[${subject} did not report back. It may have taken effect.]`;
  return call.tool.isError
    ? `[${subject} failed: ${call.text}]`
    : call.text.replace(/\n?\[Exit code 0\.\]$/, '');
}
