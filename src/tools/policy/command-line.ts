import type { Node } from 'web-tree-sitter';
import { limits } from '../../contract/limits.ts';
import { type BashParser, bashParser } from './bash-parser.ts';
import { hasOddCharacters, isMisread } from './misreadings.ts';
import { isLiteral, programName, type Word, wordOf } from './words.ts';
import { innerCommands } from './wrappers.ts';

/** What a line would run, as far as reading it can tell. */
export interface CommandLine {
  /** Its own commands, those in substitutions included. */
  commands: Word[][];
  /** What those are told to run: the `git push` of `sudo git push`. */
  wrapped: Word[][];
  /** The files that `<` reads. */
  inputs: Word[];
  /** Nothing can run but the commands listed. */
  understood: boolean;
  /** And nothing else has an effect: no redirection to a file, no assignment that matters, no definition. */
  plain: boolean;
}

/** Syntax that does nothing but arrange commands and spell their words. */
const plainSyntax = new Set(
  `program list pipeline subshell compound_statement negated_command redirected_statement comment
  if_statement elif_clause else_clause while_statement do_group
  command command_name word number string string_content raw_string ansi_c_string concatenation
  brace_expression simple_expansion variable_name special_variable_name command_substitution
  process_substitution file_descriptor herestring_redirect heredoc_redirect heredoc_start heredoc_body
  heredoc_content heredoc_end`.split(/\s+/),
);

const harmlessVariable =
  /^(CI|NODE_ENV|TZ|LANG|LC_[A-Z]+|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|DEBUG|RUST_(LOG|BACKTRACE))=[\w.,:*+-]*$/;

/** As a command's name, one of these shows that the grammar missed a compound command. */
const keyword = /^([!{}]|\[\[|if|then|fi|for|while|until|do|done|case|esac|select|function)$/;

export async function readCommandLine(script: string): Promise<CommandLine> {
  const parser = await bashParser();
  const line = readScript(script, parser);
  let layer = line.commands;
  for (let depth = 0; layer.length > 0; depth++) {
    if (depth > limits.commandDepth || layer.some(hidesItsProgram)) line.understood = false;
    if (depth > limits.commandDepth) break;
    layer = layer.flatMap(innerCommands).flatMap((inner) => {
      if ('words' in inner) return [inner.words];
      const nested = readScript(inner.script, parser);
      line.understood &&= nested.understood;
      return nested.commands;
    });
    line.wrapped = line.wrapped.concat(layer);
  }
  line.plain &&= line.understood;
  return line;
}

function hidesItsProgram([first = '']: Word[]): boolean {
  return !isLiteral(programName(first)) || keyword.test(first);
}

function readScript(script: string, parser: BashParser): CommandLine {
  const line: CommandLine = { commands: [], wrapped: [], inputs: [], understood: true, plain: true };
  const isSound = parser.parse(script, (root) => {
    walk(root, script, line, parser);
    return !parser.isLate() && !root.hasError && script.slice(0, root.startIndex).trim() === '';
  });
  line.understood &&= isSound === true && !hasOddCharacters(script);
  return line;
}

/** With a stack of its own, since a line may nest deeper than calls can. */
function walk(root: Node, script: string, line: CommandLine, parser: BashParser): void {
  const lateWords = new Map<number, Word[]>();
  const stack = [root];
  for (let node = stack.pop(); node && !parser.isLate(); node = stack.pop()) {
    if (line.understood && isMisread(node, script)) line.understood = false;
    if (line.plain && !isPlain(node)) line.plain = false;

    if (node.type === 'command') {
      const words = [...node.childrenForFieldName('name'), ...node.childrenForFieldName('argument')];
      line.commands.push([...words.map(wordOf), ...(lateWords.get(node.id) ?? [])]);
    } else if (node.type === 'declaration_command' || node.type === 'unset_command') {
      line.commands.push([node.firstChild?.text ?? '']);
    } else if (node.type === 'file_redirect' && operatorOf(node) === '<') {
      line.inputs.push(targetOf(node));
    } else if (node.type === 'redirected_statement') {
      const words = node.namedChildren.flatMap(wordsAfterRedirection).map(wordOf);
      const owner = words.length > 0 ? lastCommand(node.childForFieldName('body')) : undefined;
      if (owner) lateWords.set(owner.id, [...words, ...(lateWords.get(owner.id) ?? [])]);
      else if (words.length > 0) line.understood = false;
    }
    for (const child of node.namedChildren.toReversed()) stack.push(child);
  }
}

function isPlain(node: Node): boolean {
  switch (node.type) {
    case 'file_redirect':
      return isHarmless(operatorOf(node), targetOf(node));
    case 'variable_assignment':
      return harmlessVariable.test(node.text);
    case 'expansion':
      // Its other forms can assign a variable, or evaluate one as code.
      return /^\$\{\w+\}$/.test(node.text.trim());
    case 'compound_statement':
      return node.firstChild?.type === '{';
    default:
      return plainSyntax.has(node.type);
  }
}

function isHarmless(operator: string, target: Word): boolean {
  if (operator.endsWith('&-') || target === '/dev/null') return true;
  if (operator.endsWith('&')) return /^\d+$/.test(target);
  return operator === '<' && isLiteral(target) && !/^[/~]|\.\./.test(target);
}

function operatorOf(redirection: Node): string {
  return redirection.children.find((child) => !child.isNamed)?.type ?? '';
}

function targetOf(redirection: Node): Word {
  const target = redirection.childForFieldName('destination');
  return target ? wordOf(target) : '';
}

/** The grammar hangs the `push` of `git >/dev/null push` on the redirection, though it is an argument. */
function wordsAfterRedirection(node: Node): Node[] {
  if (node.type === 'heredoc_redirect') {
    const nested = node.childrenForFieldName('redirect').flatMap(wordsAfterRedirection);
    return [...node.childrenForFieldName('argument'), ...nested];
  }
  if (node.type !== 'file_redirect') return [];
  return node.childrenForFieldName('destination').slice(operatorOf(node).endsWith('&-') ? 0 : 1);
}

function lastCommand(statement: Node | null): Node | undefined {
  let node = statement;
  while (node && /^(pipeline|list|negated_command)$/.test(node.type)) node = node.lastNamedChild;
  return node?.type === 'command' ? node : undefined;
}
