import type { Node } from 'web-tree-sitter';

// The grammar was made for editors, and in places it reads a line otherwise than bash does.
// These checks find those places, so that such a line counts as not understood.

/** Bash takes these for letters and the grammar for blanks, or they are our own marks. */
export function hasOddCharacters(script: string): boolean {
  return /[^\P{Cc}\t\n]|\uFEFF/u.test(script);
}

/** Whether bash might see this node, its children aside, differently. */
export function isMisread(node: Node, script: string): boolean {
  switch (node.type) {
    case 'variable_name':
      return /[\s\\]/.test(node.text);
    case 'raw_string':
      return false;
    case 'ansi_c_string':
      return !/^\$'(?:[^'\\]|\\.)*'$/s.test(node.text);
    case 'comment':
      return !startsWord(script, node.startIndex);
    case 'heredoc_redirect':
      return isHeredocMisread(node, script);
    case 'heredoc_body':
    case 'heredoc_content':
    case 'string_content':
      return false; // Judged with their parents.
    case 'string':
      return hidesSubstitution(node, script);
    case 'command':
      // After `=~` the grammar reads a pattern, which can swallow the next command.
      if (node.namedChildren.some((child) => child.type === 'regex')) return true;
      break;
    case 'test_command':
      // To bash `[` is a plain command, which any of these ends.
      if (node.firstChild?.type === '[' && /[\n;&|]|[<>]\(/.test(node.text)) return true;
      break;
    case 'word':
      return /[\s;&|<>()`'"]|\$[\w{[]/.test(withoutEscapes(node.text));
    case 'command_substitution':
      // Between backticks, bash finds the end and removes backslashes before it looks at quotes.
      if (node.lastChild?.type === '`' && !/^[^`]*`[^`\\]*`$/.test(node.text)) return true;
      break;
    case 'expansion':
    case 'arithmetic_expansion':
    case 'subscript':
      // Single quotes don't always quote in these.
      if (node.text.includes("'") && substitution.test(node.text)) return true;
      break;
  }
  if (node.childCount === 0) return node.isNamed && substitution.test(withoutEscapes(node.text));
  return hasOddGap(node, script);
}

const substitution = /`|\$\(|\$\[|\$\{/;

function withoutEscapes(text: string): string {
  return text.replace(/\\(.)/gs, (_, escaped) => (escaped === '\n' ? '' : '-'));
}

function startsWord(script: string, index: number): boolean {
  return index === 0 || (/[ \t\n;]/.test(script.charAt(index - 1)) && script.charAt(index - 2) !== '\\');
}

/** The text before, between and after `children`. */
function gaps(node: Node, children: Node[], script: string): string[] {
  const ends = [...children.map((child) => child.startIndex), node.endIndex];
  return ends.map((end, index) => script.slice(children[index - 1]?.endIndex ?? node.startIndex, end));
}

function hidesSubstitution(node: Node, script: string): boolean {
  const expansions = node.namedChildren.filter((child) => !child.type.endsWith('_content'));
  return gaps(node, expansions, script).some((text) => substitution.test(withoutEscapes(text)));
}

/** Finds text that the grammar skipped, and words that it parted or joined where bash would not. */
function hasOddGap(node: Node, script: string): boolean {
  const { children } = node;
  const isWordList = node.type === 'command' || node.type.endsWith('_redirect');
  const isOneLine = isWordList || /^(redirected_statement|(declaration|unset)_command)$/.test(node.type);
  const isOneWord = /^(concatenation|simple_expansion|variable_assignment)$/.test(node.type);
  return gaps(node, children, script).some((text, index) => {
    const gap = text.replaceAll('\\\n', '');
    const [before, after] = [children[index - 1], children[index]];
    if (gap === '') {
      if (text !== '' && before && after) return true;
      return isWordList && isWord(before) && isWord(after);
    }
    if (isOneWord && before) return true;
    const mayBreak = !isOneLine || /^heredoc_(body|end)$/.test(after?.type ?? '');
    return !(mayBreak ? /^[ \t\n]*$/ : /^[ \t]*$/).test(gap);
  });
}

function isWord(node: Node | undefined): boolean {
  return !!node?.isNamed && !/redirect|heredoc|pipeline/.test(node.type);
}

function isHeredocMisread(node: Node, script: string): boolean {
  const part = (type: string): Node | undefined => node.children.find((child) => child.type === type);
  const [start, body, end] = [part('heredoc_start'), part('heredoc_body'), part('heredoc_end')];
  const [, quote, delimiter] = /^(['"]?)([\w.-]+)\1$/.exec(start?.text ?? '') ?? [];
  if (!start || !body || !end || !delimiter) return true;

  // The text must end where bash ends it: at the first line that is the delimiter and nothing else.
  const from = script.indexOf('\n', start.endIndex) + 1;
  const lines = script.slice(from, end.endIndex).split('\n');
  const stripsTabs = part('<<-') !== undefined;
  const last = lines.findIndex((line) => (stripsTabs ? line.replace(/^\t+/, '') : line) === delimiter);
  if (last !== lines.length - 1 || !/^\n?$/.test(script.charAt(end.endIndex))) return true;
  if (script.slice(from, body.startIndex).trim() !== '') return true;

  if (!quote && (body.text.includes('\\\n') || hidesSubstitution(body, script))) return true;
  return hasOddGap(node, script);
}
