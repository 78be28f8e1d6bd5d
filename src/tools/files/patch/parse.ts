// The patch format that OpenAI's models are trained on. It has no line numbers: a hunk is found by its text.
import { limits } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';

export interface HunkLine {
  sign: ' ' | '-' | '+';
  text: string;
}

export interface Hunk {
  /** What follows each `@@`: lines to pass on the way to it, such as a class's and then a method's. */
  headers: string[];
  lines: HunkLine[];
  isAtEnd: boolean;
  /** Its `@@` gave line numbers, as git's would. */
  isNumbered: boolean;
  /** Set where it says, in git's way, whether the file is to end with a newline. */
  endsLine?: boolean;
}

export type Operation =
  | { kind: 'add'; path: string; content: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo?: string; hunks: Hunk[] };

/** A line of the patch, with its number. */
type Line = [number: number, text: string];

const fileHeader = /^\*\*\* *(Add|Delete|Update) File: *(\S.*)$/i;

export function parsePatch(patch: string): [Operation, ...Operation[]] {
  const sections: { kind: string; path: string; body: Line[] }[] = [];
  for (const line of bodyOf(patch)) {
    const last = sections.at(-1);
    // In an update, a line that starts with a space is the file's own.
    const [, kind, path = ''] = fileHeader.exec(last?.kind === 'update' ? line[1] : line[1].trim()) ?? [];
    if (kind) sections.push({ kind: kind.toLowerCase(), path: path.trim(), body: [] });
    else if (last) last.body.push(line);
    else if (line[1].trim())
      throw wrong(line, 'Start with "*** Add File: ", "*** Update File: " or "*** Delete File: ".');
  }
  const [first, ...rest] = sections.map(({ kind, path, body }): Operation => {
    if (kind === 'add') return { kind, path, content: contentOf(body) };
    if (kind === 'update') return updateOf(path, body);
    const extra = body.find(([, text]) => text.trim());
    if (extra) throw wrong(extra, 'Nothing follows a Delete File line.');
    return { kind: 'delete', path };
  });
  if (!first) throw new Error('The patch names no file.');
  const count = [first, ...rest].reduce((sum, it) => sum + (('hunks' in it && it.hunks.length) || 1), 0);
  if (count > limits.changesPerCall)
    throw new Error(`A patch may have ${limits.changesPerCall} hunks and files. Send it in parts.`);
  return [first, ...rest];
}

/** What lies between the first marker and the last. A heredoc or a code fence may be around them. */
function bodyOf(patch: string): Line[] {
  const lines = patch.split(/\r?\n/).map((text, index): Line => [index + 1, text]);
  const is =
    (marker: string) =>
    ([, text]: Line): boolean =>
      text.trim().toLowerCase() === marker;
  const [begin, end] = [lines.findIndex(is('*** begin patch')), lines.findLastIndex(is('*** end patch'))];
  if (begin < 0) throw new Error('A patch starts with the line "*** Begin Patch".');
  if (end < begin)
    throw new Error('A patch ends with the line "*** End Patch". This one may have been cut short.');
  const around = [...lines.slice(0, begin), ...lines.slice(end + 1)];
  const wrapper = /^(```\w*|%%bash|(apply_?patch *)?<<-? *['"]?\w+['"]?|[A-Z_]*|\*\*\* End Patch)$/;
  const stray = around.find(([, text]) => !wrapper.test(text.trim()));
  if (stray) throw wrong(stray, 'It is outside "*** Begin Patch" and "*** End Patch".');
  // Several patches in a row are one.
  return lines.slice(begin + 1, end).filter(([, text]) => !/^\*\*\* (Begin|End) Patch\s*$/.test(text));
}

function contentOf(body: Line[]): string {
  let content = '';
  for (const line of body.slice(0, body.findLastIndex(([, text]) => text !== '') + 1)) {
    const [, text] = line;
    if (text.startsWith('\\ No newline')) content = content.slice(0, -1);
    else if (text === '' || text[0] === '+') content += `${text.slice(1)}\n`;
    else if (text.trim() !== '*** End of File') throw wrong(line, 'Each line of a new file starts with "+".');
  }
  return content;
}

function updateOf(path: string, body: Line[]): Operation {
  const moveTo = /^\*\*\* *Move to: *(\S.*)$/i.exec(body[0]?.[1] ?? '')?.[1]?.trim();
  const hunks: Hunk[] = [];
  const begin = (): Hunk => {
    const hunk = { headers: [], lines: [], isAtEnd: false, isNumbered: false };
    hunks.push(hunk);
    return hunk;
  };
  for (const line of body.slice(moveTo ? 1 : 0)) {
    const [, text] = line;
    const last = hunks.at(-1);
    const sign = text[0] ?? ' ';
    if (text.startsWith('@@')) {
      const hunk = last?.lines.length === 0 ? last : begin();
      const [, numbers, header = ''] = /^@@( -\d[\d,]* \+\d[\d,]* @@)? ?(.*)/s.exec(text) ?? [];
      hunk.isNumbered ||= numbers !== undefined;
      if (header.trim() && header.trim() !== '@@') hunk.headers.push(header);
    } else if (last && text.trimEnd() === '*** End of File') last.isAtEnd = true;
    else if (last && text.startsWith('\\ No newline')) last.endsLine = last.lines.at(-1)?.sign === '-';
    else if (text === '' && (!last || last.isAtEnd)) continue;
    else if (sign === ' ' || sign === '-' || sign === '+')
      (last && !last.isAtEnd ? last : begin()).lines.push({ sign, text: text.slice(1) });
    else throw wrong(line, 'Each line of a hunk starts with a space, "-" or "+".');
  }
  const changes = hunks.some(({ lines }) => lines.some(({ sign }) => sign !== ' '));
  if (!changes && !moveTo) throw new Error(`The update of ${path} has no line that starts with "-" or "+".`);
  return {
    kind: 'update',
    path,
    moveTo,
    hunks: changes ? hunks.filter(({ lines }) => lines.length > 0) : [],
  };
}

function wrong([number, text]: Line, rule: string): Error {
  return new Error(`Line ${number} of the patch is ${JSON.stringify(oneLine(text, 120))}. ${rule}`);
}

/** A hunk's text before or after. */
export function sideOf({ lines }: Hunk, side: '-' | '+'): string[] {
  return lines.flatMap(({ sign, text }) => (sign === ' ' || sign === side ? text : []));
}
