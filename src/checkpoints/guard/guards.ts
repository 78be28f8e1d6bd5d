import { readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { limits } from '../../contract/limits.ts';
import type { Author } from '../../store/checkpoint-rows.ts';
import { TaskQueue } from '../../system/task-queue.ts';
import { targetOf } from '../../tools/policy/run-by-others.ts';
import { isInside } from '../../tools/real-path.ts';
import { namesOrNone } from '../repository.ts';
import type { Folder } from '../trees.ts';
import { canWrite } from './git-folders.ts';
import { GitGuard } from './git-guard.ts';
import { Guard, type GuardState, snapshotOf } from './guard.ts';
import type { GuardHost } from './host.ts';
import { changedSince } from './snapshot.ts';
import { besideJobNote, type Note, pathsOf, undoneNote } from './words.ts';

/** Keeps sandboxed commands from leaving something behind that git or another program runs outside the sandbox. */
export class Guards {
  readonly #all = new Set<Guard>();
  /** Commands share git folders, so checks take turns. */
  readonly #turns = new TaskQueue();
  readonly #due = new Set<Guard>();

  constructor(readonly host: GuardHost) {
    host.signal.addEventListener('abort', () => {
      for (const { git } of this.#all) git?.stopWatching();
    });
  }

  /** Call it before the command starts. What is `readOnly` to it is the person's alone to change. */
  async begin(
    { projectId, workDir }: Folder,
    author: Author,
    { isJob, readOnly, scripts }: { isJob: boolean; readOnly?: string[]; scripts?: string[] },
  ): Promise<Guard> {
    const { host } = this;
    const folder = { projectId, workDir };
    const snapshot = snapshotOf(host, folder, scripts);
    const guard = new Guard(host, {
      folder,
      author,
      since: host.now(),
      snapshot,
      isJob,
      scripts,
      taken: [],
      notes: [],
    });
    const nested = host.repositoriesIn(folder);
    // A running job may have made one of them, and what it put there must not pass for the person's.
    for (const other of [...this.#all]) {
      const isNews = other.state.folder.workDir === workDir && other.git?.hasMet(nested) === false;
      if (isNews) await this.#check(other, false);
    }
    const others = [...this.#all].flatMap(({ state }) => state.git ?? []);
    guard.git = await GitGuard.begin(host.projectOf(projectId), { workDir, nested, readOnly }, others, () =>
      this.#checkSoon(guard),
    );
    guard.state.git = guard.git.baseline;
    this.#all.add(guard);
    guard.save({ isFirst: true });
    return guard;
  }

  /** Call it once the command is gone. `look` makes its last checkpoint, which may find further repositories. */
  async finishGit(
    guard: Guard,
    look: () => Promise<unknown>,
    lookAgain: (mend: () => Promise<void>) => Promise<void>,
  ): Promise<void> {
    guard.hasEnded = true;
    guard.git?.stopWatching();
    guard.state.taken = guard.state.taken.filter(({ wasRaced }) => !wasRaced);
    const known = this.host.repositoriesIn(guard.state.folder);
    try {
      await this.#check(guard, true);
    } finally {
      await look();
    }
    const isNew = (top: string): boolean => !known.includes(top);
    if (guard.git && this.host.repositoriesIn(guard.state.folder).some(isNew))
      await lookAgain(() => this.#check(guard, true));
    this.host.signal.throwIfAborted();
    guard.git = guard.state.git = undefined;
  }

  /** Those of a Session's jobs whose changes nobody may have answered for. */
  jobsOf(sessionId: string): Guard[] {
    return [...this.#all].filter(
      ({ state }) => state.isJob && !state.isDone && state.author.sessionId === sessionId,
    );
  }

  /** What a command that is still at work, or a job, has changed of these scripts and of the hooks beside them. */
  unanswered(workDir: string, scripts: string[]): string[] {
    const places = scripts.map((path) => /^.*\.claude\/hooks(?=\/)/.exec(path)?.[0] ?? path);
    const targets = places.map((path) => relative(workDir, targetOf(join(workDir, path))));
    const isAmong = (path: string): boolean =>
      [...places, ...targets].some((place) => isInside(path, place) || isInside(place, path));
    return [...this.#all].flatMap(({ state: { folder, isDone, due, snapshot } }) => {
      if (isDone || folder.workDir !== workDir) return [];
      return (due ?? changedSince(workDir, { ...snapshot, places: snapshot.places.filter(isAmong) })).filter(
        isAmong,
      );
    });
  }

  /** Nothing is left to do for it, but to show its notes. */
  close(guard: Guard): void {
    guard.git?.stopWatching();
    guard.git = guard.state.git = undefined;
    guard.state.isDone = true;
    if (guard.state.notes.length > 0) return void guard.save();
    this.#all.delete(guard);
    guard.drop();
  }

  /** Hands over a Session's notes. They are forgotten once `stored` resolves. */
  tell(sessionId: string, show: (note: Note) => void, stored: () => Promise<void>): void {
    for (const guard of this.#all) {
      const { state } = guard;
      if (state.author.sessionId !== sessionId || state.notes.length === 0) continue;
      const notes = state.notes.splice(0);
      for (const note of notes) show(note);
      stored()
        .then(
          () => (state.isDone ? this.close(guard) : guard.save()),
          () => state.notes.unshift(...notes),
        )
        .catch((error) => this.host.report(error));
    }
  }

  /** Before a Session is deleted. A command that still runs keeps its watch on git. */
  release(sessionId: string): void {
    for (const guard of this.#all) {
      if (guard.state.author.sessionId !== sessionId) continue;
      guard.state.isDone = true;
      guard.state.notes = [];
      if (guard.hasEnded) this.close(guard);
    }
  }

  /** For where nobody can be asked now. A person may be the author of what changed beside a job, so that stays. */
  async settleUnasked(guard: Guard, cause: string, isBesideJob: boolean): Promise<void> {
    const { folder, author, notes, isDone } = guard.state;
    const note = guard.takeGitNote();
    if (note) notes.push(note);
    const rows = isDone ? [] : await guard.review(isBesideJob ? 'job' : undefined);
    if (rows.length > 0 && isBesideJob) {
      notes.push(besideJobNote(rows));
      guard.state.due = pathsOf(rows);
      guard.state.snapshot = { places: [], files: {} };
      return guard.save();
    }
    if (rows.length > 0) {
      const { markAsked, takeBack } = await import('./review.ts');
      await markAsked(this.host, author, rows);
      notes.push(
        undoneNote(rows, await takeBack(this.host, folder, author.sessionId, rows), author.sessionId, cause),
      );
    }
    this.close(guard);
  }

  /** Does what the last Host had yet to do. Its commands have ended. */
  async recover(): Promise<void> {
    for (const name of namesOrNone(this.host.guardFolder)) {
      const file = join(this.host.guardFolder, name);
      const state = name.endsWith('.json') ? stateIn(file) : undefined;
      if (!state) {
        rmSync(file, { recursive: true, force: true });
        continue;
      }
      const guard = new Guard(this.host, state);
      guard.hasEnded = true;
      this.#all.add(guard);
      if (state.git || !(state.due || state.isDone)) {
        await this.finishCutShort(guard, 'A command that the last Host did not see to its end');
      } else if (state.since < this.host.now() - limits.checkpointAgeMs) {
        state.notes = [];
        this.close(guard);
      } else if (state.isDone) this.close(guard);
    }
  }

  /** Goes on from what is stored, after a crash or a failed commit. Each step is harmless to repeat. */
  async finishCutShort(guard: Guard, cause: string): Promise<void> {
    try {
      await this.#finishCutShort(guard, cause);
    } catch (error) {
      if (this.host.signal.aborted) return;
      guard.state.notes.push(guard.failure(error));
      this.close(guard);
    }
  }

  idle(): Promise<void> {
    return this.#turns.onIdle();
  }

  async #finishCutShort(guard: Guard, cause: string): Promise<void> {
    const { host } = this;
    const { folder, author, git, isJob, notes } = guard.state;
    guard.git = git && new GitGuard(git, host.projectOf(folder.projectId));
    await this.finishGit(
      guard,
      () => host.prepare(folder),
      (mend) => mend(),
    );
    const { rowsOf, takeBack } = await import('./review.ts');
    const rows = (await rowsOf(host, author.sessionId)).filter(({ entryId }) => entryId === author.entryId);
    guard.changes = rows;
    // It may have been cut short while it took these back, or before it said so.
    const asked = isJob ? [] : rows.filter(({ askedIn, isKept }) => askedIn && !isKept);
    if (asked.length > 0) {
      const problems = await takeBack(
        host,
        folder,
        author.sessionId,
        asked.filter(({ undone }) => !undone),
      );
      const note = undoneNote(asked, problems, author.sessionId, cause);
      if (!notes.some(({ text }) => text === note.text)) notes.push(note);
    }
    await this.settleUnasked(guard, cause, isJob);
  }

  #checkSoon(guard: Guard): void {
    if (this.#due.has(guard)) return;
    this.#due.add(guard);
    this.#check(guard, false).catch((error) => this.host.report(error));
  }

  #check(guard: Guard, isOver: boolean): Promise<void> {
    return this.#turns.add(async () => {
      this.#due.delete(guard);
      this.host.signal.throwIfAborted();
      if (!guard.git || (guard.hasEnded && !isOver)) return;
      // One thing that is put right can uncover another, as a `.git` file does that is pointed back.
      for (let round = 0; round < (isOver ? limits.takeBackRounds : 1); round++) {
        const taken = await guard.git.check(this.host.repositoriesIn(guard.state.folder), isOver);
        if (taken.length === 0) return;
        // Nothing says which of the commands that can write there did it.
        for (const other of this.#all) {
          const its = taken.filter(({ file }) => other.state.git && canWrite(other.state.git, file));
          if (its.length > 0) other.noteTaken(its);
        }
      }
    });
  }
}

/** Nothing, where it was never written whole. */
function stateIn(file: string): GuardState | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}
