// What a Policy's `toolRules` say of one call.
import { dirname } from 'node:path';
import { addsFile, nameInRules } from '../../contract/patch.ts';
import { isPrivate } from '../addresses/private.ts';
import { isInside, realTarget } from '../real-path.ts';
import { pathMatcher } from '../secrets/deny-read.ts';
import { isDotfile } from '../secrets/homes.ts';
import { type Allowance, pathsOf } from '../tool.ts';
import { type CommandLine, readCommandLine } from './command-line.ts';
import { allows, catchBy } from './rules.ts';
import { fitsWildcards, type RuleSubject, type ToolRule } from './tool-rules.ts';
import type { JudgedCall, Policy } from './verdict.ts';
import { isLiteral, programName, type Word } from './words.ts';
import { innerCommands } from './wrappers.ts';

export interface Objection {
  refuses: boolean;
  reason: string;
}

/** A command's first words, as a rule of the config has them. */
const prefix = /^[^*|;&]+( \*)?$/;

/** With no sandbox to hide a file, a rule still catches the plain ways to print it. */
const printers = /^(cat|head|tail|less|more|sed|awk|e?grep|rg|nl|tac|od|xxd|strings|base64|jq)$/;

/** Why a call is refused, or must be put to a person, in every mode. */
export async function objectionByRules(call: JudgedCall, policy: Policy): Promise<Objection | undefined> {
  const { deny, ask, broken } = policy.toolRules;
  const { intent } = call;
  const hasRules = deny.length + ask.length > 0;
  const line = hasRules && intent.kind === 'shell' ? await readCommandLine(intent.command) : undefined;
  let doubt: string | undefined;
  for (const [index, rule] of [...deny, ...ask].entries()) {
    const fit = !(await isExcepted(rule, call, line, policy)) && (await catches(rule, call, line, policy));
    if (fit === 'yes' && index < deny.length) return { refuses: true, reason: refusalBy(rule) };
    if (fit === 'yes') doubt ??= `It matches the ask rule ${named(rule)}.`;
    // What is typed into a job may be no shell's language, which `judgeTyping` can tell.
    if (fit === 'maybe' && !('typedInto' in intent && intent.typedInto))
      doubt ??= `Reading this line can't tell whether it matches ${named(rule)}.`;
  }
  // A search that needs no leave still sends its query away.
  const acts = intent.kind === 'none' ? call.name === 'web_search' : intent.kind !== 'question';
  if (broken.length > 0 && acts)
    doubt = `${broken.join(' ')} It may hold a rule or a guard, so every call asks until it is mended.`;
  doubt = [policy.askedByHook, doubt].filter(Boolean).join(' ');
  return doubt ? { refuses: false, reason: doubt } : undefined;
}

/** Whether a rule is about all of a call, or may be about some of it. */
export async function fitOf(
  rule: RuleSubject,
  call: JudgedCall,
  policy: Policy,
): Promise<'all' | 'some' | false> {
  const line = call.intent.kind === 'shell' ? await readCommandLine(call.intent.command) : undefined;
  if (!(await catches(rule, call, line, policy))) return false;
  if (!line || rule.kind === 'tool') return 'all';
  const alone = { ...policy, toolRules: { ...policy.toolRules, allow: [{ ...rule, text: '', source: '' }] } };
  return line.plain && line.commands.every((words) => allowsCommand(alone, words)) ? 'all' : 'some';
}

export function refusalBy(rule: ToolRule): string {
  return `The deny rule ${named(rule)} forbids this in every mode. Don't try it another way; tell the user if it is needed.`;
}

