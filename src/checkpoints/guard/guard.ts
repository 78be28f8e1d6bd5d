import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '../../contract/limits.ts';
import type { Doubt, FileChangeRow } from '../../store/checkpoint-rows.ts';
import { explained } from '../../system/own-fault.ts';
import { isListed, placesRunByOthers } from '../../tools/policy/run-by-others.ts';
import { isInside } from '../../tools/real-path.ts';
import { findRepository } from '../repository.ts';
import type { Folder } from '../trees.ts';
import type { GitBaseline, GitGuard, Taken } from './git-guard.ts';
import type { GuardHost } from './host.ts';
import type { Subject } from './review.ts';
import { changedSince, type Snapshot, takeSnapshot } from './snapshot.ts';
import { gitNote, type Note } from './words.ts';

/** All that the next Host needs. It may hold secrets, so it is a file of its own and no row. */
export interface GuardState extends Subject {
  isJob: boolean;
  /** The files that shell hooks run, which count as those that other programs do. */
  scripts?: string[];
  /** Until the command is gone, and git's folders were checked. */
  git?: GitBaseline;
  taken: Taken[];
  /** Those that the Session has yet to show. */
  notes: Note[];
  /** Set once nothing is left to do but show them. */
  isDone?: boolean;
}

export function snapshotOf({ hostEnv }: GuardHost, { workDir }: Folder, scripts: string[] = []): Snapshot {
  const places = placesRunByOthers(workDir, findRepository(workDir, true), hostEnv);
  return takeSnapshot(workDir, [...places, ...scripts]);
}

/** One sandboxed command, from before it starts until all that it left for other programs to run is dealt with. */
export class Guard {
  git: GitGuard | undefined;
  /** What its checkpoints have found. */
  changes: FileChangeRow[] = [];
  /** Ends the command. */
  end = (): void => {};
  onTaken = (): void => {};
  hasEnded = false;
  readonly #counts = new Map<string, number>();
  #wasEnded = false;
  #reviewed = 0;
  #isDropped = false;

  constructor(
    private readonly host: GuardHost,
    readonly state: GuardState,
  ) {}

  get #file(): string {
    return join(this.host.guardFolder, `${this.state.author.entryId}.json`);
  }

  /** On a full disk the guard still works, for as long as its Host lives. */
  save({ isFirst = false } = {}): void {
    if (this.#isDropped || this.host.signal.aborted) return;
    try {
      mkdirSync(this.host.guardFolder, { recursive: true, mode: 0o700 });
      // The first needs no draft, since its command has yet to start.
      const file = isFirst ? this.#file : `${this.#file}.tmp`;
      writeFileSync(file, JSON.stringify(this.state), { mode: 0o600 });
      if (!isFirst) renameSync(file, this.#file);
    } catch (error) {
      this.host.report(error);
    }
  }

  drop(): void {
    this.#isDropped = true;
    if (!this.host.signal.aborted) rmSync(this.#file, { force: true });
  }

  noteTaken(all: Taken[]): void {
    const keyOf = ({ file, setting }: Taken): string => `${file}\0${setting?.key}`;
    let isNews = false;
    for (const key of new Set(all.map(keyOf))) {
      const count = (this.#counts.get(key) ?? 0) + 1;
      this.#counts.set(key, count);
      if ((count >= limits.takeBacks || this.#counts.size > limits.guardedFiles) && !this.hasEnded) {
        this.#wasEnded = true;
        this.end();
      }
      isNews ||= count <= limits.takeBacks;
    }
    const keys = new Set(all.map(keyOf));
    this.state.taken = [...this.state.taken.filter((it) => !keys.has(keyOf(it))), ...all];
    this.save();
    if (isNews) this.onTaken();
  }

  /** What was taken back from git's folders since the last call. */
  takeGitNote(): Note | undefined {
    const taken = this.state.taken.splice(0);
    return taken.length > 0 ? gitNote(taken, this.state.folder.workDir, this.#wasEnded) : undefined;
  }

  /** Its changes that need a person's answer. The usual command has none, and pays a few stats. */
  async review(doubt?: Doubt): Promise<FileChangeRow[]> {
    const { host, state } = this;
    const { places } = state.snapshot;
    const recorded = this.changes
      .slice(this.#reviewed)
      .filter(
        ({ path, after, since }) =>
          after &&
          after.kind !== 'folder' &&
          since === undefined &&
          (isListed(path, after.kind === 'link') || places.some((place) => isInside(path, place))),
      );
    const paths = new Set(
      state.due ?? [
        ...recorded.map(({ path }) => path),
        ...changedSince(state.folder.workDir, state.snapshot),
      ],
    );
    if (paths.size === 0) return [];
    const [count, next] = [
      this.changes.length,
      state.isJob && !state.due && snapshotOf(host, state.folder, state.scripts),
    ];
    const rows = await (await import('./review.ts')).changesToAsk(host, state, [...paths], doubt);
    if (next && rows.length === 0) {
      [this.#reviewed, state.snapshot] = [count, next];
      this.save();
    }
    return rows;
  }

  /** For where a check itself has failed, which must not pass for one that found nothing. */
  failure(error: unknown): Note {
    const text = `What this command left for git and other programs to run could not be checked: ${explained(error)}`;
    return { text, toModel: text };
  }
}
