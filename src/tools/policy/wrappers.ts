import { anyText, anyWords, couldBe, isLiteral, programName, type Word } from './words.ts';

/** What a command is told to run: another command, or a script for a shell. */
export type Inner = { words: Word[] } | { script: Word };

interface Wrapper {
  /** Its options that take the next word. */
  valued?: RegExp;
  /** How many operands come before the command. */
  operands?: number;
}

const wrappers = new Map<string, Wrapper>(
  Object.entries({
    builtin: {},
    busybox: {},
    caffeinate: { valued: /^-[tw]$/ },
    chroot: { operands: 1 },
    chrt: { operands: 1 },
    command: {},
    coproc: {},
    doas: { valued: /^-\w*[uC]$/ },
    env: { valued: /^-[i0v]*[uCaP]$|^--(unset|chdir|argv0)$/ },
    exec: { valued: /^-\w*a$/ },
    flock: { valued: /^-\w*[wE]$|^--(wait|timeout|conflict-exit-code)$/, operands: 1 },
    ionice: { valued: /^-[cn]$|^--class(data)?$/ },
    nice: { valued: /^-n$|^--adjustment$/ },
    nohup: {},
    npx: { valued: /^-[pw]$|^--(package|workspace)$/ },
    setsid: {},
    stdbuf: { valued: /^-[ioe]$|^--(input|output|error)$/ },
    strace: { valued: /^-[fF]*[eoEpPsu]$/ },
    sudo: { valued: /^-[AbEHknPS]*[CDghpRrtTUu]$|^--(user|group|chdir|chroot|host|prompt|role|type)$/ },
    taskset: { operands: 1 },
    time: { valued: /^-[fo]$|^--(format|output)$/ },
    timeout: { valued: /^-v?[sk]$|^--(signal|kill-after)$/, operands: 1 },
    watch: { valued: /^-n$|^--interval$/ },
    xargs: { valued: /^-[0rtx]*[adEILnPs]$|^--(arg-file|delimiter|max-(args|procs|chars))$/ },
  }),
);

const shells = /^(a|ba|da|k|z|fi|c|tc)?sh$/;
const unknown: Inner = { script: anyWords };

/** Whether a program's job is to run whatever it is given. */
export function isWrapper(program: Word): boolean {
  return wrappers.has(program) || shells.test(program) || /^(eval|source|\.|su|trap)$/.test(program);
}

export function innerCommands([first = '', ...args]: Word[]): Inner[] {
  const program = programName(first);
  if (shells.test(program)) return shellInput(args);
  switch (program) {
    case 'eval':
      return [{ script: args.slice(args[0] === '--' ? 1 : 0).join(' ') }];
    case 'trap':
      return operands(args, {}).slice(0, 1).map(asScript);
    case 'alias':
      return args.length > 0 ? [unknown] : [];
    case 'source':
    case '.':
      return isScriptFile(operands(args, {})[0]) ? [] : [unknown];
    case 'su':
      return [scriptOption(args) ?? unknown];
    case 'find':
      return findActions(args);
  }
  const wrapper = wrappers.get(program);
  return wrapper ? unwrap(program, args, operands(args, wrapper)) : [];
}

function unwrap(program: string, args: Word[], words: Word[]): Inner[] {
  const own = args.slice(0, args.length - words.length);
  if (own.some((word) => word.includes(anyWords))) return [unknown];
  if (program === 'command' && own.some((word) => /^-p?[vV]$/.test(word))) return [];
  if (program === 'env' && own.some((word) => /^-[i0v]*S|^--s/.test(word))) return [unknown];
  if (program === 'sudo' && words.length === 0) return [unknown];
  if (program === 'watch') return [{ script: words.join(' ') }];
  if (program === 'xargs' && words.length > 0) return [{ words: withInput(own, words) }];
  if (program === 'flock' || program === 'npx') {
    const script = scriptOption([...own, ...words.slice(0, 2)]);
    if (script && (program === 'flock' || scriptOption(own))) return [script];
  }
  return words.length > 0 ? [{ words }] : [];
}

/** What is left after a wrapper's options, assignments and own operands. */
function operands(args: Word[], { valued, operands = 0 }: Wrapper): Word[] {
  let at = 0;
  while (/^-|^\w+=/.test(args[at] ?? '')) at += valued?.test(args[at] ?? '') ? 2 : 1;
  return args.slice(at + operands);
}

function asScript(script: Word): Inner {
  return { script };
}

function scriptOption(args: Word[]): Inner | undefined {
  const at = args.findIndex((word) => /^-\w*c$|^--(command|call)$/.test(word));
  return at < 0 ? undefined : asScript(args[at + 1] ?? anyWords);
}

function shellInput(args: Word[]): Inner[] {
  let at = 0;
  while (/^[-+]/.test(args[at] ?? '')) at += /^[-+]\w*[oO]$|^--(rc|init-)file$/.test(args[at] ?? '') ? 2 : 1;
  const options = args.slice(0, at);
  const has = (option: RegExp): boolean => options.some((word) => option.test(word));
  if (!options.every(isLiteral)) return [unknown];
  if (has(/^-\w*c/)) return [asScript(args[at] ?? anyWords)];
  if (has(/^--(version|help)$/)) return [];
  return isScriptFile(args[at]) && !has(/^-\w*s/) ? [] : [unknown];
}

/** A file's content is beyond any rule. A script that this line pipes or computes must not pass for one. */
function isScriptFile(word: Word | undefined): boolean {
  return word !== undefined && !/^\/(dev|proc)\//.test(word) && !couldBe(word, '-c');
}

function findActions(args: Word[]): Inner[] {
  const actions: Word[][] = [];
  let action: Word[] | undefined;
  for (const word of args) {
    if (word === ';' || (word === '+' && action?.at(-1) === anyText)) action = undefined;
    else if (action) action.push(word.replaceAll('{}', anyText));
    else if (/^-(exec|ok)(dir)?$/.test(word)) {
      action = [];
      actions.push(action);
    }
  }
  return actions.map((words) => ({ words }));
}

/** xargs puts its input in place of a placeholder, or else at the end. */
function withInput(options: Word[], words: Word[]): Word[] {
  const at = options.findIndex((word) => /^-[0rtx]*[Ii]|^--replace/.test(word));
  const option = options[at];
  if (option === undefined) return [...words, anyWords];
  const attached = option.replace(/^-[0rtx]*[Ii]|^--replace=?/, '');
  const placeholder = attached || (option.endsWith('I') && options[at + 1]) || '{}';
  return words.map((word) => word.replaceAll(placeholder, anyText));
}