/** The grants that the `allow` rules and the further folders come to, for this call. So they lift no more than a grant does. */
export async function grantsByRules(call: JudgedCall, policy: Policy): Promise<Allowance[]> {
  const { allow, folders } = policy.toolRules;
  const { name, intent } = call;
  const grants = folders.map(
    (value): Allowance => ({ kind: policy.mode === 'ask' ? 'read' : 'edit', value }),
  );
  for (const rule of allow) {
    if (intent.kind === 'network') {
      if (allowsSite(rule, new URL(intent.url), name))
        grants.push({ kind: 'site', value: new URL(intent.url).origin });
    } else if (rule.kind === 'tool' && !('path' in intent) && isOfTool(rule, call)) {
      grants.push({ kind: 'tool', value: name });
    } else if (rule.kind === 'read' || rule.kind === 'edit') {
      const { kind, pattern } = rule;
      const fits = pattern
        ? await pathMatcher([pattern], policy)
        : (path: string) => kind === 'read' || [policy.workDir, ...folders].some((it) => isInside(path, it));
      // Only a rule for that very file covers a file such as `.env`.
      const isExact = pattern !== undefined && !/[*?[]/.test(pattern.replace(/^\.\/\*\*\//, ''));
      const paths = pathsOf(intent);
      for (const path of paths.filter(fits)) {
        // A folder would also cover the other files of a patch, which the rule may not fit.
        if (isExact || (paths.length > 1 && !isDotfile(path, policy.hostEnv)))
          grants.push({ kind, value: path });
        else if (paths.length === 1) grants.push({ kind, value: dirname(path) });
      }
    }
  }
  return grants;
}

/** Whether an `allow` rule covers one command of a line. */
export function allowsCommand({ toolRules }: Policy, words: Word[]): boolean {
  return coverCommand(toolRules.allow, words);
}

function coverCommand(rules: RuleSubject[], words: Word[]): boolean {
  return rules.some(({ kind, pattern = '' }) => {
    if (kind !== 'command') return false;
    if (/^[^*]+ \*$/.test(pattern)) return allows([pattern], words);
    const isPlain = words.every(isLiteral) && (!pattern.includes('*') || innerCommands(words).length === 0);
    return isPlain && fitsCommand(words.join(' '), pattern.replace(/["']/g, ''));
  });
}

/** The same, with the rules that are a command's first words among the config's. */
export function withPrefixRules(policy: Policy): Policy {
  const { rules, toolRules } = policy;
  const prefixesOf = (list: ToolRule[]): string[] =>
    list.flatMap(({ kind, pattern = '', unless = [] }) =>
      kind === 'command' && unless.length === 0 && prefix.test(pattern) ? pattern : [],
    );
  const forbid = [...rules.forbid, ...prefixesOf(toolRules.deny)];
  return { ...policy, rules: { ...rules, forbid, prompt: [...rules.prompt, ...prefixesOf(toolRules.ask)] } };
}

/** No wildcard covers a private address. */
export function allowsSite(rule: ToolRule, site: URL, toolName?: string): boolean {
  const isOpen = !isPrivate(site.hostname);
  if (rule.kind === 'tool') return isOpen && rule.pattern === toolName;
  return isOfSite(rule, site) && (isOpen || !rule.pattern?.includes('*'));
}

export function isOfSite({ kind, pattern = '' }: RuleSubject, { hostname }: URL): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/\.$/, '');
  return kind === 'site' && fitsWildcards(plain(hostname), plain(pattern));
}

/** A tool that is denied whatever its params, or whatever those beside `input`, is not worth offering. */
export function isAlwaysDenied(name: string, deny: readonly ToolRule[], input: object = {}): boolean {
  return deny.some(
    (rule) =>
      rule.kind === 'tool' && isOfTool(rule, { name, input }) && exceptionsFor(name, rule).length === 0,
  );
}

function exceptionsFor(name: string, { unless = [] }: ToolRule): RuleSubject[] {
  return unless
    .filter(({ tool }) => isOfTool({ kind: 'tool', pattern: tool }, { name, input: {} }))
    .map(({ subject }) => subject);
}

/** Whether a rule's exceptions cover all that a call does. */
async function isExcepted(
  rule: ToolRule,
  call: JudgedCall,
  line: CommandLine | undefined,
  policy: Policy,
): Promise<boolean> {
  const { name, intent } = call;
  const subjects = exceptionsFor(name, rule);
  if (subjects.length === 0) return false;
  if (subjects.some((it) => it.kind === 'tool' && isOfTool(it, call))) return true;
  if (intent.kind === 'network') return subjects.some((it) => isOfSite(it, new URL(intent.url)));
  if (line) return line.plain && line.commands.every((words) => coverCommand(subjects, words));
  const patterns = subjects.flatMap(({ kind, pattern }) => (kind === intent.kind && pattern) || []);
  const paths = pathsOf(intent);
  const fits = await pathMatcher(patterns, policy);
  // `src/**` covers a search of `src` itself.
  return paths.length > 0 && paths.every((it) => fits(it) || (intent.kind === 'read' && fits(`${it}/_`)));
}

/** The patterns of the files that a search must pass over, since a rule denies or asks for reading them. */
export function unsearched({ deny, ask }: Policy['toolRules']): string[] {
  return [...deny, ...ask].flatMap(({ kind, pattern }) => (kind === 'read' && pattern) || []);
}

async function catches(
  rule: RuleSubject,
  call: JudgedCall,
  line: CommandLine | undefined,
  policy: Policy,
): Promise<'yes' | 'maybe' | false> {
  const { intent } = call;
  switch (rule.kind) {
    case 'tool':
      return namesOf(call).some((name) => isOfTool(rule, { ...call, name })) && 'yes';
    case 'site':
      return intent.kind === 'network' && isOfSite(rule, new URL(intent.url)) && 'yes';
    case 'command':
      return line && intent.kind === 'shell' ? catchesLine(rule.pattern, intent.command, line) : false;
    default: {
      // An edit shows the lines around its change, so what may not be read may not be edited.
      const own = intent.kind === 'edit' || rule.kind === 'read' ? pathsOf(intent) : [];
      if (!rule.pattern) return intent.kind === rule.kind && 'yes';
      const folder = (intent.kind === 'shell' && intent.folder) || policy.workDir;
      const paths = line && rule.kind === 'read' ? await printedBy(line, folder) : own;
      return paths.length > 0 && paths.some(await pathMatcher([rule.pattern], policy)) && 'yes';
    }
  }
}

/** A call's tool, and the one whose work it does by another route. */
function namesOf({ name, input, intent }: JudgedCall): string[] {
  if (intent.kind === 'shell' && intent.typedInto) return [name, 'bash'];
  return name === 'apply_patch' && addsFile(Object(input).input) ? [name, 'write'] : [name];
}

function catchesLine(pattern: string, text: string, line: CommandLine): 'yes' | 'maybe' | false {
  const spelled = [...line.commands, ...line.wrapped].map(([program = '', ...rest]) =>
    [programName(program), ...rest].join(' '),
  );
  if ([text.trim(), ...spelled].some((it) => fitsCommand(it, pattern))) return 'yes';
  // A prefix also catches its command where the options come in another order.
  const caught = prefix.test(pattern) && catchBy([pattern], line);
  return caught ? (caught.certain ? 'yes' : 'maybe') : false;
}

/** `ls *` is also `ls` alone. */
function fitsCommand(command: string, pattern: string): boolean {
  return fitsWildcards(command, pattern) || (pattern.endsWith(' *') && fitsWildcards(`${command} `, pattern));
}

async function printedBy({ commands, wrapped, inputs }: CommandLine, folder: string): Promise<string[]> {
  const words = [...commands, ...wrapped].flatMap(([program = '', ...rest]) => {
    const name = programName(program);
    const operands = printers.test(name) ? rest.filter((word) => !word.startsWith('-')) : [];
    // Their first operand is a pattern or a script.
    return /sed|awk|grep|rg|jq/.test(name) ? operands.slice(1) : operands;
  });
  const paths = [...words, ...inputs]
    .filter(isLiteral)
    .map((word) => realTarget(word, folder).catch(() => []));
  return (await Promise.all(paths)).flat();
}

function isOfTool(
  { pattern, param }: Extract<RuleSubject, { kind: 'tool' }>,
  { name, input }: Pick<JudgedCall, 'name' | 'input'>,
): boolean {
  const given: unknown = param && Object(input)[param.name];
  const hasParam =
    !param ||
    (given !== undefined && fitsWildcards(String(given).toLowerCase(), param.pattern.toLowerCase()));
  return hasParam && fitsWildcards(nameInRules(name).toLowerCase(), pattern.toLowerCase());
}

function named({ text, source }: ToolRule): string {
  return `${text} in ${source}`;
}
