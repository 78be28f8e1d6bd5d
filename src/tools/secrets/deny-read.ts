// The config's `denyRead`: lines as in .gitignore, which may also start at `~`, `..` or the root.
import type { Dirent } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Ignore } from 'ignore';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { isInside, realTarget } from '../real-path.ts';
import { userHomes } from './homes.ts';
import { Listings, recent } from './listings.ts';
import { type ExistingPath, foundAt } from './stores.ts';

export interface DenySource {
  workDir: string;
  hostEnv?: Env;
  denyRead?: readonly string[];
}

/** Where a pattern can match: at `folder` itself, and so many levels below. */
interface Start {
  folder: string;
  depth: number;
}

interface Rules {
  /** For a path within the Project. */
  own: string[];
  /** Those that name no place, and so hold outside the Project too. */
  anywhere: string[];
  /** For a whole path. */
  absolute: string[];
  starts: Start[];
}

/** What is denied now, and a test that also holds for what does not exist yet. */
export interface Denied {
  found: ExistingPath[];
  /** The walk that found them stayed within its limit. */
  isWhole: boolean;
  covers(realPath: string): boolean;
}

type Matcher = (path: string, isFolder: boolean) => boolean;
type Sifted = { matched: string[]; folders: string[] };

interface Walk {
  paths: string[];
  folders: number;
  endedAt: number;
}

type Kept = { listings: Listings<Sifted>; last?: Walk };

const walked = new Map<string, Kept>();
const foldersPerTurn = 100;

/** Unless it must be `fresh`, `found` may be a moment old. `covers` tests the patterns themselves as well. */
export async function deniedBy(source: DenySource, { fresh = false } = {}): Promise<Denied> {
  const { workDir, hostEnv = {}, denyRead = [] } = source;
  if (denyRead.length === 0) return { found: [], isWhole: true, covers: () => false };
  const { default: ignore } = await import('ignore');
  const rules = await rulesOf(denyRead, workDir, userHomes(hostEnv));
  const newMatcher = (): Matcher => matcherOf(rules, workDir, (lines) => ignore().add(lines));
  const kept = recent<Kept>(walked, JSON.stringify([workDir, rules]), limits.projectsWithSecrets, () => ({
    // A new matcher for each folder, since it keeps every path that it is asked about.
    listings: new Listings(limits.denyReadFolders, (folder, entries) => sift(folder, entries, newMatcher())),
  }));
  const matches = newMatcher();
  if (fresh || !kept.last || !stillStands(kept.last))
    kept.last = await walk(rules.starts, workDir, kept.listings, matches);
  const { paths, folders } = kept.last;
  const found = paths.flatMap(foundAt).filter(({ path }) => !isInside(workDir, path));
  const targets = new Set(found.map(({ path }) => path));
  const isBelowTarget = (path: string): boolean =>
    targets.has(path) || (path !== '/' && isBelowTarget(resolve(path, '..')));
  return {
    found,
    isWhole: folders <= limits.denyReadFolders,
    covers: (path) => isBelowTarget(path) || matches(path, statNow(path)?.isDirectory() ?? false),
  };
}

/** A test of real paths against patterns of this form, which looks for no file. */
export async function pathMatcher(
  patterns: readonly string[],
  { workDir, hostEnv = {} }: DenySource,
): Promise<(path: string) => boolean> {
  if (patterns.length === 0) return () => false;
  const { default: ignore } = await import('ignore');
  const rules = await rulesOf(patterns, workDir, userHomes(hostEnv));
  const matches = matcherOf(rules, workDir, (lines) => ignore().add(lines));
  return (path) => matches(path, statNow(path)?.isDirectory() ?? false);
}

/** The patterns, each also as it would hold in `folder`. A worktree's Project has the same files, and the ignored ones too. */
export function alsoIn(folder: string, patterns: readonly string[]): string[] {
  return patterns.flatMap((given) => {
    const sign = given.startsWith('!') ? '!' : '';
    const pattern = given.slice(sign.length).trim();
    if (pattern === '' || /^~(\/|$)/.test(pattern)) return given;
    return [given, sign + join(escaped(folder), namesNoPlace(pattern) ? '**' : '', pattern)];
  });
}

function namesNoPlace(pattern: string): boolean {
  return !/^(~|\.\.?)(\/|$)/.test(pattern) && /^(\*\*\/.*|[^/]+\/?)$/.test(pattern);
}

function stillStands({ folders, endedAt }: Walk): boolean {
  return folders > limits.quickWalkFolders && performance.now() - endedAt < limits.slowWalkMs;
}

