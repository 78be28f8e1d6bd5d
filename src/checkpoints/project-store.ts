import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { limits } from '../contract/limits.ts';
import { blobsInUse, dropKnownFiles, expireChanges, timesOfChanges } from '../store/changes.ts';
import type { Author, FileChangeRow } from '../store/checkpoint-rows.ts';
import type { Store } from '../store/store.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { Blobs, filesIn } from './blobs.ts';
import { look } from './disk.ts';
import type { Git } from './git.ts';
import { dropGoneObjects, GitHistory } from './git-history.ts';
import type { Recording } from './recording.ts';

/** What a Project's checkpoints need of the Host's. */
export interface CheckpointHost {
  readonly store: Store;
  readonly git: Git;
  /** Troupe's home, which no checkpoint covers. */
  readonly homeDir: string;
  readonly folder: string;
  /** Where the guards of commands keep what the next Host would need. */
  readonly guardFolder: string;
  /** Aborts when the Host closes. */
  readonly signal: AbortSignal;
  /** The recordings whose calls are still under way. */
  readonly open: ReadonlySet<Recording>;
  record(
    author: Author,
    change: Pick<FileChangeRow, 'path' | 'before' | 'after' | 'doubt' | 'since' | 'isByProduct' | 'undone'>,
  ): FileChangeRow;
  now(): number;
  report(error: unknown): void;
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** The private repository of one Project, which its Sessions and their worktrees share. */
export class ProjectStore {
  readonly blobs: Blobs;
  /** How the keys of its folders' trees start. */
  readonly treePrefix: string;
  readonly #histories = new Map<string, GitHistory>();
  readonly #users = new TaskQueue(Infinity);
  readonly #sweeps = new TaskQueue();

  constructor(
    readonly projectId: string,
    readonly host: CheckpointHost,
  ) {
    this.treePrefix = shortHash(projectId);
    this.blobs = new Blobs(join(host.folder, projectId), host.git, (error) => {
      if (error) host.report(error);
      else this.#keepWithinSize().catch((cause) => host.report(cause));
    });
  }

  /** Copies of what was taken back from git's folders. */
  get takenBackFolder(): string {
    return join(this.blobs.folder, 'taken-back');
  }

  history(name: string): GitHistory {
    const history = this.#histories.get(name) ?? new GitHistory(join(this.blobs.folder, 'history', name));
    this.#histories.set(name, history);
    return history;
  }

  /** No blob is deleted while `task` runs. Before it ends, it must stage a row for each that it puts. */
  use<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.#users.add(task);
  }

  /** No blob is deleted or moved while `task` runs, and new ones can still be put. */
  withoutUpkeep(task: () => Promise<void>): Promise<void> {
    return this.#sweeps.add(() => this.blobs.withoutUpkeep(task));
  }

  /** Lets the changes that are too old go, and with `always` also deletes what only deleted rows named. */
  async tidy({ always }: { always: boolean }): Promise<void> {
    const oldest = this.host.now() - limits.checkpointAgeMs;
    for (const file of await filesIn(this.takenBackFolder))
      if (Number(look(file)?.mtimeMs) < oldest) await rm(file, { force: true });
    const [first] = await this.#times();
    if (first && first.at < oldest) await this.#sweep(oldest);
    else if (always) await this.#sweep();
    await this.#keepWithinSize();
  }

  /** Forgets the last checkpoints of its folders. No tree of it may be in use. */
  async dropTrees(prefix = this.treePrefix): Promise<void> {
    while (await dropKnownFiles(this.host.store, prefix));
  }

  async delete(): Promise<void> {
    await this.dropTrees();
    await this.blobs.idle();
    await rm(this.blobs.folder, { recursive: true, force: true });
  }

  async hasChanges(): Promise<boolean> {
    return (await this.#times()).length > 0;
  }

  async idle(): Promise<void> {
    await Promise.all([this.#users.onIdle(), this.#sweeps.onIdle(), this.blobs.idle()]);
  }

  async #keepWithinSize(): Promise<void> {
    const size = async (): Promise<number> =>
      (await this.blobs.size()) + (await dropGoneObjects(this.blobs.folder, 0));
    if ((await size()) <= limits.checkpointStoreBytes) return;
    await this.#sweep();
    while ((await size()) > limits.checkpointStoreBytes) {
      const times = await this.#times();
      const upTo = times[Math.floor(times.length / 4)]?.at;
      if (upTo === undefined) return;
      await this.#sweep(upTo);
    }
  }

  async #times(): ReturnType<typeof timesOfChanges> {
    return timesOfChanges(await this.host.store.read.slow(), this.projectId);
  }

  #sweep(expireUpTo?: number): Promise<void> {
    const { store } = this.host;
    return this.#sweeps.add(async () => {
      this.#users.pause();
      try {
        await this.#users.onPendingZero();
        if (expireUpTo !== undefined) await expireChanges(store.batch, this.projectId, expireUpTo).done;
        await store.settled();
        await this.blobs.keepOnly(await blobsInUse(await store.read.slow(), this.projectId, this.treePrefix));
        const needed = (await this.#times()).flatMap(({ since }) => since ?? []);
        await dropGoneObjects(
          this.blobs.folder,
          needed.reduce((a, b) => Math.min(a, b), Date.now()),
        );
      } finally {
        this.#users.start();
      }
    });
  }
}
