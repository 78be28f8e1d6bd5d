// A path that is not found is most often a slip, and naming the near ones saves the model a search.
import { dirname, join, parse, relative } from 'node:path';
import leven from 'leven';
import { limits } from '../contract/limits.ts';
import { statNow } from '../system/stat.ts';
import { shownPath } from './files/target.ts';
import { isOpenToAll } from './policy/files.ts';
import { isInside, realTarget } from './real-path.ts';
import { quoted } from './search/find.ts';
import { ripgrep } from './search/ripgrep.ts';
import { holdsHome } from './secrets/homes.ts';
import { entriesOf } from './secrets/listings.ts';
import type { Workspace } from './tool.ts';

type Kind = 'file' | 'folder' | 'any';

/** A path that is this much further than the nearest is only noise. */
const spread = 1.5;

/** The error for a real target that does not exist. `otherwise` is the advice where nothing is near it. */
export async function missing(
  target: string,
  place: Workspace,
  kind: Kind = 'any',
  otherwise = 'Look for the right path with glob.',
): Promise<Error> {
  const near = (await nearPaths(target, place, kind)).map((path) => quoted(shownPath(path, place)));
  if (near.length > 0) return new Error(`${target} does not exist. Did you mean: ${near.join(', ')}`);
  const beside = await namesBeside(target, place);
  return new Error(`${target} does not exist. ${beside ? `Its folder has: ${beside}` : otherwise}`);
}

/** Nothing where they are many, or at the top of the Project, which the model has been shown. */
async function namesBeside(target: string, place: Workspace): Promise<string> {
  const folder = dirname(target);
  const entries = folder !== place.workDir && isInside(folder, place.workDir) ? entriesOf(folder) : [];
  const names: string[] = [];
  for (const entry of entries.length <= limits.overviewEntries ? entries : []) {
    const path = join(folder, entry.name);
    if (path !== target && (await isOpenToAll(path, place)))
      names.push(quoted(entry.name) + (entry.isDirectory() ? '/' : ''));
  }
  return names.sort().join(', ');
}

/** The nearest first, and only those of the Project that may be read unasked. */
async function nearPaths(target: string, place: Workspace, kind: Kind): Promise<string[]> {
  const distanceTo = distanceFrom(relative(place.workDir, target));
  const distances = new Map<string, number>();
  await eachPath(target, place, (path, isFolder) => {
    const distance = kind === (isFolder ? 'file' : 'folder') ? undefined : distanceTo(path);
    if (distance !== undefined) distances.set(join(place.workDir, path), distance);
  });
  // A patch may have deleted it, but not yet from the disk.
  distances.delete(target);
  const ranked = [...distances].sort((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1));
  const near: string[] = [];
  let furthest = Infinity;
  for (const [path, distance] of ranked.slice(0, limits.nearPaths * 10)) {
    if (near.length === limits.nearPaths || distance > furthest) break;
    const real = await realTarget(path, '/').catch(() => undefined);
    if (!real || !statNow(real) || !(await isOpenToAll(path, place)) || !(await isOpenToAll(real, place)))
      continue;
    near.push(path);
    furthest = Math.min(furthest, distance + spread);
  }
  return near;
}

/** Visits, from the top of the Project, what lies beside the target, ignored or not, and then all that a search sees. */
async function eachPath(
  target: string,
  place: Workspace,
  visit: (path: string, isFolder: boolean) => void,
): Promise<void> {
  const { workDir, hostEnv = {} } = place;
  const beside = dirname(target);
  for (const entry of isInside(beside, workDir) ? entriesOf(beside) : [])
    visit(relative(workDir, join(beside, entry.name)), entry.isDirectory());
  // A walk of a home folder would find other Projects' files, and on macOS ask for leave to.
  if (holdsHome({ workDir, hostEnv })) return;
  const folders = new Set(['.']);
  const take = (name: Buffer): boolean => {
    const path = name.toString();
    visit(path, false);
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) {
      folders.add(folder);
      visit(folder, true);
    }
    return true;
  };
  const args = ['--files', '--null'];
  // The hint is a help, and its failure must not hide that the path is missing.
  await ripgrep({ folder: workDir, args, env: hostEnv, timeoutMs: limits.nearPathsMs, take }).catch(() => {});
}

/** How far a path is from the wanted one: by its name, and then by its folder. Nothing, if it is no likely slip. */
function distanceFrom(wantedPath: string): (path: string) => number | undefined {
  const plain = (path: string): string => path.normalize().toLowerCase();
  const wanted = parse(plain(wantedPath));
  const typos = wanted.name.length < 3 ? 0 : wanted.name.length < 5 ? 1 : 2;

  function byName({ base, name }: { base: string; name: string }): number | undefined {
    if (base === wanted.base) return 0;
    if (name === wanted.name) return 1;
    const edits = leven(base, wanted.base, { maxDistance: 3 });
    // Two letters that changed places count as two edits.
    const isSwap = edits === 2 && letters(base) === letters(wanted.base);
    return edits <= typos || isSwap ? 1 + edits / 2 : undefined;
  }

  function byFolder(dir: string): number {
    if (dir === wanted.dir) return 0;
    const edits = leven(dir, wanted.dir, { maxDistance: 50 });
    const isSameEnd = `/${dir}`.endsWith(`/${wanted.dir}`) || `/${wanted.dir}`.endsWith(`/${dir}`);
    return (edits <= 2 ? 0.5 : isSameEnd && dir ? 1 : 2) + edits / 100;
  }

  return (path) => {
    const found = parse(plain(path));
    const distance = byName(found);
    return distance === undefined ? undefined : distance + byFolder(found.dir);
  };
}

function letters(name: string): string {
  return [...name].sort().join('');
}
