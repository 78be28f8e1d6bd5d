import { randomUUID } from 'node:crypto';
import { type FSWatcher, mkdirSync, watch, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { targetOf } from '../../tools/policy/run-by-others.ts';
import { isInside } from '../../tools/real-path.ts';
import { peek } from '../disk.ts';
import type { ProjectStore } from '../project-store.ts';
import { findRepository } from '../repository.ts';
import { bytesOf, type Copies, type Copy, copyOf, isSameCopy, swap } from './copies.ts';
import { type Setting, withoutHarm } from './git-config.ts';
import {
  canWrite,
  controlFiles,
  findGitFolders,
  type GitFolders,
  rebaseTodo,
  type Writable,
} from './git-folders.ts';
import { isHarmless } from './harmless-keys.ts';

/** What made git run something before a command. */
export interface GitBaseline extends Writable {
  /** The folder that holds the Project's repository, or else the Project. */
  top: string;
  /** Each `.git` that is no folder, by the folder that has it. */
  pointers: Copies;
  tops: string[];
  folders: Record<string, { inode?: number; files: Copies } | undefined>;
}

/** A setting that was taken back, or else a whole file. */
export interface Taken {
  file: string;
  setting?: Setting;
  /** Where the file is kept as the command left it. */
  saved?: string;
  /** Why it is still in place. */
  problem?: string;
  /** Another writer was faster, so the next check decides. */
  wasRaced?: boolean;
}

/** What a file must become. Nothing, where it may stay. */
type Mend = { to: Copy | undefined; settings?: Setting[] } | undefined;

const watchedNames = /^(config(\.worktree)?|commondir|hooks|modules|worktrees|index|HEAD)$/;

/** Takes back what a command puts in git's folders that would make git run a program, or look elsewhere. */
export class GitGuard {
  /** By file: the last version that was found harmless. */
  readonly #passed = new Map<string, Copy>();
  readonly #watches = new Map<string, FSWatcher>();
  #onTouched: (() => void) | undefined;
  #met = new Set<string>();

  constructor(
    readonly baseline: GitBaseline,
    private readonly project: ProjectStore,
  ) {}

  /** `others` are at work already. What their commands have just planted must not pass for the person's. */
  static async begin(
    project: ProjectStore,
    { workDir, nested, readOnly }: { workDir: string; nested: string[]; readOnly?: string[] },
    others: GitBaseline[],
    onTouched: () => void,
  ): Promise<GitGuard> {
    const place = findRepository(workDir, true);
    const top = place?.top ?? workDir;
    const roots = [workDir, ...new Set(place ? [place.gitDir, place.commonDir] : [])].map((it) =>
      targetOf(it),
    );
    const found = await findGitFolders(project.host.git, [top, workDir, ...nested], { roots, readOnly });
    const baseline: GitBaseline = { top, roots, readOnly, pointers: {}, tops: [...found.tops], folders: {} };
    for (const it of found.tops) {
      const other = others.find((them) => them.tops.includes(it) && canWrite(them, join(it, '.git')));
      baseline.pointers[it] = other ? other.pointers[it] : copyOf(join(it, '.git'));
    }
    for (const it of found.gitDirs) {
      const known = others.find(({ folders }) => folders[it])?.folders[it];
      baseline.folders[it] = known ?? { inode: peek(it)?.ino, files: controlFiles(it) };
    }
    const guard = new GitGuard(baseline, project);
    guard.#onTouched = onTouched;
    guard.#met = found.tops;
    guard.#watch(found);
    return guard;
  }

  hasMet(tops: string[]): boolean {
    return tops.every((top) => this.#met.has(top));
  }

  /** While the command runs, a file may be half written, and a rebase needs its list. */
  async check(nested: string[], isOver: boolean): Promise<Taken[]> {
    const { baseline } = this;
    const find = (): Promise<GitFolders> =>
      findGitFolders(this.project.host.git, [...baseline.tops, ...nested], baseline);
    const taken: Taken[] = [];
    let found = await find();
    // First these, or a folder that one of them names would be taken for git's, and mended.
    for (const top of found.tops) {
      const [file, old] = [join(top, '.git'), baseline.pointers[top]];
      if (!canWrite(baseline, file)) continue;
      const judge = (now: Copy): Mend => this.#judgePointer(top, old, now, isOver);
      taken.push(...(await this.#mend(file, old, copyOf(file, old), judge)));
    }
    if (taken.length > 0) found = await find();
    this.#met = found.tops;
    // What changed before its watch began is seen below, and what was made meanwhile by the next check.
    if (this.#watch(found)) this.#onTouched?.();
    for (const gitDir of found.gitDirs) {
      const before = this.#filesBefore(gitDir);
      for (const [name, now] of Object.entries(controlFiles(gitDir, before))) {
        const judge = (copy: Copy): Promise<Mend> => this.#judge(gitDir, name, before[name], copy, isOver);
        taken.push(...(await this.#mend(join(gitDir, name), before[name], now, judge)));
      }
    }
    return taken;
  }

  stopWatching(): void {
    this.#onTouched = undefined;
    for (const watcher of this.#watches.values()) watcher.close();
    this.#watches.clear();
  }

  /** A repository that was only moved keeps what it had. */
  #filesBefore(gitDir: string): Copies {
    const { folders } = this.baseline;
    if (!folders[gitDir]) {
      const inode = peek(gitDir)?.ino;
      folders[gitDir] = { files: Object.values(folders).find((it) => it?.inode === inode)?.files ?? {} };
    }
    return folders[gitDir].files;
  }

  async #mend(
    file: string,
    old: Copy | undefined,
    now: Copy | undefined,
    judge: (now: Copy) => Mend | Promise<Mend>,
  ): Promise<Taken[]> {
    if (!now || isSameCopy(now, old) || isSameCopy(now, this.#passed.get(file))) return [];
    const mend = await judge(now);
    this.project.host.signal.throwIfAborted();
    if (!mend) return [];
    const each = (about: Omit<Taken, 'file'>): Taken[] =>
      mend.settings?.map((setting) => ({ file, setting, ...about })) ?? [{ file, ...about }];
    try {
      if (old?.state.kind === 'unkept' && mend.to === old)
        throw new Error('its earlier content was not kept');
      if (swap(file, now, mend.to)) return each({ saved: this.#save(file, now) });
      // It counts all the same, so that a command that is always faster is ended.
      this.#onTouched?.();
      return each({ problem: 'it kept changing', wasRaced: true });
    } catch (error) {
      return each({ problem: messageOf(error) });
    }
  }

  #judgePointer(top: string, old: Copy | undefined, now: Copy, isOver: boolean): Mend {
    const text = String(bytesOf(now));
    if (now.state.kind === 'file' && text === '' && !isOver) return undefined;
    const named = now.state.kind === 'link' ? text : /^gitdir: (\S(?:.*\S)?)\n?$/.exec(text)?.[1];
    const target = named && targetOf(`${top}/${named}`.replace(`${top}//`, '/'));
    if (!target || !this.baseline.roots.some((root) => isInside(target, root))) return { to: old };
    // Git points one anew when a submodule or a worktree moves, at the git folder that it had.
    const isAsBefore =
      target ===
      targetOf(
        resolve(
          top,
          String(bytesOf(old))
            .replace(/^gitdir: /, '')
            .trim(),
        ),
      );
    return !old ||
      isAsBefore ||
      (!this.baseline.folders[target]?.inode && /\/(modules|worktrees)\//.test(target))
      ? undefined
      : { to: old };
  }

  async #judge(
    gitDir: string,
    name: string,
    old: Copy | undefined,
    now: Copy,
    isOver: boolean,
  ): Promise<Mend> {
    if (now.state.kind !== 'file' || name.startsWith('hooks')) return { to: old };
    const text = String(bytesOf(now));
    const withBytes = (bytes: Buffer): Copy => ({ state: now.state, base64: bytes.toString('base64') });
    if (name === 'commondir') {
      const isWorktree = basename(dirname(gitDir)) === 'worktrees' && text.trim() === '../..';
      return isWorktree || (text === '' && !isOver) ? undefined : { to: old };
    }
    if (name === rebaseTodo) {
      const had = String(bytesOf(old)).split('\n');
      const mended = text.replace(/^[ \t\r]*(exec|x)[ \t][^\n]*/gm, (line) =>
        had.includes(line) ? line : `# ${line}`,
      );
      return isOver && mended !== text ? { to: withBytes(Buffer.from(mended)) } : undefined;
    }
    const { git } = this.project.host;
    const versions = { before: bytesOf(old), now: bytesOf(now) };
    const { top } = this.baseline;
    try {
      const { bytes, taken } = await withoutHarm(
        git,
        this.project.host.guardFolder,
        versions,
        ({ key, value }) => isHarmless(key, value, { gitDir, top }),
      );
      if (taken.length > 0) return { to: withBytes(bytes), settings: taken };
      this.#passed.set(join(gitDir, name), now);
      return undefined;
    } catch {
      return { to: this.#passed.get(join(gitDir, name)) ?? old };
    }
  }

  /** The person may have been its author. */
  #save(file: string, { state, ...copy }: Copy): string | undefined {
    if (state.kind !== 'file') return undefined;
    const saved = join(this.project.takenBackFolder, `${randomUUID().slice(0, 8)}-${basename(file)}`);
    try {
      mkdirSync(dirname(saved), { recursive: true });
      writeFileSync(saved, bytesOf({ state, ...copy }), { mode: (state.mode ?? 0o600) & 0o700 });
      return saved;
    } catch {
      return undefined;
    }
  }

  /** Says whether any watch is new. */
  #watch({ tops, gitDirs, parents }: GitFolders): boolean {
    if (!this.#onTouched) return false;
    const { size } = this.#watches;
    const add = (folder: string, names: RegExp): void => {
      const stats = peek(folder);
      const key = `${folder} ${names} ${stats?.ino} ${stats?.birthtimeMs}`;
      if (!stats?.isDirectory() || this.#watches.has(key)) return;
      try {
        const watcher = watch(folder, { persistent: false }, (_, name) => {
          if (name === null || names.test(name)) this.#onTouched?.();
        });
        this.#watches.set(
          key,
          watcher.on('error', () => watcher.close()),
        );
      } catch {
        // With no watches left, the check at the command's end has to do.
      }
    };
    for (const top of tops) add(top, /^(\.git|HEAD)$/);
    for (const parent of parents) add(parent, /./);
    for (const gitDir of gitDirs) {
      add(gitDir, watchedNames);
      add(join(gitDir, 'hooks'), /(?<!\.sample|\.tmp)$/);
    }
    return this.#watches.size > size;
  }
}
