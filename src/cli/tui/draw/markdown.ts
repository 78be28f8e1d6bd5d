import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import stringWidth from 'string-width';
import { codeToCopy } from './code.ts';
import { colors, hang, pad, plain, rowsOf, wrap, wrapWords } from './text.ts';

const { bold, cyan, dim, italic, strikethrough, underline } = colors;
const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' };

/** Markdown as lines of that width, for a place that has a bar beside it or counts its rows. */
export function markdown(source: string, width: number): string[] {
  return rowsOf(markdownToCopy(source, width), width);
}

/** Markdown whose code and long words are `uncut`. HTML stays text, and a link shows where it leads. */
export function markdownToCopy(source: string, width: number): string[] {
  return blocks(lex(source), width, ['']);
}

/** What the lexer gives up on, as it does on nesting without end, is plain text. */
export function lex(source: string): Token[] {
  try {
    return Lexer.lex(source);
  } catch {
    return [{ type: 'html', raw: source }];
  }
}

function blocks(tokens: Token[], width: number, gap: string[]): string[] {
  return (tokens as MarkedToken[])
    .map((token) => block(token, width))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (at === 0 ? lines : [...gap, ...lines]));
}

function block(token: MarkedToken, width: number): string[] {
  if (width < 8 && (token.type === 'list' || token.type === 'blockquote'))
    return wrap(plain(token.raw.trimEnd()), width);
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading':
      return wrapWords(inline(token.tokens), width).map((line) => bold(token.depth < 3 ? cyan(line) : line));
    case 'paragraph':
    case 'text':
      return wrapWords(inline(token.tokens ?? [token]), width);
    case 'code':
      return codeToCopy(token.text.replace(/\n+$/, ''), token.lang);
    case 'blockquote':
      return hang(dim('▎ '), blocks(token.tokens, width - 2, ['']), dim('▎ '));
    case 'list':
      return token.items.flatMap((item) => listItem(item, width));
    case 'table':
      return table(token, width);
    case 'hr':
      return [dim('─'.repeat(Math.max(1, Math.min(width, 40))))];
    default:
      return wrapWords(plain(token.raw.trimEnd()), width);
  }
}

function listItem({ raw, task, checked, tokens }: Tokens.ListItem, width: number): string[] {
  const bullet = task ? (checked ? '☑' : '☐') : (/^\s*(\d+[.)])/.exec(raw)?.[1] ?? '•');
  const lines = blocks(tokens, width - bullet.length - 1, []);
  return hang(`${dim(bullet)} `, lines.length > 0 ? lines : ['']);
}

function table({ header, rows, align }: Tokens.Table, width: number): string[] {
  const [names = [], ...body] = [header, ...rows].map((row) => row.map((cell) => inline(cell.tokens)));
  const room = width - 3 * (names.length - 1);
  const longestWords = names.map((_, at) =>
    Math.max(
      2,
      ...[names, ...body].flatMap((row) =>
        (row[at] ?? '').split(/[ \n\u2e80-\ud7ff]/).map((word) => stringWidth(word)),
      ),
    ),
  );
  if (
    room <
    Math.max(
      6 * names.length,
      longestWords.reduce((sum, one) => sum + one),
    )
  ) {
    // Too narrow for columns, so each row is a list of its cells.
    const cells = (row: string[]): string[] =>
      row.flatMap((cell, at) => wrapWords(`${bold(names[at])}: ${cell}`, width));
    if (body.length === 0) return wrapWords(bold(names.join(', ')), width);
    return body.flatMap((row, at) => (at === 0 ? cells(row) : ['', ...cells(row)]));
  }
  const widths = names.map((_, at) =>
    Math.min(room, Math.max(2, ...[names, ...body].map((row) => stringWidth(row[at] ?? '')))),
  );
  for (let over = widths.reduce((sum, one) => sum + one) - room; over > 0; over--) {
    const yielding = widths.map((columns, at) => (columns > (longestWords[at] ?? 0) ? columns : 0));
    const widest = Math.max(...yielding);
    widths[yielding.indexOf(widest)] = widest - 1;
  }
  function draw(row: string[]): string[] {
    const cells = widths.map((columns, at) => wrap(row[at] ?? '', columns));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      widths.map((columns, at) => aligned(cells[at]?.[line] ?? '', columns, align[at])).join(dim(' │ ')),
    );
  }
  const rule = dim(widths.map((columns) => '─'.repeat(columns)).join('─┼─'));
  return [...draw(names.map((name) => bold(name))), rule, ...body.flatMap(draw)];
}

function aligned(text: string, width: number, side?: string | null): string {
  const spare = Math.max(0, width - stringWidth(text));
  return pad(' '.repeat(side === 'right' ? spare : side === 'center' ? spare >> 1 : 0) + text, width);
}

function inline(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(span).join('');
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case 'strong':
      return bold(inline(token.tokens));
    case 'em':
      return italic(inline(token.tokens));
    case 'del':
      return colors.isColorSupported ? strikethrough(inline(token.tokens)) : plain(token.raw);
    case 'codespan':
      return colors.isColorSupported ? cyan(plain(token.text)) : plain(token.raw);
    case 'link':
    case 'image':
      return token.text === token.href
        ? underline(plain(token.href))
        : `${inline(token.tokens)} (${underline(plain(token.href))})`;
    case 'br':
      return '\n';
    case 'checkbox':
      return '';
    case 'escape':
      return plain(token.text);
    case 'text':
      return plain(token.text.replace(/&(amp|lt|gt|quot|nbsp);/g, (all, name) => entities[name] ?? all));
    default:
      return plain(token.raw);
  }
}
