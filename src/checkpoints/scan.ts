import { type Stats, unlinkSync } from 'node:fs';
import { limits } from '../contract/limits.ts';
import type { FileState, KnownFile } from '../store/checkpoint-rows.ts';
import { isSettled } from '../system/stat.ts';
import type { Blobs } from './blobs.ts';
import { look, pacer, permissionsOf, readState } from './disk.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import { idOf, isSameState, type KnownFiles } from './known-files.ts';
import { childOf, foldersAbove, nameOf, namesIn, onDisk, parentOf, rootPath } from './paths.ts';
import type { Watcher } from './watcher.ts';

/** What a path is now, where that is not what was known. */
export interface Update {
  known: KnownFile | null;
  /** It lay in a folder that was left out, so nobody can say whether it has changed. */
  wasUnseen?: boolean;
  /** Git ignores it. It is set only where a call may have made the change. */
  isIgnored?: boolean;
  bornAt?: number;
  changedAt?: number;
}

export interface ScanPlace {
  workDir: string;
  /** Troupe's own home, where it lies in the folder. */
  hiddenPath?: string;
  known: KnownFiles;
  rules: IgnoreRules;
  watcher: Watcher;
  blobs: Blobs;
  signal: AbortSignal;
}

/** Up to this many, a loose object each is quicker than starting git. */
const fewFiles = 8;
/** The draft of an atomic write. */
const draftName = /^\.troupe-[\w-]{36}\.tmp$/;

/** One look at a folder's files. It stores their new contents, and changes nothing that is known. */
export class Scan {
  readonly updates = new Map<string, Update>();
  /** The paths of the `.git` folders and files that it met. */
  readonly repositories = new Set<string>();
  readonly #toRead: { path: string; wasUnseen: boolean }[] = [];
  readonly #pause: ReturnType<typeof pacer>;
  #added = 0;
  #bytes = 0;

  constructor(private readonly place: ScanPlace) {
    this.#pause = pacer(place.signal);
  }

  /** Looks at those paths, and at all that is in the folders among them. */
  async run(paths: ReadonlySet<string>): Promise<void> {
    for (const path of paths) {
      const isCovered = path === rootPath || this.place.known.get(parentOf(path))?.state.kind === 'folder';
      if (isCovered && ![...foldersAbove(path)].some((folder) => paths.has(folder)))
        await this.#visit(path, false);
    }
    const { blobs } = this.place;
    if (this.#toRead.length > fewFiles) return blobs.putAll(this.#contents());
    const contents: Buffer[] = [];
    for await (const bytes of this.#contents()) contents.push(bytes);
    await Promise.all(contents.map((bytes) => blobs.put(bytes)));
  }

  #visit(path: string, wasUnseen: boolean): Promise<void> | undefined {
    const { workDir, known, hiddenPath, rules } = this.place;
    const name = nameOf(path);
    if (name === '.git') return void this.repositories.add(path);
    if (path === hiddenPath) return undefined;
    if (draftName.test(name)) return void this.#dropIfAbandoned(path);
    const old = known.get(path);
    let stats: Stats | undefined;
    try {
      stats = look(onDisk(workDir, path));
    } catch {
      return void this.#leaveOut(path, 'unreadable', wasUnseen);
    }
    if (!stats) return void this.#remove(path);
    if (!old && known.size + ++this.#added > limits.checkpointFiles) {
      throw new Error(
        `the Project has more than ${limits.checkpointFiles.toLocaleString('en')} files that git does not ignore`,
      );
    }
    if (stats.isDirectory()) return this.#visitFolder(path, stats, wasUnseen);

    if (old?.stamp === stampOf(stats)) return undefined;
    if (old?.state.kind === 'folder')
      for (const inner of known.namesIn(path)) this.#remove(childOf(path, inner));
    const isLargeIgnored = stats.size > limits.ignoredFileBytes && rules.ignores(path, false);
    if (isLargeIgnored || stats.size > limits.checkpointFileBytes)
      return void this.#leaveOut(path, 'large', wasUnseen, stats);
    this.#bytes += stats.size;
    if (this.#bytes > limits.checkpointBytes) {
      throw new Error(
        `the Project has more than ${limits.checkpointBytes / 2 ** 30} GiB of files that git does not ignore`,
      );
    }
    return void this.#toRead.push({ path, wasUnseen });
  }

  async #visitFolder(path: string, stats: Stats, wasUnseen: boolean): Promise<void> {
    const { workDir, known, rules, watcher } = this.place;
    const old = known.get(path)?.state;
    // One that is covered stays so, or deleting `.git` along with a tracked file in it would lose that file.
    const mayIgnore = path !== rootPath && old?.kind !== 'folder';
    if (mayIgnore && rules.ignores(path, true) && !(await rules.holdsTrackedFiles(path))) {
      return this.#leaveOut(path, 'ignored', wasUnseen, stats);
    }
    watcher.add(path);
    let names: string[];
    try {
      names = namesIn(onDisk(workDir, path));
    } catch {
      return this.#leaveOut(path, 'unreadable', wasUnseen, stats);
    }
    const isUnseen = wasUnseen || (old?.kind === 'unkept' && old.why !== 'large');
    const state = { kind: 'folder', mode: permissionsOf(stats) } as const;
    if (!isSameState(old ?? null, state)) this.updates.set(path, { known: { state }, wasUnseen: isUnseen });
    const present = new Set(names);
    for (const name of known.namesIn(path)) if (!present.has(name)) this.#remove(childOf(path, name));
    for (const name of names) {
      const rest = this.#visit(childOf(path, name), isUnseen) ?? this.#pause();
      if (rest) await rest;
    }
  }

