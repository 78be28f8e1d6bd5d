// Which parts of a prompt file are its own words, and which only quote something.
import { join, resolve } from 'node:path';
import { exists, statOf } from '../../../system/stat.ts';

/** A `command` is ``!`…` ``, or a block that opens with ```` ```! ````. Joined, the pieces' texts are the whole. */
export type Piece =
  | { kind: 'prose' | 'span' | 'block' | 'comment'; text: string }
  | { kind: 'command'; text: string; command: string };

export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let prose: string[] = [];
  let block: { fence: string; isCommand: boolean; lines: string[] } | undefined;
  for (const line of text.split(/(?<=\n)/)) {
    const [start = '', fence = ''] = /^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})/.exec(line) ?? [];
    const info = line.slice(start.length).trim();
    if (block) {
      block.lines.push(line);
      if (!fence.startsWith(block.fence) || info) continue;
      const whole = block.lines.join('');
      const command = block.isCommand && block.lines.slice(1, -1).join('').trim();
      pieces.push(
        command ? { kind: 'command', text: whole.trimEnd(), command } : { kind: 'block', text: whole },
      );
      prose = command ? [whole.slice(whole.trimEnd().length)] : [];
      block = undefined;
    } else if (fence && !info.includes('`')) {
      for (const piece of inline(prose.join(''))) pieces.push(piece);
      block = { fence, isCommand: info === '!', lines: [line] };
    } else prose.push(line);
  }
  return pieces.concat(block ? { kind: 'block', text: block.lines.join('') } : inline(prose.join('')));
}

function inline(text: string): Piece[] {
  // A span ends within its paragraph, so one stray backtick hides nothing after that.
  const marked =
    /^ {0,3}<!--[\s\S]*?(?:-->|$(?![\s\S]))|(?<![^\s(])!`([^`]+)`|(?<![`\\])(`{1,8})(?!`)(?:(?!\n[ \t]*\n)[\s\S])+?(?<!`)\2(?!`)/gm;
  const pieces: Piece[] = [];
  let end = 0;
  for (const { 0: found, 1: command, 2: ticks, index } of text.matchAll(marked)) {
    pieces.push({ kind: 'prose', text: text.slice(end, index) });
    if (command?.trim()) pieces.push({ kind: 'command', text: found, command: command.trim() });
    else pieces.push({ kind: ticks ? 'span' : 'comment', text: found });
    end = index + found.length;
  }
  return [...pieces, { kind: 'prose', text: text.slice(end) }];
}

/** What follows each `@` that starts a word, less the sentence's punctuation. Most of them may be no files. */
export function mentionsIn(pieces: Piece[]): string[] {
  const names = pieces
    .flatMap(({ kind, text }) =>
      kind === 'prose' ? (text.match(/(?<=(?:^|\s)[(*_]{0,3}@)(?:\\ |[^\s\\]){1,1024}/g) ?? []) : [],
    )
    .map((name) => name.replace(/#.*|(?<!\[\d)[.,;:!?)\]*_"']+$/, '').replaceAll('\\ ', ' '));
  return [...new Set(names)].filter(Boolean);
}

export function pathOf(name: string, folder: string, userDir: string | undefined): string {
  return userDir && name.startsWith('~/') ? join(userDir, name.slice(1)) : resolve(folder, name);
}

export function isFile(path: string): boolean {
  return exists(path) && statOf(path)?.isFile() === true;
}

/** Whether a mention that names no file was meant to, unlike `@alice`, `@types/node` or `@/components/ui.tsx`. */
export function looksLikeFile(name: string, folder: string): boolean {
  if (/^(~|\.\.?)\/|\.(md|mdx|markdown|txt)$/i.test(name)) return true;
  const [, top] = /^([^/]+)\/.*\.\w+$/.exec(name) ?? [];
  return top !== undefined && exists(join(folder, top));
}
