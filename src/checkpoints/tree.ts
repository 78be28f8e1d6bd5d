import { dirname, join, relative } from 'node:path';
import { knownFiles } from '../store/changes.ts';
import type { Doubt, FileState } from '../store/checkpoint-rows.ts';
import { knownFileKey } from '../store/tables.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { isInside } from '../tools/real-path.ts';
import { bystanders, mentions } from './bystanders.ts';
import { look, peek } from './disk.ts';
import { IgnoreRules } from './ignore-rules.ts';
import { isSameState, KnownFiles } from './known-files.ts';
import { nameOf, rootPath } from './paths.ts';
import { type ProjectStore, shortHash } from './project-store.ts';
import { claimants, type Recording } from './recording.ts';
import { findRepository, readRepository, stampOfRepository } from './repository.ts';
import { Scan, type Update } from './scan.ts';
import { Watcher } from './watcher.ts';

/** A write of the Host's own, whose author is known without a look. */
interface OwnWrite {
  before: FileState | null;
  after: FileState | null;
  hasLanded: boolean;
}

interface ScanResult {
  updates: Map<string, Update>;
  /** When the look before began. */
  since: number;
  startedAt: number;
  /** The Host's writes that had landed when this one began. */
  writes: Map<string, OwnWrite[]>;
}

type Change = [before: FileState | null, after: FileState | null];

const rowsPerCommit = 1000;
/** File times lag the clock by up to a tick. */
const tickMs = 50;

/** The checkpoints of one folder: what its files were at the last look, and who has changed them since. */
export class Tree {
  /** Those that were open at any time since the last look, in this folder or in one that overlaps it. */
  readonly recordings = new Set<Recording>();
  known = new KnownFiles();
  /** Each `.git` that a look has met, whether or not git can read it. */
  readonly dotGits = new Set<string>();
  readonly #turns = new TaskQueue();
  readonly #ownWrites = new Map<string, OwnWrite[]>();
  /** There from the first whole look, until one fails. */
  #sight: { watcher: Watcher; rules: IgnoreRules; rootInode: number | undefined; at: number } | undefined;
  #isLoaded = false;

  constructor(
    readonly key: string,
    readonly workDir: string,
    private readonly project: ProjectStore,
  ) {}

  get isBusy(): boolean {
    return this.recordings.size > 0 || this.#turns.pending > 0;
  }

