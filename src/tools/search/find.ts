// What `glob` and `grep` share: one bounded search, with what may not be shown left out, worded for the model.
import { isUtf8 } from 'node:buffer';
import { join, relative } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { resultRoom } from '../define.ts';
import { shownPath } from '../files/target.ts';
import type { ToolContext } from '../tool.ts';
import { pathFilter } from './path-filter.ts';
import { ripgrep } from './ripgrep.ts';
import { scopeOf } from './scope.ts';

export interface FoundFile {
  /** Whole. Where its name is not UTF-8, this leads nowhere. */
  path: string;
  isUtf8: boolean;
  /** As the model reads it. */
  name: string;
}

export interface Found {
  file: FoundFile;
  text: string;
  /** Of a line in the file. */
  number?: number;
  /** It is only near a match. */
  isContext?: boolean;
}

interface Finding {
  /** The real folder or file that the gate allowed, and the folder to run in. */
  target: string;
  folder: string;
  args: string[];
  hasLines?: boolean;
  glob: string | undefined;
  /** The most matches. */
  limit: number | undefined;
  /** How many lines are given around each match. */
  around?: { before: number; after: number };
  word(file: FoundFile, line: string): Omit<Found, 'file'>;
  /** What to say when nothing is found. */
  nothing: string;
}

export async function find(finding: Finding, context: ToolContext): Promise<string> {
  const { target, folder, glob, hasLines, limit = Infinity, around = { before: 0, after: 0 } } = finding;
  const wanted = glob ? await pathFilter(glob) : () => true;
  const scope = await scopeOf(target, context);
  const found: Found[] = [];
  let [room, matches] = [resultRoom, 0];
  let last: { bytes: Buffer; file: FoundFile | undefined } | undefined;

  function fileOf(bytes: Buffer): FoundFile | undefined {
    const path = join(folder, bytes.toString());
    if (!wanted(relative(folder, path)) || !scope.shows(path)) return undefined;
    const name = isUtf8(bytes)
      ? quoted(shownPath(path, context))
      : forBash(shownPath(folder, context), bytes);
    return { path, name, isUtf8: isUtf8(bytes) };
  }

  function take(bytes: Buffer, line: string): boolean {
    if (!last?.bytes.equals(bytes)) last = { bytes, file: fileOf(bytes) };
    if (!last.file) return true;
    const next = { file: last.file, ...finding.word(last.file, line) };
    if (matches === limit) {
      if (!next.isContext) return false;
      // It leads up to a match that will not be shown.
      const match = found.findLast(({ isContext }) => !isContext);
      if (match?.file !== next.file || Number(next.number) - Number(match.number) > around.after) return true;
    }
    room -= next.text.length + '\n--\n'.length;
    if (room < 0 || found.length === limits.searchResults) return false;
    if (!next.isContext) matches++;
    found.push(next);
    return true;
  }

  const { env, signal } = context;
  const args = ['--null', ...scope.args, ...finding.args];
  const end = await ripgrep({ folder, args, hasLines, env, signal, timeoutMs: limits.searchTimeoutMs, take });
  if (end.complaints && found.length === 0) throw new Error(`The search failed: ${end.complaints.trim()}`);
  const hasContext = around.before + around.after > 0;
  const narrow = `Narrow the pattern or the path${hasContext ? ', or ask for less context' : ''}.`;
  const notes = [
    end.how === 'enough' && `There are more than these ${matches} results. ${narrow}`,
    end.how === 'timeout' && 'The search ran out of time. Narrow the path.',
    end.how === 'unreadable' && 'Some files or folders could not be read.',
    found.some(({ file }) => !file.isUtf8) && "A name in $'…' is not UTF-8, so only bash can open it.",
    ...scope.notes,
  ];
  // Of a binary file that was not asked for by name, nothing is said.
  const isBinary =
    end.metBinary && target !== folder && 'The file is binary, and has matches that are not shown.';
  const text = [listed(found, hasContext), isBinary].filter(Boolean).join('\n') || finding.nothing;
  return [text, ...notes.flatMap((note) => (note ? `[${note}]` : []))].join('\n');
}

/** By file, and with `--` between the stretches of lines, as grep has it. */
function listed(found: Found[], hasContext: boolean): string {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const sorted = found.toSorted((a, b) => compare(a.file.name, b.file.name));
  const lines = sorted.flatMap(({ file, text, number }, index) => {
    const before = sorted[index - 1];
    const isApart = before && (before.file !== file || Number(before.number) + 1 !== number);
    return hasContext && isApart ? ['--', text] : text;
  });
  return lines.join('\n');
}

/** A name that would run into its neighbours, or pass for `path:line:`, is given as the JSON that a call takes. */
export function quoted(name: string): string {
  return /\p{Cc}|:\d+(:|$)|^["\s]|\s$/u.test(name) ? JSON.stringify(name) : name;
}

function forBash(folder: string, name: Buffer): string {
  const path = join(Buffer.from(folder).toString('latin1'), name.toString('latin1'));
  return `$'${path.replace(/[^ -~]|['\\]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}'`;
}
