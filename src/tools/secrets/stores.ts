// The stores of credentials that this user has.
import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { isInside } from '../real-path.ts';
import { userHomes } from './homes.ts';
import { entriesOf, Listings, recent } from './listings.ts';
import { bases, oftenLinkedInto, stores, storeVariables } from './store-list.ts';

export interface ExistingPath {
  /** It is real, and exists. */
  path: string;
  isFolder: boolean;
}

interface Places {
  /** Where a store would be, whether or not one is. */
  paths: string[];
  /** Those of them that lie below each folder, by the name that leads to them. */
  byFolder: Map<string, Map<string, string[]>>;
  listings: Listings<string[]>;
}

const variables = [...Object.keys(bases), ...storeVariables];
const known = new Map<string, Places>();

/** The file or folder that a path leads to. A history is often a link to `/dev/null`, which must stay. */
export function foundAt(path: string): ExistingPath[] {
  const stats = statNow(path);
  if (!stats?.isFile() && !stats?.isDirectory()) return [];
  try {
    return [{ path: realpathSync.native(path), isFolder: stats.isDirectory() }];
  } catch {
    return [];
  }
}

/** Those that exist, but none that holds the Project or a home folder. One may lie inside another. */
export function existingStores(workDir: string, ...envs: Env[]): ExistingPath[] {
  const homes = userHomes(...envs);
  const { byFolder, listings } = placesOf(homes, envs);
  const found = [...byFolder.keys()].flatMap((folder) =>
    listings.of(folder).flatMap((path) => [path, ...linksIn(path)].flatMap(foundAt)),
  );
  return found.filter(({ path }) => ![workDir, ...homes].some((kept) => isInside(kept, path)));
}

/** Where each would be, whether or not it exists. */
export function storePlaces(...envs: Env[]): string[] {
  return placesOf(userHomes(...envs), envs).paths;
}

/** Whether a real path is in a store, or would be once it is made. Letter case may not count on its disk. */
export function isInStore(path: string, workDir: string, env: Env): boolean {
  const homes = userHomes(env);
  const all = [...storePlaces(env), ...existingStores(workDir, env).map((it) => it.path)];
  const folded = path.toLowerCase();
  return all.some(
    (store) =>
      isInside(folded, store.toLowerCase()) && ![workDir, ...homes].some((it) => isInside(it, store)),
  );
}

function linksIn(store: string): string[] {
  if (!oftenLinkedInto.test(store)) return [];
  return entriesOf(store).flatMap((entry) => (entry.isSymbolicLink() ? join(store, entry.name) : []));
}

function placesOf(homes: string[], envs: Env[]): Places {
  const key = JSON.stringify([homes, ...envs.map((env) => variables.map((name) => env[name]))]);
  return recent(known, key, limits.projectsWithSecrets, () => {
    const inHomes = (path: string): string[] =>
      path.startsWith('~') ? homes.map((home) => home + path.slice(1)) : isAbsolute(path) ? [path] : [];
    const valuesOf = (name: string): string[] => envs.flatMap((env) => env[name] || []);
    const byFolder: Places['byFolder'] = new Map();
    const paths = new Set<string>();
    const add = (folder: string, name: string): void => {
      const path = join(folder, name);
      if (paths.has(path)) return;
      paths.add(path);
      const names = byFolder.get(folder) ?? new Map<string, string[]>();
      const [first = ''] = name.toLowerCase().split('/');
      byFolder.set(folder, names.set(first, [...(names.get(first) ?? []), path]));
    };
    for (const [start, names] of stores) {
      const variable = start.slice(1);
      const folders = start.startsWith('$') ? [bases[variable] ?? '', ...valuesOf(variable)] : [start];
      for (const folder of folders.flatMap(inHomes)) for (const name of names) add(resolve(folder), name);
    }
    const named = storeVariables.flatMap(valuesOf).flatMap((value) => value.split(':').flatMap(inHomes));
    for (const path of named) add(dirname(resolve(path)), basename(resolve(path)));
    const listings = new Listings(byFolder.size, (folder, entries) =>
      entries.flatMap(({ name }) => byFolder.get(folder)?.get(name.toLowerCase()) ?? []),
    );
    return { paths: [...paths], byFolder, listings };
  });
}
