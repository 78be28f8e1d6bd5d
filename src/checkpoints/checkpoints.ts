import { dirname, join } from 'node:path';
import type { Env } from '../contract/common.ts';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { clearDoubts, lastChangeSeq, recordings } from '../store/changes.ts';
import type { Author, FileChangeRow, FileState } from '../store/checkpoint-rows.ts';
import { hasSessions } from '../store/queries.ts';
import type { Store } from '../store/store.ts';
import { explained } from '../system/own-fault.ts';
import { isInside } from '../tools/real-path.ts';
import type { FileWrite } from '../tools/tool.ts';
import { look, permissionsOf } from './disk.ts';
import { Git } from './git.ts';
import type { Guards } from './guard/guards.ts';
import { idOf } from './known-files.ts';
import { changePath } from './paths.ts';
import { type CheckpointHost, ProjectStore } from './project-store.ts';
import { Recording } from './recording.ts';
import { namesOrNone } from './repository.ts';
import type { Tree } from './tree.ts';
import { type Folder, keyOf, Trees } from './trees.ts';

/** Why no checkpoint can be made, or else the paths that the new one leaves out. */
export type Readiness = { problem: string } | { unkept: string[] };

interface Needs extends Pick<CheckpointHost, 'store' | 'homeDir' | 'folder'> {
  clock: {
    now(): number;
    setTimeout(callback: () => void, ms: number): unknown;
    clearTimeout(timer: unknown): void;
  };
  hostEnv: Env;
  onError(error: unknown): void;
}

/** Keeps what every tool call replaces, and records what it changed. */
export class Checkpoints implements CheckpointHost {
  readonly store: Store;
  readonly git: Git;
  readonly homeDir: string;
  readonly folder: string;
  readonly guardFolder: string;
  readonly hostEnv: Env;
  /** Loaded by the first sandboxed command. */
  guards: Guards | undefined;
  readonly open = new Set<Recording>();
  /** By Session and number: the changes that its receipts will be made of, which are kept as their rows are. */
  readonly followed = new Map<string, Map<number, FileChangeRow>>();
  readonly #closing = new AbortController();
  readonly #projects = new Map<string, ProjectStore>();
  readonly #trees: Trees = new Trees(this);
  /** The Projects that may have gained blobs that nothing names. */
  readonly #used = new Set<string>();
  readonly #onError: Needs['onError'];
  readonly #clock: Needs['clock'];
  readonly #timers = new Set<unknown>();
  #lastSeq = 0;