  /** Makes a checkpoint, and records what has changed since the last. It is on disk when this resolves. */
  look(): Promise<void> {
    return this.#turns.add(() =>
      this.project.use(async () => {
        // Only these are over once this look is: another may end while it runs.
        const ending = [...this.recordings].filter((it) => !this.project.host.open.has(it));
        try {
          await this.#store(await this.#scan(), ending);
        } catch (error) {
          this.close();
          for (const recording of ending) recording.doubt = 'unwatched';
          throw error;
        }
        for (const recording of ending) this.recordings.delete(recording);
      }),
    );
  }

  /** Tells it of a write before it is made. Call the result once it has been, or has failed. */
  expect(path: string, before: FileState | null, after: FileState | null): (hasLanded: boolean) => void {
    const write = { before, after, hasLanded: false };
    this.#ownWrites.set(path, [...(this.#ownWrites.get(path) ?? []), write]);
    return (hasLanded) => {
      write.hasLanded = hasLanded;
      if (!hasLanded) this.#forget(path, [write]);
    };
  }

  /** Lets go of the watches and the list. The next look starts from what is stored. */
  close(): void {
    this.#sight?.watcher.close();
    this.#sight = undefined;
    this.#isLoaded = false;
  }

  async #scan(): Promise<ScanResult> {
    const { workDir, project } = this;
    const { git, signal, homeDir } = project.host;
    const startedAt = Date.now();
    const rootInode = look(workDir)?.ino;
    if (rootInode === undefined && this.recordings.size === 0) throw new Error(`${workDir} is gone`);
    if (!this.#isLoaded) await this.#load();
    const writes = new Map(
      [...this.#ownWrites].map(([path, all]) => [path, all.filter((it) => it.hasLanded)]),
    );

    const since = this.#sight?.at ?? 0;
    if (this.#sight?.rootInode !== rootInode) this.#sight?.watcher.close();
    const kept = this.#sight?.rootInode === rootInode ? this.#sight : undefined;
    const touched = await kept?.watcher.take();
    const isWhole = !touched || [...touched].some((path) => nameOf(path) === '.gitignore');
    const rules = kept && !isWhole ? kept.rules : new IgnoreRules(workDir, git);
    const watcher = kept?.watcher ?? new Watcher(workDir);
    this.#sight = { watcher, rules, rootInode, at: startedAt };

    const hiddenPath = isInside(homeDir, workDir) ? relative(workDir, homeDir) || 'profiles' : undefined;
    const scan = new Scan({
      workDir,
      hiddenPath,
      known: this.known,
      rules,
      watcher,
      blobs: project.blobs,
      signal,
    });
    await scan.run(isWhole ? new Set([rootPath]) : touched);
    for (const [path, update] of this.recordings.size > 0 ? scan.updates : []) {
      const state = (update.known ?? this.known.get(path))?.state;
      if (state?.kind === 'unkept' && state.why === 'ignored') update.isIgnored = true;
      else if (path !== rootPath && rules.ignores(path, false))
        update.isIgnored = !(await rules.holdsTrackedFiles(path));
    }
    for (const path of scan.repositories) this.dotGits.add(path);
    for (const path of this.dotGits) if (!peek(join(workDir, path))) this.dotGits.delete(path);
    for (const path of new Set(['.git', ...scan.repositories, ...this.known.repositories])) {
      const update = await this.#lookAtRepository(path);
      if (!update) continue;
      scan.updates.set(path, update);
      rules.forgetTracked();
    }
    return { updates: scan.updates, since, startedAt, writes };
  }

  async #load(): Promise<void> {
    const { store } = this.project.host;
    await store.settled();
    this.known = new KnownFiles();
    for await (const page of knownFiles(await store.read.slow(), this.key)) {
      for (const { path, state, stamp, inode } of page) this.known.set(path, { state, stamp, inode });
    }
    this.#isLoaded = true;
  }

  async #lookAtRepository(path: string): Promise<Update | undefined> {
    const { git, signal } = this.project.host;
    const old = this.known.get(path);
    const folder = join(this.workDir, dirname(path));
    const place = findRepository(folder, path === '.git');
    const stamp = place && stampOfRepository(place);
    if (stamp && stamp === old?.stamp) return undefined;
    const state = place && (await readRepository(git, folder, place));
    signal.throwIfAborted();
    if (!state) return old && { known: null };
    const history = shortHash(place.commonDir);
    await this.project.history(history).keep(place.commonDir, signal);
    const blob = await this.project.blobs.put(Buffer.from(JSON.stringify({ ...state, history })));
    return { known: { state: { kind: 'repository', ...blob }, stamp } };
  }

  /** A path's new state and the change to it are in the same commit, so a crash loses neither or both. */
  async #store({ updates, since, startedAt, writes }: ScanResult, ending: Recording[]): Promise<void> {
    const { host } = this.project;
    const owners = claimants(this.recordings)
      .filter(({ recording }) => recording.row.tree === this.key)
      .map((it) => ({
        ...it,
        isBystander: bystanders(it.recording, updates, ending.includes(it.recording) ? startedAt : undefined),
      }));
    const inodes = new Set([...updates.keys()].map((path) => this.known.get(path)?.inode));
    let [count, done] = [0, Promise.resolve()];
    for (const [path, { known, wasUnseen, bornAt, isIgnored }] of updates) {
      const changes = this.#unexplained(
        path,
        this.known.get(path)?.state ?? null,
        known?.state ?? null,
        writes,
      );
      const isFromElsewhere = bornAt && bornAt < since - tickMs && !inodes.has(known?.inode);
      for (const change of wasUnseen ? [] : changes) {
        for (const { recording, doubt, isBystander } of owners) {
          // A job's doubt may be lifted when it ends, and these must outlast that.
          const own = isFromElsewhere ? 'moved' : isBystander(path) && 'bystander';
          this.#record(recording, path, change, (doubt !== 'job' && doubt) || own || doubt, isIgnored);
        }
      }
      const { batch } = host.store;
      if (known) batch.put('known_files', { tree: this.key, path, ...known });
      else batch.delete('known_files', knownFileKey({ tree: this.key, path }));
      this.known.set(path, known);
      done = batch.done;
      if (++count % rowsPerCommit === 0) await done;
    }
    for (const [path, seen] of writes) this.#forget(path, seen);
    for (const { row } of ending.filter((it) => it.row.tree === this.key)) {
      host.store.batch.execute(
        'DELETE FROM recordings WHERE session_id = ? AND id = ?',
        row.author.sessionId,
        row.id,
      );
    }
    await done;
  }

  #record(
    recording: Recording,
    path: string,
    [before, after]: Change,
    doubt: Doubt | undefined,
    isIgnored = false,
  ): void {
    const author = recording.authorOf(path);
    const since = [before, after].some((it) => it?.kind === 'repository') ? recording.row.since : undefined;
    const change = { path, before, after, since, doubt: doubt ?? (author ? undefined : 'unreported') };
    // The `build` of `npm run build` does not name that folder.
    const isFolder = [before, after].some((it) => it?.kind === 'unkept' && it.why === 'ignored');
    const isByProduct =
      isIgnored && (isFolder || !mentions(recording.asked?.text ?? author?.label ?? '', nameOf(path)));
    const row = { ...change, ...(isByProduct && { isByProduct }) };
    recording.changes.push(this.project.host.record(author ?? recording.row.author, row));
  }

  /** What is left of a change, once the Host's own writes are taken out of it. */
  #unexplained(
    path: string,
    before: FileState | null,
    after: FileState | null,
    landed: Map<string, OwnWrite[]>,
  ): Change[] {
    const all = this.#ownWrites.get(path) ?? [];
    // One that landed while this look ran was seen only if the file is as it left it.
    const lastSeen = all.findLastIndex(
      (it) => landed.get(path)?.includes(it) || isSameState(it.after, after),
    );
    const seen = all.slice(0, lastSeen + 1);
    this.#forget(path, seen);
    const states = [before, ...seen.flatMap((it) => [it.before, it.after]), after];
    const gaps = states.flatMap((state, at): Change[] =>
      at % 2 === 0 ? [[state, states[at + 1] ?? null]] : [],
    );
    // A file that is left out is looked at only where it has changed.
    return gaps.filter(
      ([from, to]) => !isSameState(from, to) || (to?.kind === 'unkept' && to.why === 'large'),
    );
  }

  #forget(path: string, writes: OwnWrite[]): void {
    const left = this.#ownWrites.get(path)?.filter((it) => !writes.includes(it)) ?? [];
    if (left.length > 0) this.#ownWrites.set(path, left);
    else this.#ownWrites.delete(path);
  }
}
