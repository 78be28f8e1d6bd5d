import type { CommandLine } from './command-line.ts';
import { isLiteral, type Word } from './words.ts';

const never = /(?!)/;

/** Programs that only read, each with the arguments that would make it write, run or open something else. */
const readers = new Map<string, RegExp>([
  ...'basename cat cmp cut dirname echo false head nl pwd realpath stat tail tr true uname which'
    .split(' ')
    .map((name) => [name, never] as const),
  ['du', /^-\w*L|^--(de|f)/],
  ['find', /^-(exec|ok|delete|fprint|fls|files0|follow|L)/],
  ['grep', /^-\w*R|^--der/],
  ['ls', /^-\w*L|^--de/],
  ['rg', /^-\w*[zL]|^--(pre|hostname-bin|search-zip|follow)/],
  ['sort', /^-\w*[oT]|^--(o|co|t|fi)/],
  ['wc', /^--f/],
]);

const gitReaders = /^(status|diff|log|show|blame|ls-files|ls-tree|rev-parse|shortlog)$/;

function isReadOnly([program = '', ...args]: Word[]): boolean {
  if (program === 'git') {
    return gitReaders.test(args[0] ?? '') && !args.some((word) => /^--(ou|ext|he|show-sig)/.test(word));
  }
  const unsafe = readers.get(program);
  return unsafe !== undefined && !args.some((word) => unsafe.test(word));
}

/** For a line known only to read, every word that could name a file. Else `undefined`. */
export function pathsRead(line: CommandLine): string[] | undefined {
  const isKnown = line.plain && line.commands.every((words) => words.every(isLiteral) && isReadOnly(words));
  if (!isKnown) return undefined;
  const args = line.commands.flatMap((words) => words.slice(1));
  // An option may have a path attached: `--file=../x`, `-f../x`.
  const attached = args.map((word) => word.replace(/^--[\w-]+=|^-\w+/, ''));
  return [...new Set([...args, ...attached, ...line.inputs])].filter((path) => path !== '');
}