function sift(folder: string, entries: Dirent[], matches: Matcher): Sifted {
  const sifted: Sifted = { matched: [], folders: [] };
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const isFolder = entry.isSymbolicLink() ? !!statNow(path)?.isDirectory() : entry.isDirectory();
    if (matches(path, isFolder)) sifted.matched.push(path);
    else if (entry.isDirectory() && entry.name !== '.git') sifted.folders.push(path);
  }
  return sifted;
}

async function walk(
  starts: Start[],
  workDir: string,
  listings: Listings<Sifted>,
  matches: Matcher,
): Promise<Walk> {
  const paths = new Set<string>();
  const depths = new Map<string, number>();
  const waiting = starts.filter(({ folder }) => {
    const isMatch = matches(folder, statNow(folder)?.isDirectory() ?? false);
    if (isMatch) paths.add(folder);
    return !isMatch;
  });
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { folder } = next;
    // A match that holds the Project is not hidden whole, so the walk goes on to what lies beside the Project.
    const depth = isInside(workDir, folder) ? Math.max(next.depth, 1) : next.depth;
    if (depth <= (depths.get(folder) ?? 0)) continue;
    depths.set(folder, depth);
    if (depths.size > limits.denyReadFolders) break;
    if (depths.size % foldersPerTurn === 0) await nextTurn();
    const { matched, folders } = listings.of(folder);
    for (const path of matched) paths.add(path);
    for (const below of folders) waiting.push({ folder: below, depth: depth - 1 });
  }
  return { paths: [...paths], folders: depths.size, endedAt: performance.now() };
}

function matcherOf(rules: Rules, workDir: string, compile: (lines: string[]) => Ignore): Matcher {
  const tester = (lines: string[]): ((path: string) => boolean) => {
    const matcher = lines.length > 0 && compile(lines);
    // With a name of only dots, such as `...`, it would take the path for one that leads upwards.
    return (path) => matcher && path !== '' && matcher.ignores(path.normalize().replace(/^\.+(?=\/|$)/, '_'));
  };
  const [own, anywhere, absolute] = [tester(rules.own), tester(rules.anywhere), tester(rules.absolute)];
  // A pattern that takes in the whole Project is for what lies around it.
  const within = tester(rules.absolute.filter((line) => !tester([line])(`${workDir.slice(1)}/`)));
  const prefix = workDir === '/' ? 1 : workDir.length + 1;
  return (path, isFolder) => {
    if (isInside(workDir, path)) return false;
    const whole = isFolder ? `${path}/` : path;
    if (isInside(path, workDir)) return own(whole.slice(prefix)) || within(whole.slice(1));
    const apart = relative(workDir, path).replace(/^(\.\.\/)+/, '');
    return absolute(whole.slice(1)) || anywhere(isFolder ? `${apart}/` : apart);
  };
}

async function rulesOf(patterns: readonly string[], workDir: string, homes: string[]): Promise<Rules> {
  const rules: Rules = { own: [], anywhere: [], absolute: [], starts: [] };
  const hasExceptions = patterns.some((pattern) => pattern.startsWith('!'));
  for (const given of patterns) {
    const sign = given.startsWith('!') ? '!' : '';
    let pattern = given.slice(sign.length).trim().normalize().replace(/^#/, '\\#');
    if (pattern === '') continue;
    if (namesNoPlace(pattern)) {
      rules.own.push(sign + pattern);
      rules.anywhere.push(sign + pattern);
      if (!sign) rules.starts.push({ folder: workDir, depth: Infinity });
      continue;
    }
    // One mount hides a folder, where its files would take one each.
    if (!hasExceptions) pattern = pattern.replace(/(?<=[^/.]\/)\*\*$/, '');
    const isInHome = /^~(\/|$)/.test(pattern);
    const steps = (isInHome ? pattern.slice(1) : pattern).split('/').filter(Boolean);
    const firstWild = steps.findIndex((step) => /[*?[\\]/.test(step));
    const wild = firstWild < 0 ? [] : steps.splice(firstWild);
    // In .gitignore a leading slash means the Project, so such a pattern holds both ways.
    for (const base of isInHome ? homes : pattern.startsWith('/') ? ['/', workDir] : [workDir]) {
      const named = join(base, ...steps);
      const folder = await realTarget(named, '/').catch(() => named);
      const isOwn = isInside(folder, workDir);
      const line = join('/', escaped(isOwn ? relative(workDir, folder) : folder), ...wild);
      (isOwn ? rules.own : rules.absolute).push(`${sign}${line}${pattern.endsWith('/') ? '/' : ''}`);
      if (!sign) rules.starts.push({ folder, depth: wild.includes('**') ? Infinity : wild.length });
    }
  }
  return rules;
}

function escaped(path: string): string {
  return path.normalize().replace(/[\\*?[\]]/g, '\\$&');
}
