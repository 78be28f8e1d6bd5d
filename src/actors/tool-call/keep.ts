// A sandboxed command's part in its guard: what is taken back, who is told, and what a person is asked to keep.
import type { Guard } from '../../checkpoints/guard/guard.ts';
import type { Guards } from '../../checkpoints/guard/guards.ts';
import { listOf, type Note, pathsOf, undoneNote, whoRuns } from '../../checkpoints/guard/words.ts';
import type { Recording } from '../../checkpoints/recording.ts';
import type { Prompt } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import { patchChanges } from '../../store/changes.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import { findRepository, usesGit, wholeOf } from '../../tools/sandbox/repository.ts';
import type { ToolResult } from '../../tools/tool.ts';
import type { RunParts } from '../run/run-parts.ts';
import { hookScripts } from '../shell-hooks/fire.ts';
import type { Cleared } from './check.ts';
import { closeRecording, hide, showNotes, wasLikeCommand } from './checkpoint.ts';

export interface Ending {
  /** The call's changes that stand. */
  changes: FileChangeRow[];
  /** For the model, after the result. */
  notes: string[];
  prompt?: Prompt;
}

/** One sandboxed command under its guard. */
export class GuardedCommand {
  private constructor(
    private readonly run: RunParts,
    private readonly guards: Guards,
    private readonly guard: Guard,
    private readonly recording: Recording | undefined,
  ) {}

  /** `stop` ends the command while its call lasts. */
  static async begin(
    run: RunParts,
    author: Author,
    { intent, input }: Cleared,
    recording: Recording | undefined,
    stop: () => void,
  ): Promise<GuardedCommand> {
    const { services, project } = run.session;
    const guards = await services.checkpoints.loadGuards();
    const isJob = Object(input).background === true || Object(input).terminal === true;
    const writesGit = !isJob || (intent.kind === 'shell' && usesGit(intent.command));
    const repository = writesGit ? undefined : findRepository(project.workDir);
    const guard = await guards.begin(project, author, {
      isJob,
      readOnly: repository && wholeOf(repository),
      scripts: hookScripts(run),
    });
    guard.changes = recording?.changes ?? [];
    guard.end = stop;
    return new GuardedCommand(run, guards, guard, recording);
  }

  /** Takes back what has to be. It never throws. `canAsk` is asked last, since a Stop may come meanwhile. */
  async end(result: ToolResult | undefined, canAsk: () => boolean): Promise<Ending> {
    const { run, guards, guard, recording } = this;
    if (result?.job) {
      this.#followJob(result.job);
      return { changes: [], notes: [] };
    }
    const ending: Ending = { changes: guard.changes, notes: [] };
    const tell = (note: Note | undefined): void => {
      if (!note) return;
      ending.notes.push(hide(run, note.toModel));
      guard.state.notes.push({ text: note.text, toModel: '' });
    };
    guard.state.isJob = false;
    try {
      await this.#finishGit(async () => recording && closeRecording(run, recording));
      tell(guard.takeGitNote());
      await this.#review(ending, canAsk, tell);
    } catch (error) {
      // The next Host does it.
      if (guards.host.signal.aborted) return ending;
      tell(guard.takeGitNote());
      guards.host.report(error);
      await guards.finishCutShort(guard, 'A command');
    }
    if (ending.notes.length === 0) guards.close(guard);
    return ending;
  }

  /** Call it in the tick in which the call's result is staged. Until that is stored, the next Host would tell. */
  afterResult(): void {
    const { run, guards, guard } = this;
    if (guard.state.isJob) return;
    showNotes(run);
    if (guard.state.isDone) return;
    const close = (): void => guards.close(guard);
    run.session.journal
      .stored()
      .then(close, () => guards.finishCutShort(guard, 'A command'))
      .catch((error) => guards.host.report(error));
  }

  async #review(ending: Ending, canAsk: () => boolean, tell: (note: Note) => void): Promise<void> {
    const { run, guards, guard } = this;
    const { host } = guards;
    const { folder, author } = guard.state;
    // A look that failed is made up for first, or its changes would be recorded twice.
    if (this.recording?.doubt) await host.prepare(folder);
    const own = await guard.review();
    const beside: FileChangeRow[] = [];
    const load = (): Promise<typeof import('../../checkpoints/guard/review.ts')> =>
      import('../../checkpoints/guard/review.ts');
    let problems: string[] = [];
    if (own.length > 0) {
      const { markAsked, takeBack, rowsOf } = await load();
      await markAsked(host, author, own);
      problems = await takeBack(host, folder, author.sessionId, own);
      ending.changes = standingOf(await rowsOf(host, author.sessionId), author.entryId);
    }
    for (const job of canAsk() ? guards.jobsOf(author.sessionId) : []) {
      const rows = await job.review('job');
      if (rows.length === 0 && job.state.due) guards.close(job);
      beside.push(...rows);
    }
    if (own.length + beside.length === 0) return;
    const { diffOf, markAsked } = await load();
    await markAsked(host, author, beside);
    const diff = await diffOf(host, folder, [...beside, ...own], (text) => hide(run, text));
    if (!canAsk())
      return own.length > 0 ? tell(undoneNote(own, problems, author.sessionId, 'A command')) : undefined;