  /** A Host that was killed in mid-write has left it, and `git add -A` would take it. */
  #dropIfAbandoned(path: string): void {
    const draft = onDisk(this.place.workDir, path);
    try {
      if (Number(look(draft)?.ctimeMs) < performance.timeOrigin) unlinkSync(draft);
    } catch {
      // It is in no checkpoint either way.
    }
  }

  #leaveOut(
    path: string,
    why: Extract<FileState, { kind: 'unkept' }>['why'],
    wasUnseen: boolean,
    stats?: Stats,
  ): void {
    const old = this.place.known.get(path);
    const stamp = stats?.isFile() ? stampOf(stats) : undefined;
    if (old?.state.kind === 'unkept' && old.stamp === stamp) return;
    // What is in a folder that can no longer be read is not gone.
    if (old?.state.kind === 'folder' && why === 'unreadable') return;
    this.updates.set(path, { known: { state: { kind: 'unkept', why }, stamp }, wasUnseen });
  }

  #remove(path: string): void {
    const { known, watcher } = this.place;
    if (nameOf(path) === '.git' || !known.get(path)) return;
    for (const name of known.namesIn(path)) this.#remove(childOf(path, name));
    watcher.remove(path);
    this.updates.set(path, { known: null });
  }

  /** Reads the files that may have changed, and gives the contents that are new. */
  async *#contents(): AsyncGenerator<Buffer> {
    const { workDir, known } = this.place;
    for (const { path, wasUnseen } of this.#toRead) {
      const { state, bytes, stats } = readState(onDisk(workDir, path));
      // It has just become a folder, and the next look finds what is in it.
      if (state?.kind === 'folder') continue;
      const stamp = stats && isSettled(stats) ? stampOf(stats) : undefined;
      this.updates.set(path, {
        known: state && { state, stamp, inode: stats?.ino },
        wasUnseen,
        bornAt: stats?.birthtimeMs,
        changedAt: stats?.ctimeMs,
      });
      if (bytes && idOf(state) !== idOf(known.get(path)?.state ?? null)) yield bytes;
      await this.#pause();
    }
  }
}

export function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}
