import type { Entry } from '../contract/entry.ts';

/** What a search looks at: the words of a tool's input, then the entry's text. */
export function searchedText(entry: Entry): string {
  return entry.type === 'tool' ? [...stringsIn(entry.tool.input), entry.text].join('\n') : entry.text;
}

/**
 * The form in which texts and queries are compared: one letter case, and accents composed. Upper case,
 * since it has one sigma. A NUL becomes its picture, since SQLite's text functions would stop at it.
 */
export function fold(text: string): string {
  const upper = text.toWellFormed().toLowerCase().toUpperCase().normalize('NFC');
  return upper.replaceAll('İ', 'I').replaceAll('\0', '␀');
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
