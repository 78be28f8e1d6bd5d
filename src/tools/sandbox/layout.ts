import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { statNow } from '../../system/stat.ts';
import { worktreeAround } from '../project-folder.ts';
import { isInside } from '../real-path.ts';
import type { HiddenPath } from '../secrets/hidden-paths.ts';
import { holdsHome } from '../secrets/homes.ts';
import type { Workspace } from '../tool.ts';
import type { Network } from './network/network.ts';
import type { JudgeConnection } from './network/traffic.ts';
import type { Backend } from './probe.ts';
import { findRepository, pointer, type Repository, real, wholeOf } from './repository.ts';
import type { Rights } from './sandbox.ts';

/** What a Session's sandboxed commands share. */
export interface SharedSandbox {
  /** The Project's. */
  cacheDir: string;
  tempDir(): Promise<string>;
  /** With a backend, the command gets the Session's network, or else the `problem` with it. */
  join(backend?: Backend): Promise<{ tempDir: string; network?: Network; problem?: unknown; leave(): void }>;
}

/** What one command may reach. */
export interface Confinement extends Omit<Workspace, 'denyRead'>, Rights {
  judgeConnection: JudgeConnection;
  session: SharedSandbox;
  hostEnv: Env;
}

/** What holds for a path and all under it, until a deeper area says otherwise. */
export interface Area {
  path: string;
  /** What is hidden looks empty, and may hold other areas. What is denied can't be opened. */
  access: 'read' | 'write' | 'hide' | 'deny-folder' | 'deny-file';
  /** The folder that shows there, if it is another. */
  source?: string;
}

/** The file system as either backend shows it. What no area covers can only be read. */
export interface Layout {
  workDir: string;
  /** The Project is the user's home folder or above it, so a socket in it is not the Project's. */
  holdsHome: boolean;
  tempDir: string;
  areas: Area[];
}

export function layOut(
  confinement: Confinement,
  given: { tempDir: string; hidden: HiddenPath[]; caches: Area[]; isGitReadOnly: boolean },
): Layout {
  const { workDir, homeDir, hostEnv } = confinement;
  const writable = writableFolders(confinement);
  const repository = findRepository(workDir);
  const isProjectWritable = writable.some((folder) => isInside(workDir, folder));
  const areas: Area[] = writable.map((path) => ({ path, access: 'write' }));
  const { root, gitDir, commonDir } = repository ?? {};
  // A commit writes to the repository's git folder, wherever that lies. One that tracks the home is not the Project's.
  const isOwn =
    root && (commonDir || gitDir === join(root, '.git')) && !holdsHome({ workDir: root, hostEnv });
  const gitFolder = commonDir ?? gitDir;
  if (isProjectWritable && isOwn && gitFolder && !accessAt(gitFolder, areas)) {
    areas.push({ path: gitFolder, access: 'write' });
  }
  // The repository must show even where it lies in /tmp, which a backend replaces, unless it is /tmp itself.
  for (const path of [root, gitFolder]) {
    if (path && dirname(path) !== '/' && !accessAt(path, areas)) areas.push({ path, access: 'read' });
  }
  areas.push({ path: workDir, access: isProjectWritable ? 'write' : 'read' });

  // Of the home, only a Project that lies in it shows, or the whole of a Session's worktree.
  const profiles = real(join(homeDir, 'profiles'));
  const own = worktreeAround(workDir, homeDir) ?? workDir;
  const isShown = ({ path }: Area): boolean =>
    !(profiles && isInside(path, profiles)) &&
    (!isInside(path, homeDir) || (isInside(path, own) && !isInside(homeDir, workDir)));
  const shown = areas.filter(isShown);
  if (real(homeDir)) shown.push({ path: homeDir, access: 'hide' });
  if (profiles && !isInside(profiles, homeDir)) shown.push({ path: profiles, access: 'hide' });

  const kept = repository && (given.isGitReadOnly ? wholeOf(repository) : keptInGit(workDir, repository));
  for (const path of kept ?? []) {
    if (accessAt(path, shown) === 'write') shown.push({ path, access: 'read' });
  }
  for (const path of confinement.outputDirs ?? []) {
    if (real(path) === path) shown.push({ path, access: 'read' });
  }
  // The temp folder shows at its real path too, which is how file tools name it.
  shown.push(...given.caches, { path: given.tempDir, access: 'write' });
  const isCovered = (path: string): boolean =>
    given.caches.some((it) => it.source && isInside(path, it.path));
  const denied = given.hidden.filter(({ path }) => accessAt(path, shown) !== 'hide' && !isCovered(path));
  const all = [
    ...shown.filter((area) => !denied.some(({ path }) => isInside(area.path, path))),
    ...denied.map(({ path, isFolder }): Area => ({ path, access: isFolder ? 'deny-folder' : 'deny-file' })),
  ];
  const isInHome = holdsHome(confinement);
  for (const path of unixSockets()) {
    const isOpen = !isCovered(path) && ['read', 'write'].includes(accessAt(path, all) ?? 'read');
    if (isOpen && (isInHome || !isInside(path, workDir))) all.push({ path, access: 'deny-file' });
  }
  return { workDir, holdsHome: isInHome, tempDir: given.tempDir, areas: all };
}

