// A shell hook as its file declares it, and what can be told from that alone.
import { dirname, relative, resolve } from 'node:path';
import type { SessionProject } from '../../contract/worktree.ts';
import { statNow } from '../../system/stat.ts';
import type { RuleSubject } from '../../tools/policy/tool-rules.ts';
import { isInside } from '../../tools/real-path.ts';

export const shellEvents = [
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'UserPromptSubmit',
  'SessionStart',
  'PreCompact',
  'Notification',
  'Stop',
  'SubagentStop',
] as const;
export type ShellEvent = (typeof shellEvents)[number];

export interface ShellHook {
  event: ShellEvent;
  /** Its file. */
  source: string;
  /** The start of its command, with no secret. */
  label: string;
  /** Left out, it matches everything. */
  matcher?: RegExp;
  condition?: RuleSubject;
  command: string;
  /** With these, `command` is a program and no shell reads it. */
  args?: string[];
  timeoutMs: number;
  isAsync?: boolean;
  /** It counts only in a Session that has used the skill or command in `source`. */
  isOfSkill?: boolean;
  runsOnce?: boolean;
  /** Why a guard can't be run. The calls that it matches then ask. */
  fault?: string;
}

/** A Run has this among its grants once it has used the skill or command in that file. */
export const skillMark = 'hooks:';

const projectVariable =
  /\$\{(?:CLAUDE_PROJECT_DIR|PWD)\b[^}]*\}|\$(?:CLAUDE_PROJECT_DIR|PWD)\b|\$\((?:pwd|git rev-parse --show-toplevel[^)]*)\)/g;
const skillVariable = /\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b/g;
/** Stands for a folder until the line is split, since its name may hold spaces. */
const [inProject, inSkill] = ['\uE000', '\uE001'];
const scriptName = /\.(sh|bash|zsh|fish|py|[cm]?[jt]s|rb|pl|php|lua|go|awk|jq)$/i;
const interpreter = /(^|\/)(\.|source|exec|env|run|(ba|z|da)?sh|python[\d.]*|node|bun|tsx|ruby|perl|php)$/;
/** An install rewrites these, so asking about them would undo installs. */
const installed = /(^|\/)(node_modules|\.?venv|vendor)\//;

/** The scripts in `workDir` that a hook's command names, as paths from there. One too many only costs a question. */
export function scriptsOf({ command, args, source }: ShellHook, workDir: string, home = '~'): string[] {
  const marked = (text: string): string =>
    text.replace(projectVariable, inProject).replace(skillVariable, inSkill);
  const pathOf = (word: string, from: string): string =>
    resolve(
      from,
      word
        .replace(inProject, () => workDir)
        .replace(inSkill, () => dirname(source))
        .replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => home),
    );
  const found = new Set<string>();
  const read = (words: string[]): void => {
    let folder = workDir;
    for (const [at, given] of words.entries()) {
      const [before = ';', word] = [words[at - 1], given.replace(/^[\w-]+=/, '')];
      if (/^(-\w*c|eval)$/.test(before) && /\s/.test(given)) {
        read(wordsOf(given));
        continue;
      }
      if (/[$*?\n]/.test(word.replace(/^\$\{?HOME/, '')) || before.endsWith('>')) continue;
      const path = pathOf(word, folder);
      if (before === 'cd') folder = path;
      const stats = statNow(path);
      const program = words.slice(0, at).findLast((it) => !it.startsWith('-')) ?? ';';
      const isRun = /^[;&|(`\n]$/.test(program) ? word.includes('/') : interpreter.test(program) && !!stats;
      const isProgram = word.includes('/') && ((stats?.mode ?? 0) & 0o111) !== 0;
      if (!stats?.isDirectory() && (isRun || isProgram || scriptName.test(word))) found.add(path);
      // Python looks beside its script first, even for `json`.
      if (isRun && word.endsWith('.py') && dirname(path) !== workDir) found.add(dirname(path));
    }
  };
  read(args ? [command, ...args].map(marked) : wordsOf(marked(command)));
  return [...found]
    .flatMap((path) => (isInside(path, workDir) ? relative(workDir, path) : []))
    .filter((path) => !installed.test(path));
}

/** Words without their quotes, and each operator as a word. */
function wordsOf(line: string): string[] {
  const words = line.match(/[;&|()`\n<>]|(?:"[^"]*"|'[^']*'|\\.|[^\s;&|()`<>"'\\])+/gs) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'|\\(.)/gs, '$1$2$3'));
}

/** Where a hook runs. A worktree lacks the scripts that git does not track, so those run in the Project itself. */
export function folderOf(hook: ShellHook, { workDir, worktree }: SessionProject): string {
  const isOnlyInProject = (path: string): boolean =>
    !statNow(resolve(workDir, path)) && !!statNow(resolve(worktree?.projectDir ?? '', path));
  return worktree && scriptsOf(hook, workDir).some(isOnlyInProject) ? worktree.projectDir : workDir;
}