    const reason = [
      own.length > 0 &&
        `${listOf(pathsOf(own))}, ${whoRuns}, changed while this command ran. That is undone unless it is kept.`,
      beside.length > 0 &&
        `${listOf(pathsOf(beside))}, ${whoRuns}, changed while a background job ran. That is in place, and is undone if it is rejected.`,
      ...problems,
    ]
      .filter(Boolean)
      .join(' ');
    ending.notes.push(reason);
    const input = { paths: pathsOf([...own, ...beside]).slice(0, limits.changedFiles) };
    const shown =
      diff.length > limits.keepDiffLength
        ? `${head(diff, limits.keepDiffLength)}\n[The rest is cut.]\n`
        : diff;
    ending.prompt = {
      kind: 'permission',
      options: {
        subject: 'keep_changes',
        toolName: 'keep_changes',
        input,
        reason,
        diff: shown.toWellFormed(),
        grantSuggestions: [],
      },
    };
  }

  #followJob(job: NonNullable<ToolResult['job']>): void {
    const { run, guards, guard, recording } = this;
    const { processes, checkpoints } = run.session.services;
    if (recording) recording.doubt = 'job';
    guard.end = () =>
      void processes
        .jobsOf(run.session.id)
        .find(({ process }) => process.finished === job)
        ?.process.end();
    const told = new Set<string>();
    guard.onTaken = () => {
      if (guard.state.taken.some(({ wasRaced }) => wasRaced)) return;
      const note = guard.takeGitNote();
      if (!note || told.has(note.toModel)) return;
      told.add(note.toModel);
      guard.state.notes.push(note);
      showNotes(run);
    };
    const follow = async (): Promise<void> => {
      const isLikeCommand = wasLikeCommand(run, await job);
      await this.#finishGit(async () => recording && checkpoints.endJob(recording, isLikeCommand));
      await guards.settleUnasked(guard, 'A background job', !isLikeCommand);
    };
    void follow()
      .catch(() => guards.finishCutShort(guard, 'A background job'))
      .then(() => showNotes(run))
      .catch((error) => guards.host.report(error));
  }

  /** What is mended after the last look is the call's change too, or a redo would plant it again. */
  #finishGit(look: () => Promise<unknown>): Promise<void> {
    const { checkpoints } = this.run.session.services;
    const { folder, author, isDone } = this.guard.state;
    return this.guards.finishGit(this.guard, look, async (mend) => {
      const again = this.recording && !isDone && checkpoints.begin(folder, author);
      await mend().finally(() => again && checkpoints.end(again));
    });
  }
}

/** Carries out a person's answer. Gives what could not be done, and the call's changes that then stand. */
export async function settleChanges(
  { session }: RunParts,
  entryId: string,
  isKept: boolean,
): Promise<{ problems: string[]; changes: FileChangeRow[] }> {
  const { putInPlace, rowsOf, takeBack } = await import('../../checkpoints/guard/review.ts');
  const { project, root, services, journal } = session;
  const { checkpoints, store } = services;
  await journal.stored();
  const asked = (await rowsOf(checkpoints, root.id)).filter(({ askedIn }) => askedIn === entryId);
  // What is put back is still the command's work, so no trusted root may cover it.
  const endWatch = await services.environment.watchCommand(project);
  const due = asked.filter(({ undone }) => Boolean(undone) === isKept);
  const problems = await (isKept ? putInPlace : takeBack)(checkpoints, project, root.id, due).finally(
    endWatch,
  );
  if (isKept)
    patchChanges(
      store.batch,
      root.id,
      asked.map(({ seq }) => seq),
      { isKept },
    );
  return { problems, changes: standingOf(await rowsOf(checkpoints, root.id), entryId) };
}

function standingOf(rows: FileChangeRow[], entryId: string): FileChangeRow[] {
  return rows.filter((row) => row.entryId === entryId && !row.undone);
}
