// pnpm, Bun, uv and conda install a package as hard links to the user's own store, which a write in place would change.
import { join } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { exists, type Survey, survey } from '../../system/stat.ts';
import { entriesOf, generated, Listings, recent } from '../secrets/listings.ts';
import { accessAt, type Layout } from './layout.ts';
import type { Backend } from './probe.ts';
import { runProgram } from './run-program.ts';

/** Folders of packages that may still be linked, and why. */
export interface Linked {
  folders: string[];
  problem: string;
}

const projects = new Map<string, Installs>();

/** The folders of installed packages in one Project. */
export class Installs {
  readonly #listings = new Listings(limits.envFolders, (folder, entries) => {
    if (entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'conda-meta'))
      return { installs: [folder], folders: [] };
    const names = entries.flatMap((it) => (it.isDirectory() ? it.name : []));
    const isEntered = (name: string): boolean => !generated.test(name) || /venv|tox/.test(name);
    return {
      installs: names.includes('node_modules') ? [join(folder, 'node_modules')] : [],
      folders: names.filter(isEntered).map((name) => join(folder, name)),
    };
  });
  /** Each with what it looked like when it was last found to have no link. */
  readonly #found = new Map<string, Survey<boolean> | undefined>();
  #walkedAt = -Infinity;
  #turn: Promise<unknown> = Promise.resolve();

  static of(workDir: string): Installs {
    return recent(projects, workDir, limits.projectsWithSecrets, () => new Installs());
  }

  /** Replaces the links in those that are new or have changed with copies. The usual command pays a few stats. */
  separate(backend: Backend, layout: Layout): Promise<Linked | undefined> {
    const done = this.#turn.then(() => this.#separate(backend, layout));
    this.#turn = done.catch(() => {});
    return done;
  }

  async #separate(backend: Backend, layout: Layout): Promise<Linked | undefined> {
    const { workDir, areas } = layout;
    if (accessAt(workDir, areas) !== 'write') return undefined;
    this.#find(layout);
    const due = [...this.#found].flatMap(([folder, last]) => {
      if (last?.holds() || accessAt(folder, areas) !== 'write') return [];
      const before = survey(() => mayBeLinked(folder));
      if (before.value) return { folder, before };
      this.#found.set(folder, before);
      return [];
    });
    if (due.length === 0) return undefined;
    const folders = due.map(({ folder }) => folder);
    const options = { backend, layout, timeout: limits.copyLinksMs };
    const problem = await runProgram(copyLinked, { workDir, folders }, options);
    if (problem) return { folders, problem };
    for (const { folder, before } of due) this.#found.set(folder, before);
    return undefined;
  }

  #find({ workDir, holdsHome }: Layout): void {
    const isDue = performance.now() - this.#walkedAt >= limits.slowWalkMs;
    if (isDue) this.#walkedAt = performance.now();
    const depth = holdsHome ? 0 : isDue ? limits.envDepth : 1;
    const room = isDue ? limits.envFolders : limits.quickWalkFolders;
    for (const { installs } of this.#listings.below(workDir, depth, room, (it) => it.folders)) {
      for (const folder of installs) this.#found.set(folder, this.#found.get(folder));
    }
    for (const folder of this.#found.keys()) if (!exists(folder)) this.#found.delete(folder);
  }
}

/** It looks at what an install changes and a build's cache does not, so that a survey of it sees the next install. */
function mayBeLinked(folder: string): boolean {
  const namesIn = (path: string): string[] => (exists(path) ? entriesOf(path).map(({ name }) => name) : []);
  const has = (...path: string[]): boolean => exists(join(folder, ...path));
  const names = namesIn(folder);
  if (!folder.endsWith('/node_modules')) {
    has('conda-meta');
    for (const name of namesIn(join(folder, 'lib')))
      if (/^(python|pypy)/.test(name)) has('lib', name, 'site-packages');
    return true;
  }
  const linkers = [
    '.pnpm',
    '.modules.yaml',
    '.deno',
    '.yarn-state.yml',
    '.bun',
    '../bun.lock',
    '../bun.lockb',
  ];
  // npm copies.
  if (linkers.filter((name) => has(name)).length === 0 && names.includes('.package-lock.json')) return false;
  for (const name of names) if (/^(@|\.bin$)/.test(name)) has(name);
  return true;
}

/** For `runProgram`. */
function copyLinked(): void {
  const fs = process.getBuiltinModule('node:fs');
  const { workDir, folders }: { workDir: string; folders: string[] } = JSON.parse(fs.readFileSync(0, 'utf8'));
  const linked: { path: string; stats: import('node:fs').BigIntStats }[] = [];
  const namesSeen = new Map<bigint, number>();
  // What is gone or out of reach is so for a command too, but it could open up what the user owns.
  const attempt = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT' || (code === 'EACCES' && !isInReach(path))) return;
      console.error(message);
      process.exit(1);
    }
  };
  const isInReach = (path: string): boolean => {
    const { uid, gid, mode, dev } = fs.lstatSync(path);
    const isShared = mode & (process.getgroups?.().includes(gid) ? 0o022 : 0o002);
    // What the sandbox denies is a mount.
    return (uid === process.getuid?.() || isShared > 0) && dev === fs.statSync(workDir).dev;
  };
  const walk = (folder: string, isInstall: boolean): void => {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory() && isInstall) attempt(path, () => walk(path, true));
      else if (entry.isDirectory() && entry.name !== '.git' && !folders.includes(path)) walkRest(path);
      const stats = entry.isFile() && fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
      if (!stats || stats.nlink === 1n) continue;
      namesSeen.set(stats.ino, (namesSeen.get(stats.ino) ?? 0) + 1);
      if (isInstall) linked.push({ path, stats });
    }
  };
  const walkRest = (folder: string): void => {
    try {
      walk(folder, false);
    } catch {
      // A name that is missed costs only a copy.
    }
  };
  const leadOutside = (): typeof linked =>
    linked.filter(({ stats }) => stats.nlink > (namesSeen.get(stats.ino) ?? 0));

  for (const folder of folders) attempt(folder, () => walk(folder, true));
  // pnpm links a workspace's own packages too, which must go on following their source.
  if (leadOutside().length > 0 && !folders.includes(workDir)) walkRest(workDir);
  // Process ids repeat from one sandbox to the next.
  const name = `.${crypto.randomUUID()}`;
  let draft = '';
  process.on('exit', () => draft && fs.rmSync(draft, { force: true }));
  for (const { path, stats } of leadOutside()) {
    attempt(path, () => {
      draft = path.replace(/[^/]*$/, name);
      fs.copyFileSync(path, draft, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
      // Python's compiled files hold their source's time.
      fs.utimesSync(draft, Number(stats.atimeNs / 1000n) / 1e6, Number(stats.mtimeNs / 1000n) / 1e6);
      fs.renameSync(draft, path);
    });
  }
}
