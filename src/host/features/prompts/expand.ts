// A skill's or command's text with its arguments in it, and the calls whose output it needs.
import { basename } from 'node:path';
import { quote } from 'shlex';
import type { Expansion, Insert } from '../../../contract/entry.ts';
import { pastLimit, TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { exists } from '../../../system/stat.ts';
import type { PromptFolders } from './folders.ts';
import type { Prompt } from './library.ts';
import { isFile, looksLikeFile, mentionsIn, type Piece, pathOf, piecesOf } from './markdown.ts';

export interface Call {
  kind: 'skill' | 'command';
  args: string;
  where: PromptFolders;
  sessionId?: string;
}

/** How a shell reads a place in a command. It is `unsure` in a here-document, a comment and the like. */
type Quoting = '' | '"' | "'" | 'unsure';

const placeholders =
  /\\?\$(?:ARGUMENTS(?:\[(\d+)\]|\b)|(\d)(?!\w|[.,]\d)|\{(CLAUDE_[A-Z_]+)\}|([A-Za-z_]\w*))/g;
const beforePrice = /\b(costs?|prices?|priced at|fees?|pays?|charges?|worth|only|USD):? $/i;
const afterPrice =
  /^(\/(mo|yr|year|day|hour|user|seat)| (per|each|a (month|year|day)|USD|million|billion)\b)/i;

export function expand(prompt: Prompt, call: Call): Expansion {
  const { name, file, isTrusted } = prompt;
  const pieces = piecesOf(file.body);
  // Agents differ on whether `$1` is the first word or the second.
  const probe = new Arguments(prompt, { ...call, args: '' }, 0);
  for (const piece of pieces) probe.fill(piece);
  // A skill is often a manual of some tool, so its `$1` counts only where it shows that it takes words.
  const takesWords = call.kind === 'command' || probe.hasZero || declaresWords(prompt);
  const args = new Arguments(prompt, call, takesWords ? Number(!probe.hasZero) : undefined);

  let text = call.kind === 'skill' ? `<skill name="${name}" folder=${JSON.stringify(file.folder)}>\n` : '';
  const inserts: Insert[] = [];
  const add = (insert: Insert): void => {
    if (inserts.push(insert) <= limits.promptInserts) return;
    const message = `/${name} has over ${limits.promptInserts} commands and files to put in (promptInserts).`;
    throw pastLimit('too_large', 'promptInserts', message);
  };
  for (const piece of pieces) {
    const filled = args.fill(piece);
    if (piece.kind === 'command') add({ command: filled, earlier: text.split(`!\`${filled}\``).length - 1 });
    text += piece.kind === 'command' ? `!\`${filled}\`` : filled;
  }
  // From the file's own text, so that no argument is taken for a mention.
  const mentions = mentionsIn(pieces).map((mention) => args.fill({ kind: 'prose', text: mention }));
  for (const path of new Set(mentions.flatMap((mention) => fileOf(mention, prompt, call)))) add({ path });
  if (args.anyLeft) text += `\n\nArguments: ${call.args}`;
  const { model, effort } = file;
  return {
    text: call.kind === 'skill' ? `${text}\n</skill>` : text,
    ...(inserts.length > 0 && { inserts }),
    ...((model || effort) && { runWith: { model, effort, isTrusted } }),
  };
}

function declaresWords({ file }: Prompt): boolean {
  return file.argumentHint !== undefined || file.argumentNames.length > 0;
}

/** One that is missing counts too, so that `read` says so. */
function fileOf(mention: string, { file }: Prompt, { where: { workDir, userDir } }: Call): string[] {
  const [inProject, beside] = [pathOf(mention, workDir, userDir), pathOf(mention, file.folder, userDir)];
  const given = mention.startsWith('~') ? inProject : mention;
  if (isFile(inProject) || (/.\//.test(mention) && exists(inProject))) return [given];
  if (isFile(beside)) return [beside];
  return looksLikeFile(mention, workDir) ? [given] : [];
}

/** Fills each piece in one pass, so that the arguments stay text. */
class Arguments {
  hasZero = false;
  readonly #words: string[];
  readonly #left: Set<number>;
  #added = 0;

  constructor(
    private readonly prompt: Prompt,
    private readonly call: Call,
    /** The number of the first word. Without one, `$1` is only text. */
    private readonly first: number | undefined,
  ) {
    const words = call.args.match(/(?:[A-Z]\w*=)?(?:"[^"]*"|'[^']*')|\S+/g) ?? [];
    this.#words = words.map((word) => word.replace(/^([A-Z]\w*=)?(["'])(.*)\2$/s, '$1$3'));
    this.#left = new Set(this.#words.keys());
  }

  /** Whether a word has found no place. */
  get anyLeft(): boolean {
    return this.#left.size > 0;
  }

  fill(piece: Piece): string {
    const text = piece.kind === 'command' ? piece.command : piece.text;
    const quotingAt = piece.kind === 'prose' ? undefined : shellReader(text);
    let [filled, end] = ['', 0];
    for (const match of text.matchAll(placeholders)) {
      const { 0: place, 2: number, index } = match;
      const after = index + place.length;
      const around = [text.slice(Math.max(0, index - 12), index), text.slice(after, after + 12)] as const;
      const quoting = quotingAt?.(index) ?? '';
      let value = place;
      if (place.startsWith('\\')) {
        if (piece.kind === 'prose' && /^\\\$(ARGUMENTS|\d)/.test(place)) value = place.slice(1);
      } else if (!number || this.#isWord(piece, quoting, ...around)) {
        const words = this.#wordsFor(match);
        if (words && piece.kind === 'command') value = asData(words, quoting);
        else if (words && place === '$ARGUMENTS') value = this.call.args;
        // With no word for it, `$5` may be a price after all.
        else if (words && (words.length > 0 || !number)) value = words.join(' ');
      }
      if (value !== place) this.#count(value);
      filled += text.slice(end, index) + value;
      end = after;
    }
    return filled + text.slice(end);
  }

  /** Whether a `$1` stands for a word, and is no price or part of a script. */
  #isWord({ kind }: Piece, quoting: Quoting, before: string, after: string): boolean {
    if (this.first === undefined) return false;
    if (kind === 'prose') return !beforePrice.test(before) && !afterPrice.test(after);
    // As in awk '{print $1}'.
    if (quoting === "'" && !(before.endsWith("'") && after.startsWith("'"))) return false;
    return kind === 'command' || (kind === 'span' && declaresWords(this.prompt));
  }

  /** `undefined` where it is no placeholder. */
  #wordsFor([place, index, number, variable, name]: RegExpMatchArray): string[] | undefined {
    const { file, foundIn } = this.prompt;
    if (number === '0') this.hasZero = true;
    if (number) return this.#take(Number(number) - (this.first ?? 0));
    if (index) return this.#take(Number(index));
    if (place === '$ARGUMENTS') {
      this.#left.clear();
      return this.#words;
    }
    if (variable) {
      const values: Record<string, string | undefined> = {
        CLAUDE_SKILL_DIR: file.folder,
        CLAUDE_PROJECT_DIR: this.call.where.workDir,
        CLAUDE_SESSION_ID: this.call.sessionId,
      };
      const value = values[variable];
      return value === undefined ? undefined : [value];
    }
    if (name && file.argumentNames.includes(name)) return this.#take(file.argumentNames.indexOf(name));
    // Codex's prompts take `FILE=a.ts` for `$FILE`.
    if (basename(foundIn) !== 'prompts') return undefined;
    const position = this.#words.findIndex((word) => word.startsWith(`${name}=`));
    return position < 0 ? undefined : this.#take(position).map((word) => word.slice(word.indexOf('=') + 1));
  }

  #take(position: number): string[] {
    this.#left.delete(position);
    return this.#words.slice(position, position + 1);
  }

  #count(value: string): void {
    this.#added += value.length;
    if (this.#added <= limits.inputTextBytes) return;
    const message = 'With these arguments filled in, the text is too large (inputTextBytes). Shorten them.';
    throw pastLimit('too_large', 'inputTextBytes', message);
  }
}

function asData(words: string[], quoting: Quoting): string {
  const text = words.join(' ');
  if (quoting === '') return words.map(quote).join(' ');
  if (quoting === '"') return text.replace(/[\\"$`]/g, '\\$&');
  if (quoting === "'") return text.replaceAll("'", `'\\''`);
  if (/^[\p{L}\p{N}_ @%+=:,./-]*$/u.test(text)) return text;
  const message =
    "An argument with a shell's special characters can't be quoted where this file's command puts it. Leave them out.";
  throw new TroupeError('invalid_params', message);
}

/** Gives the quoting at each place that it is asked about, from left to right. */
function shellReader(command: string): (place: number) => Quoting {
  const closers: string[] = [];
  let [at, isUnsure] = [0, false];
  return (place) => {
    for (; at < place; at++) {
      const [char = '', closer] = [command[at], closers.at(-1)];
      if (char === closer) closers.pop();
      else if (closer === "'" || closer === '\n') continue;
      else if (char === '\\') at++;
      else if (/^(<<|\$'|\(\(|\$\[|`|case\s)/.test(command.slice(at, at + 5)) && at > 0) isUnsure = true;
      else if (command.startsWith('${', at)) closers.push('}');
      else if (char === '(' && (closer !== '"' || command[at - 1] === '$')) closers.push(')');
      else if (closer === '"') continue;
      else if (char === '"' || char === "'") closers.push(char);
      else if (char === '#' && /^[\s;&|(]?$/.test(command[at - 1] ?? '')) closers.push('\n');
    }
    const closer = closers.at(-1);
    if (isUnsure || closer === '\n' || closers.includes('}')) return 'unsure';
    return closer === '"' || closer === "'" ? closer : '';
  };
}
