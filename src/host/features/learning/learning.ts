import { randomUUID } from 'node:crypto';
import { ListChanges } from '../../../actors/list-changes.ts';
import type { SessionActor } from '../../../actors/session.ts';
import { notFound, pastLimit, type TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { lessonsOf, unfinishedLessons } from '../../../store/proposals.ts';
import type { LessonRow } from '../../../store/rows.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';
import { type Decision, LessonActor } from './lesson.ts';
import type { Named } from './names.ts';

/** Keeps the lessons. One is a live actor only while it is being drafted or decided on. */
export class Learning implements Feature {
  readonly changes = new ListChanges();
  readonly #live = new Map<string, LessonActor>();
  /** One at a time, so that a limit holds and no two lessons take one name. */
  readonly #turns = new TaskQueue();

  constructor(
    private readonly host: HostCore,
    private readonly prompts: Named,
  ) {}

  /** Takes up those that a crash, a failed commit or a stuck file left unfinished. */
  async recover(): Promise<void> {
    const live = new Set(this.#live.keys());
    const rows = await unfinishedLessons(this.host.services.store.read);
    this.host.requireOpen();
    for (const row of rows) if (!live.has(row.id)) this.#revive(row).send({ type: 'owner.lost' });
    await this.#caughtUp();
  }

  async close(): Promise<void> {
    for (const lesson of this.#live.values()) lesson.close();
  }

  async list(projectId: string | undefined): Promise<LessonRow[]> {
    const { read } = this.host.services.store;
    await this.#caughtUp();
    return projectId === undefined ? read.all('lessons') : lessonsOf(read, projectId);
  }

  async get(lessonId: string): Promise<LessonRow> {
    await this.#caughtUp();
    const row = await this.host.services.store.read.get('lessons', lessonId);
    if (!row) throw notFound('lesson', lessonId);
    return row;
  }

  /** Gives `task` the means to begin one lesson, in the same commit as the Run that `startRun` starts. */
  withRoom<Result>(
    { id: sessionId, project: { projectId }, clock, journal }: SessionActor,
    task: (begin: (startRun: () => string) => string) => Promise<Result>,
  ): Promise<Result> {
    return this.#turns.add(async () => {
      const rows = await this.list(projectId);
      const isFull = rows.length >= limits.lessonsPerProject;
      const ended = rows.find(({ value }) => value === 'failed' || value === 'rejected');
      return task((startRun) => {
        if (isFull && !ended) throw tooMany();
        const [lessonId, runId] = [randomUUID(), startRun()];
        if (isFull && ended) journal.stage()?.delete('lessons', ended.id);
        const context = { lessonId, projectId, sessionId, runId, createdAt: clock.now() };
        this.#revive({ id: lessonId, projectId, value: 'drafting', context, paths: [], transitions: [] });
        return lessonId;
      });
    });
  }

  /** Resolves once the decision is stored and the files match it. */
  decide(lessonId: string, decision: Decision): Promise<LessonRow> {
    return this.#turns.add(async () => {
      await this.recover();
      const live = this.#live.get(lessonId);
      return (live?.isDrafting ? live : this.#revive(await this.get(lessonId))).decide(decision);
    });
  }

  #revive(row: LessonRow): LessonActor {
    const lesson: LessonActor = new LessonActor(row, this.host, this.prompts, {
      onChange: () => this.changes.note(),
      onClosed: () => this.#live.get(row.id) === lesson && this.#live.delete(row.id),
      onLost: () =>
        setTimeout(() => this.#turns.add(() => this.recover()).catch(() => {}), limits.reloadMs).unref(),
    });
    this.#live.set(row.id, lesson);
    return lesson;
  }

  /** So that whoever has seen a drafting Run end finds what came of it. */
  async #caughtUp(): Promise<void> {
    await Promise.allSettled([...this.#live.values()].map((lesson) => lesson.caughtUp()));
  }
}

function tooMany(): TroupeError {
  const max = limits.lessonsPerProject;
  const message = `The Project has ${max} lessons (lessonsPerProject). Reject one first.`;
  return pastLimit('overloaded', 'lessonsPerProject', message);
}
