import type { Node } from 'web-tree-sitter';

/**
 * One argument with its quoting removed. Where only running the command would tell, it holds a mark.
 * Marks are control characters, and a line that has any of its own is not understood.
 */
export type Word = string;

/** Any text, within this word. */
export const anyText = '\u0001';
/** Any text, which may split into more words. */
export const anyWords = '\u0002';
/** Goes before an unquoted bracket or brace, until the whole word shows whether it is closed. */
const opener = '\u0003';

export function isLiteral(word: Word): boolean {
  return !word.includes(anyText) && !word.includes(anyWords);
}

/** Whether the shell might turn `word` into `text`. */
export function couldBe(word: Word, text: string): boolean {
  if (isLiteral(word)) return word === text;
  const parts = word.split(anyText);
  return word.includes(anyWords) || (text.startsWith(parts[0] ?? '') && text.endsWith(parts.at(-1) ?? ''));
}

/** `git`, for `/usr/bin/Git`: some file systems ignore case. */
export function programName(word: Word): Word {
  return word.includes(anyWords) ? word : word.slice(word.lastIndexOf('/') + 1).toLowerCase();
}

export function wordOf(node: Node): Word {
  const [start = '', ...opened] = unquote(node).split(opener);
  const rest = opened.join('');
  const opens = (bracket: string): boolean => opened.some((part) => part.startsWith(bracket));
  const expands = (opens('[') && rest.includes(']')) || (opens('{') && /,|\.\./.test(rest));
  if (!expands) return start + rest;
  return start + (rest.includes(anyWords) ? anyWords : anyText);
}

function unquote(node: Node): string {
  switch (node.type) {
    case 'command_name':
    case 'concatenation':
      return node.children.map(unquote).join('');
    case 'word':
    case 'number':
    case '==':
    case '=~':
      if (node.childCount > 0) return anyWords;
      return node.text.replace(/\\(.)|[*?[{]/gs, (special, escaped?: string) => {
        if (escaped) return escaped === '\n' ? '' : escaped;
        return special === '*' || special === '?' ? anyText : opener + special;
      });
    case 'raw_string':
      return node.text.slice(1, -1);
    case 'ansi_c_string':
      return node.text.includes('\\') ? anyText : node.text.slice(2, -1);
    case 'string':
      return unquoteString(node);
    case 'process_substitution':
      return `/dev/fd/${anyText}`;
    default:
      return anyWords;
  }
}

function unquoteString(node: Node): string {
  const { text, startIndex } = node;
  const literal = (from: number, to: number): string =>
    text.slice(from, to).replace(/\\([$`"\\])|\\\n/g, '$1');
  let word = '';
  let at = 1;
  for (const part of node.namedChildren.filter((child) => child.type !== 'string_content')) {
    // "$@" and "${list[@]}" give many words, quotes or not.
    const splits = part.type.endsWith('expansion') && part.text.includes('@');
    word += literal(at, part.startIndex - startIndex) + (splits ? anyWords : anyText);
    at = part.endIndex - startIndex;
  }
  return word + literal(at, -1);
}
