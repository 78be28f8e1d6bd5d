import type { CommandLine } from './command-line.ts';
import { anyText, anyWords, couldBe, isLiteral, programName, type Word } from './words.ts';
import { innerCommands } from './wrappers.ts';

/** A rule's words. Quotes group, and a closing `*` or `:*` says only what a prefix means anyway. */
function wordsOfRule(rule: string): string[] {
  const prefix = rule.trim().replace(/[ :]\*$/, '');
  const words = prefix.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** To allow, a rule must be the command's first words exactly: `./git` is not `git`. */
export function allows(rules: readonly string[], command: Word[]): boolean {
  // A rule of one word, such as `xargs` or `find`, does not vouch for what that program is told to run.
  const shortest = innerCommands(command).length > 0 ? 2 : 1;
  return rules
    .map(wordsOfRule)
    .some((rule) => rule.length >= shortest && rule.every((word, index) => word === command[index]));
}

export interface Catch {
  rule: string;
  /** False where only running the line would tell. */
  certain: boolean;
}

/** To forbid or prompt, a rule catches its command however that is spelled. A certain catch comes first. */
export function catchBy(rules: readonly string[], line: CommandLine): Catch | undefined {
  const commands = [...line.commands, ...line.wrapped];
  let possible: Catch | undefined;
  for (const rule of rules) {
    const words = wordsOfRule(rule);
    if (words.length === 0) continue;
    const matches = commands.map((command) => match(words, command));
    if (matches.includes('yes')) return { rule, certain: true };
    if (matches.includes('maybe') || !line.understood) possible ??= { rule, certain: false };
  }
  return possible;
}

type Match = 'yes' | 'maybe' | 'no';

function match([program = '', ...rule]: string[], [first = '', ...args]: Word[]): Match {
  if (programName(first) !== programName(program)) return 'no';
  const operands = rule.filter((word) => !isOption(word));
  const matches = [
    matchOperands(operands, args, programName(program)),
    ...rule.filter(isOption).map((option) => matchOption(option, args)),
  ];
  if (matches.includes('no')) return 'no';
  return matches.includes('maybe') ? 'maybe' : 'yes';
}

function isOption(word: Word): boolean {
  return /^[-+]./.test(word);
}

/** The rule's operands must be the first ones, options and their values aside. */
function matchOperands(operands: string[], args: Word[], program: string): Match {
  let found = 0;
  for (const [index, word] of args.entries()) {
    const wanted = operands[found];
    if (wanted === undefined) break;
    const previous = args[index - 1] ?? '';
    if (word === wanted) found++;
    else if (word.includes(anyWords)) return 'maybe';
    else if (program === 'git' && /^-[cC]$/.test(previous)) {
      if (previous === '-c' && /^alias\./i.test(word)) return 'maybe';
    } else if (couldBe(word, wanted) || word.startsWith(anyText)) return 'maybe';
    else if (!isOption(word) && !(isOption(previous) && !previous.includes('='))) return 'no';
  }
  return found === operands.length ? 'yes' : 'no';
}

/** The rule's options may be anywhere, and `-rf` is also `-fr` or `-r -f`. */
function matchOption(option: string, args: Word[]): Match {
  const cluster = /^-[a-zA-Z]+$/;
  if (args.some((word) => word === option || word.startsWith(`${option}=`))) return 'yes';
  if (cluster.test(option)) {
    const given = args.filter((word) => cluster.test(word)).join('');
    if ([...option].every((letter) => given.includes(letter))) return 'yes';
  }
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return options.some((word) => !isLiteral(word) && couldBe(word, option)) ? 'maybe' : 'no';
}