/** Of areas at one path, the last counts. */
export function accessAt(path: string, areas: Area[]): Area['access'] | undefined {
  return outerFirst(areas.filter((area) => isInside(path, area.path))).at(-1)?.access;
}

export function outerFirst<Item extends { path: string }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => a.path.length - b.path.length);
}

/** The folders that must not be renamed, or what they hold would slip out from under its protection. */
export function pinnedFolders(areas: Area[]): string[] {
  const pinned = new Set<string>();
  for (const { path } of areas.filter(({ access }) => access !== 'write')) {
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
      if (accessAt(folder, areas) === 'write') pinned.add(folder);
    }
  }
  return [...pinned];
}

function writableFolders({ writable, workDir }: Confinement): string[] {
  const named = [...new Set(writable.map((path) => resolve(workDir, path.replace(/^~(?=\/|$)/, homedir))))];
  // One inside another adds nothing, and a command could have swapped it for a link to anywhere.
  const outermost = named.filter(
    (path) => path === workDir || !named.some((other) => other !== path && isInside(path, other)),
  );
  return outermost.flatMap((path) => real(path) ?? []);
}

/** What exists of git's own files and must stay as it is. Git replaces its config, so no mount can keep that. */
function keptInGit(workDir: string, { root, gitDir, commonDir }: Repository): string[] {
  const shared = commonDir ?? gitDir;
  const paths = [join(shared, 'hooks'), ...worktreesElsewhere(shared, workDir)];
  if (gitDir !== join(root, '.git')) paths.push(join(root, '.git'), join(gitDir, 'commondir'));
  return paths.flatMap((path) => real(path) ?? []).filter((path) => path !== gitDir);
}

/** Git would prune the record of a worktree that the sandbox hides. */
function worktreesElsewhere(gitDir: string, workDir: string): string[] {
  const folder = join(gitDir, 'worktrees');
  return (real(folder) ? readdirSync(folder) : [])
    .map((name) => join(folder, name))
    .filter((record) => {
      const checkout = pointer(join(record, 'gitdir'), '');
      return checkout !== undefined && !isInside(checkout, workDir);
    });
}

/**
 * The real paths of the Unix sockets that Linux lists, but for those in folders that bubblewrap replaces.
 * A read-only mount does not keep a command from one. Seatbelt refuses them by itself.
 */
export function unixSockets(): string[] {
  if (process.platform !== 'linux') return [];
  const listed = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...listed].map(([, path = '']) => path))]
    .filter((path) => !/^\/(run|dev)\//.test(path) && statNow(path)?.isSocket())
    .flatMap((path) => real(path) ?? []);
}