  constructor({ store, homeDir, folder, clock, hostEnv, onError }: Needs) {
    [this.store, this.homeDir, this.folder, this.#clock] = [store, homeDir, folder, clock];
    [this.hostEnv, this.guardFolder] = [hostEnv, join(dirname(folder), 'guards')];
    this.git = new Git(hostEnv);
    this.#onError = onError;
  }

  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** Every later change has a greater number. */
  get lastSeq(): number {
    return this.#lastSeq;
  }

  now(): number {
    return this.#clock.now();
  }

  /** Call it once the last Host's commands have ended. What they changed is then looked for, in the background. */
  async start(): Promise<void> {
    this.#lastSeq = await lastChangeSeq(this.store.read);
    const old = await this.store.read.select("SELECT 1 FROM sqlite_schema WHERE name = 'file_versions'");
    if (old.length > 0) await (await import('./old-copies.ts')).moveOldCopies(this);
    const trees = new Set<Tree>();
    for (const row of await recordings(this.store.read)) {
      const tree = await this.#trees.load(row);
      tree.recordings.add(Object.assign(new Recording({ ...row, tree: tree.key }), { doubt: 'unwatched' }));
      trees.add(tree);
    }
    for (const tree of trees) tree.look().catch((error) => this.report(error));
    if (namesOrNone(this.guardFolder).length > 0) await (await this.loadGuards()).recover();
    // A Host may well not live for a day.
    this.#tidyAfter(limits.idleUnloadMs);
  }

  async loadGuards(): Promise<Guards> {
    const { Guards } = await import('./guard/guards.ts');
    this.guards ??= new Guards(this);
    return this.guards;
  }

  repositoriesIn(folder: Folder): string[] {
    const { dotGits = [] } = this.#trees.get(keyOf(folder)) ?? {};
    return [...dotGits].map((path) => join(folder.workDir, path, '..'));
  }

  repositoryAt(folder: Folder, path: string): string | undefined {
    return idOf(this.#trees.get(keyOf(folder))?.known.get(path)?.state ?? null);
  }

  /** The first checkpoint reads every file, so it is made before a command has to wait for it. */
  prepareSoon(folder: Folder): void {
    this.#after(limits.firstCheckpointMs, async () => this.#trees.get(keyOf(folder)) || this.prepare(folder));
  }

  /** Makes a checkpoint. It throws only if the database fails, when no call may start in any mode. */
  async prepare(folder: Folder): Promise<Readiness> {
    if (!this.git.program) return { problem: "git is not on the Host's PATH" };
    try {
      const tree = await this.#trees.load(folder);
      await tree.look();
      return { unkept: [...tree.known.unkept] };
    } catch (error) {
      if (error instanceof TroupeError && error.code === 'store_failed') throw error;
      return { problem: explained(error).replace(/\.$/, '') };
    }
  }

  /** Call it after `prepare`, and start the call once this tick's commit is stored. */
  begin(folder: Folder, author: Author): Recording {
    const { projectId, workDir } = folder;
    const recording = Recording.begin({ tree: keyOf(folder), projectId, workDir }, author);
    this.store.batch.putFor(author.sessionId, 'recordings', recording.row);
    this.open.add(recording);
    for (const tree of this.#trees.over(workDir)) tree.recordings.add(recording);
    return recording;
  }

  /** Looks for what its call has changed. Says why not, if it can't. */
  async end(recording: Recording): Promise<string | undefined> {
    if (!this.open.delete(recording)) return undefined;
    const { row } = recording;
    const others = this.#trees.over(row.workDir).filter(({ key }) => key !== row.tree);
    for (const tree of others) tree.look().catch(() => {});
    return this.#trees
      .get(row.tree)
      ?.look()
      .then(() => undefined, messageOf);
  }

  /** A job that came to its own end while its Run went on was no different from a command. */
  async endJob(recording: Recording, wasLikeCommand: boolean): Promise<void> {
    if (wasLikeCommand && this.open.has(recording)) {
      recording.doubt = undefined;
      const rows = recording.changes.filter(({ doubt }) => doubt === 'job');
      for (const row of rows) row.doubt = undefined;
      const seqs = rows.map(({ seq }) => seq);
      if (seqs.length > 0) clearDoubts(this.store.batch, recording.row.author.sessionId, seqs);
    }
    await this.end(recording);
  }

  /** Brings what a Session's jobs have changed up to date, and waits for what is being looked at. Says why not, if it can't. */
  async settle(folder: Folder): Promise<string | undefined> {
    const tree = this.#trees.get(keyOf(folder));
    const problem = tree?.isBusy ? await tree.look().then(() => undefined, messageOf) : undefined;
    await this.store.settled();
    return problem;
  }

  /** Records one file's change, and has `write` make it once the old state is on disk. */
  recordWrite(
    folder: Folder,
    author: Author,
    writes: FileWrite[],
    write: () => Promise<void>,
  ): Promise<FileChangeRow[]> {
    const project = this.projectOf(folder.projectId);
    return project.use(async () => {
      const changes: [string, FileState | null, FileState | null][] = [];
      for (const { target, before, after, mode: given } of writes) {
        const [old, now] = await Promise.all([before, after].map((it) => it && project.blobs.put(it)));
        const stats = look(target);
        const mode = stats && permissionsOf(stats);
        const isKnown = (folder: string): boolean => changes.some(([path]) => path === folder);
        const at = changes.length;
        for (let parent = dirname(target); !look(parent) && !isKnown(parent); parent = dirname(parent))
          changes.splice(at, 0, [parent, null, { kind: 'folder' }]);
        changes.push([
          target,
          old ? { kind: 'file', ...old, mode } : null,
          now ? { kind: 'file', ...now, mode: given ?? mode } : null,
        ]);
      }
      const rows = changes.map(([path, from, to]) =>
        this.record(author, { path: changePath(folder.workDir, path), before: from, after: to }),
      );
      await this.store.batch.done;

      const tell = changes.map((change) => this.expect(...change));
      try {
        await write();
      } catch (error) {
        const sql = 'DELETE FROM file_changes WHERE session_id = ? AND seq = ?';
        for (const { seq } of rows) {
          this.store.batch.execute(sql, author.sessionId, seq);
          this.followed.get(author.sessionId)?.delete(seq);
        }
        for (const each of tell) each(false);
        throw error;
      }
      for (const each of tell) each(true);
      return rows;
    });
  }

  /** Keeps a write of the Host's own from being taken for the work of a command that runs beside it. */
  expect(target: string, before: FileState | null, after: FileState | null): (hasLanded: boolean) => void {
    const trees = this.#trees.all.filter(({ workDir }) => isInside(target, workDir));
    const tell = trees.map((tree) => tree.expect(changePath(tree.workDir, target), before, after));
    return (hasLanded) => {
      for (const each of tell) each(hasLanded);
    };
  }

  record({ sessionId, ...author }: Author, change: Parameters<CheckpointHost['record']>[1]): FileChangeRow {
    this.signal.throwIfAborted();
    const row = { seq: ++this.#lastSeq, at: this.now(), ...author, ...change };
    const { done } = this.store.batch.putFor(sessionId, 'file_changes', row);
    const followed = this.followed.get(sessionId)?.set(row.seq, row);
    // A commit may hold no other row of that Session, which then stays loaded when it fails.
    if (followed) done.catch(() => followed.delete(row.seq));
    return row;
  }

  projectOf(projectId: string): ProjectStore {
    const project = this.#projects.get(projectId) ?? new ProjectStore(projectId, this);
    this.#projects.set(projectId, project);
    this.#used.add(projectId);
    return project;
  }

  /** Before a Session is deleted: nothing more is recorded under it. */
  async release(sessionId: string): Promise<void> {
    this.guards?.release(sessionId);
    const isOwn = ({ row }: Recording): boolean => row.author.sessionId === sessionId;
    for (const recording of this.open) if (isOwn(recording)) this.open.delete(recording);
    for (const tree of this.#trees.all) {
      const own = [...tree.recordings].filter(isOwn);
      // First, or another Session's call would get its last changes.
      if (own.length > 0) await tree.look().catch(() => {});
      for (const recording of own) tree.recordings.delete(recording);
    }
  }

  /** After a Session is deleted: its blobs go, and with the Project's last Session all the rest. */
  async collect(folder: Folder, hadChanges: boolean): Promise<void> {
    const { projectId, workDir } = folder;
    const project = this.projectOf(projectId);
    if (!look(project.blobs.folder)) return;
    if (!(await hasSessions(this.store.read, projectId))) return this.#delete(project);
    const key = keyOf(folder);
    if (!look(workDir) && this.#trees.unload((tree) => tree.key === key)) await project.dropTrees(key);
    if (hadChanges) await project.tidy({ always: true });
  }

  /** Lets go of the folders that no loaded Session works in. */
  keepOnly(folders: Folder[]): void {
    const keys = new Set(folders.map((folder) => keyOf(folder)));
    this.#trees.unload(({ key }) => !keys.has(key));
  }

  /** No Project's blobs are deleted or moved while `task` runs. In one order, so that two callers can't block each other. */
  withoutUpkeep(task: () => Promise<void>, projectIds = namesOrNone(this.folder).sort()): Promise<void> {
    const [first, ...rest] = projectIds;
    return first ? this.projectOf(first).withoutUpkeep(() => this.withoutUpkeep(task, rest)) : task();
  }

  /** Deletes what is too old, or too much. */
  async tidy(): Promise<void> {
    for (const projectId of namesOrNone(this.folder)) {
      const wasUsed = this.#used.has(projectId);
      const project = this.projectOf(projectId);
      const [last] = await this.store.read.select<{ at: number | null }>(
        'SELECT max(updated_at) AS at FROM sessions WHERE project_id = ?',
        projectId,
      );
      await project.tidy({ always: wasUsed });
      if (!wasUsed && (last?.at ?? 0) < this.now() - limits.checkpointAgeMs && !(await project.hasChanges()))
        await this.#delete(project);
      this.#used.delete(projectId);
    }
  }

  report(error: unknown): void {
    if (!this.signal.aborted) this.#onError(error);
  }

  /** Unless it is a crash, the calls that are still open get their changes first. */
  async close({ isCrash }: { isCrash: boolean }): Promise<void> {
    const recorded = new Set(isCrash ? [] : this.#trees.all.filter((tree) => tree.recordings.size > 0));
    for (const timer of this.#timers) this.#clock.clearTimeout(timer);
    this.open.clear();
    if (recorded.size > 0) await Promise.allSettled([...recorded].map((tree) => tree.look()));
    this.#closing.abort(new Error('the Host has stopped'));
    await this.git.close();
    await this.guards?.idle();
    await Promise.all([...this.#projects.values()].map((project) => project.idle()));
    for (const tree of this.#trees.all) tree.close();
  }

  #tidyAfter(ms: number): void {
    this.#after(ms, () => this.tidy().finally(() => this.#tidyAfter(limits.checkpointTidyMs)));
  }

  #after(ms: number, task: () => Promise<unknown>): void {
    if (this.signal.aborted) return;
    const timer = this.#clock.setTimeout(() => {
      this.#timers.delete(timer);
      task().catch((error) => this.report(error));
    }, ms);
    this.#timers.add(timer);
  }

  async #delete(project: ProjectStore): Promise<void> {
    if (!this.#trees.unload(({ key }) => key.startsWith(project.treePrefix))) return;
    await project.delete();
  }
}
