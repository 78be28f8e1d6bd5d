import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readlinkSync, renameSync, rmdirSync, symlinkSync } from 'node:fs';
import type { Guard } from './layout.ts';

// A mount can protect only what exists and is no link. This file covers the rest. It is synchronous,
// so that two commands in one Project never interleave here.

/** How a guarded path is kept while a command runs. */
export interface Hold {
  /** A read-only mount can go there. */
  isMountable: boolean;
  release(): void;
}

/** The empty folders that we made, and how many commands have each mounted. */
const placeholders = new Map<string, number>();

/** The paths that no mount keeps, while their commands run. */
const exposed = new Set<{ path: string; isChanged(): boolean }>();

/** Whether a command that still runs may have put what is there. The Host must not act on it. */
export function isPlanted(path: string): boolean {
  return [...exposed].some((it) => it.path === path && it.isChanged());
}

export function hold({ path, kind }: Guard): Hold {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (placeholders.has(path) || (!found && kind === 'folder')) return placeholder(path);
  // An empty file in its place would break git.
  if (!found || found.isSymbolicLink()) return restoreAfterwards(path);
  return { isMountable: true, release: () => {} };
}

/** Git does not list an empty folder. Removing it lifts every mount on it, so the last command does that. */
function placeholder(path: string): Hold {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // A Project that can't be written to must still run commands.
    return restoreAfterwards(path);
  }
  placeholders.set(path, (placeholders.get(path) ?? 0) + 1);
  return {
    isMountable: true,
    release() {
      const users = (placeholders.get(path) ?? 1) - 1;
      placeholders.set(path, users);
      if (users > 0) return;
      placeholders.delete(path);
      try {
        rmdirSync(path);
      } catch {
        // Someone outside has put something in it, or removed it.
      }
    },
  };
}

/** What a command left there is moved aside, never deleted: a person may have made it meanwhile. */
function restoreAfterwards(path: string): Hold {
  const look = (): { link?: string } | undefined => {
    const found = lstatSync(path, { throwIfNoEntry: false });
    return found && { link: found.isSymbolicLink() ? readlinkSync(path) : undefined };
  };
  const link = look()?.link;
  const watch = { path, isChanged: () => (link === undefined ? Boolean(look()) : look()?.link !== link) };
  exposed.add(watch);
  return {
    isMountable: false,
    release() {
      exposed.delete(watch);
      if (!watch.isChanged()) return;
      if (look()) renameSync(path, `${path}.denied-${randomUUID().slice(0, 8)}`);
      if (link !== undefined) symlinkSync(link, path);
    },
  };
}
