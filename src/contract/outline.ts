// Settings as a person reads them before agreeing to them. Nothing is left out, since any key may matter.
import { isRecord } from './json.ts';

/** A line for each value, indented under its keys. A program and its arguments make one line, after "runs". */
export function outlineOf(settings: unknown): string {
  return linesOf(settings).join('\n');
}

function linesOf(value: unknown): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item) =>
      (hasParts(item) ? linesOf(item) : [textOf(item)]).map((line, at) => (at ? '  ' : '- ') + line),
    );
  }
  if (!isRecord(value)) return [textOf(value)];
  const { command, args = [], ...rest } = value;
  if (typeof command !== 'string' || !Array.isArray(args)) return entriesOf(value);
  return [`runs ${[textOf(command), ...args.map(wordOf)].join(' ')}`, ...entriesOf(rest)];
}

function entriesOf(record: Record<string, unknown>): string[] {
  return Object.entries(record).flatMap(([key, value]) =>
    hasParts(value)
      ? [`${wordOf(key)}:`, ...linesOf(value).map((line) => `  ${line}`)]
      : `${wordOf(key)}: ${textOf(value)}`,
  );
}

function hasParts(value: unknown): boolean {
  return typeof value === 'object' && Object.keys(value ?? {}).length > 0;
}

/** Quoted where it could pass for more than one line, or hide something at its ends. */
function textOf(value: unknown): string {
  return typeof value === 'string' && /^[!#-~]([ -~]*[!-~])?$/.test(value) ? value : JSON.stringify(value);
}

/** Quoted too where it could pass for more than one word. */
function wordOf(value: unknown): string {
  return typeof value === 'string' && /^[!#-&(-~]+$/.test(value) ? value : JSON.stringify(value);
}
