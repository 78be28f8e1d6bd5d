// Reads a command for what it would plainly destroy, of the things that no checkpoint has.
import { basename, join, resolve } from 'node:path';
import { readCommandLine } from '../tools/policy/command-line.ts';
import { anyText, anyWords, couldBe, isLiteral, programName, type Word } from '../tools/policy/words.ts';
import { isInside } from '../tools/real-path.ts';
import { look } from './disk.ts';
import { namesOrNone } from './repository.ts';

/** A line with none of these words is not parsed. */
const suspect = /\b(rm|rimraf|unlink|shred|truncate|clean|find|mv|rsync)\b/;
const namesSearched = 5000;
const removers = new Set(['rm', 'rimraf', 'unlink', 'shred', 'truncate']);

/** Those of `unkept` that it would destroy, whole or in part, if it is run in `start`. */
export async function destroyedBy(
  command: string,
  workDir: string,
  unkept: string[],
  start = workDir,
): Promise<string[]> {
  if (unkept.length === 0 || !suspect.test(command)) return [];
  const { commands, wrapped } = await readCommandLine(withoutVariables(command));
  const targets: { path: Word; pattern?: string }[] = [];
  let folder = start;
  // What `find -exec` and `xargs` hand on is not written there.
  const handedOn = /\b(find|xargs)\b/.test(command);
  for (const [first = '', ...args] of [
    ...commands,
    ...wrapped.filter((it) => !handedOn || it.every(isLiteral)),
  ]) {
    const name = programName(first);
    if (name === 'cd' && args[0] && isLiteral(args[0])) folder = resolve(folder, args[0]);
    // A wrapper's command may have run before or after a `cd`.
    const folders = commands.some(([it]) => it === first) ? [folder] : [folder, start];
    const pattern = name === 'find' ? nameToDelete(args) : undefined;
    const paths = targetsOf(name, args).filter((path) => path !== '' && !path.includes(anyWords));
    targets.push(...paths.flatMap((path) => folders.map((it) => ({ path: resolve(it, path), pattern }))));
  }
  return unkept.filter((path) => {
    const whole = join(workDir, path);
    return (
      targets.some((it) => reaches(it.path, whole) && (!it.pattern || holds(whole, it.pattern))) &&
      isWorthKeeping(whole)
    );
  });
}

function targetsOf(name: string, args: Word[]): Word[] {
  const paths = args.filter((arg) => !arg.startsWith('-'));
  if (removers.has(name)) return paths;
  if (name === 'mv') return paths.slice(-1).filter((path) => !path.endsWith('/') && /\.\w+$/.test(path));
  if (name === 'rsync') return args.some((arg) => arg.startsWith('--delete')) ? paths.slice(-1) : [];
  if (name === 'find') return findTargets(args);
  const at = args.indexOf('clean');
  if (name !== 'git' || at < 0) return [];
  const flags = args
    .slice(at)
    .filter((arg) => /^-[a-zA-Z]+$/.test(arg))
    .join('');
  if (!/x/i.test(flags) || flags.includes('n') || args.includes('--dry-run')) return [];
  const given = args
    .slice(at + 1)
    .filter((arg, index, all) => !arg.startsWith('-') && !/^-\w*e$/.test(all[index - 1] ?? ''));
  return given.length > 0 ? given : ['.'];
}

function findTargets(args: Word[]): Word[] {
  if (!args.includes('-delete') && !args.includes('rm')) return [];
  const starts = args.slice(
    0,
    args.findIndex((arg) => arg.startsWith('-')),
  );
  // What these pick, or spare, is not plain.
  if (args.some((arg) => /^-(i?path|i?regex|prune|empty)$/.test(arg))) return [];
  return starts.length > 0 ? starts : ['.'];
}

function nameToDelete(args: Word[]): string | undefined {
  return args.find((_, at) => /^-i?name$/.test(args[at - 1] ?? ''))?.replaceAll(anyText, '*');
}

/** Whether it, or something near its top, has such a name. */
function holds(path: string, pattern: string): boolean {
  const word = pattern.replaceAll(/[*?]/g, anyText);
  const queue = [path];
  for (const each of queue) {
    if (basename(each) === '__pycache__') continue;
    if (couldBe(word, basename(each))) return true;
    if (queue.length < namesSearched && look(each)?.isDirectory())
      for (const name of namesOrNone(each)) queue.push(join(each, name));
  }
  return false;
}

/** A variable is taken to name something else, such as a temporary file, but for the folder itself. */
function withoutVariables(command: string): string {
  return command
    .replaceAll(/\$(PWD\b|\{PWD\}|\(pwd\))/g, '.')
    .replaceAll(/\$(\w+|\{\w+\})|\$\([^()]*\)(?=["/])/g, '/variable');
}

/** Whether the target is that path, a folder above it, or something that is there inside it. */
function reaches(target: Word, path: string): boolean {
  const [wanted, parts] = [target.split('/'), path.split('/')];
  // A wildcard passes over a name that starts with a dot.
  const matches = (word: Word, name: string): boolean =>
    couldBe(word, name) && (!name.startsWith('.') || word.startsWith('.'));
  if (!parts.every((name, at) => at >= wanted.length || matches(wanted[at] as Word, name)))
    return target === '/';
  return !isLiteral(target) || isInside(path, target) || look(target) !== undefined;
}

/** Not an empty folder, a socket, or a cache that says it is one. */
function isWorthKeeping(path: string): boolean {
  const stats = look(path);
  if (!stats?.isDirectory()) return stats?.isFile() ?? false;
  const names = namesOrNone(path);
  return names.length > 0 && !names.includes('CACHEDIR.TAG') && basename(path) !== '__pycache__';
}
