import type { SessionActor } from '../../../actors/session.ts';
import { notFound } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Proposal } from '../../../contract/methods/memory.ts';
import { oneLine } from '../../../contract/text.ts';
import { proposalsOf } from '../../../store/proposals.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import { type Contribution, mayUse, type RunFacts } from '../../../tools/contribution.ts';
import type { ToolContext } from '../../../tools/tool.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';
import { notesDir } from '../profile-folders.ts';
import { reviewable, textFingerprint } from '../proposed-text.ts';
import { promptOf, recallTool, rememberTool } from './for-the-model.ts';
import { checkedText, Notebook, type WholeNote } from './notebook.ts';

/** Notes, which only people write, and the model's proposals for more. */
export class Memory implements Feature {
  readonly #notebooks = new Map<string, Notebook>();
  /** One change at a time, so that a limit holds and a proposal has one verdict. */
  readonly #turns = new TaskQueue();
  readonly #remember = rememberTool((text, context) => this.#turns.add(() => this.#propose(text, context)));
  readonly #recall = recallTool((noteId, context) =>
    this.notebook(this.#sessionOf(context).project.projectId).read(noteId),
  );

  constructor(private readonly host: HostCore) {}

  contribute(run: RunFacts): Contribution {
    const notes = this.notebook(run.project.projectId)
      .all()
      .filter(({ problem }) => !problem);
    if (notes.length === 0) return { tools: () => [this.#remember] };
    return { prompt: promptOf(notes, mayUse(run, 'recall')), tools: () => [this.#remember, this.#recall] };
  }

  notebook(projectId: string): Notebook {
    const notebook =
      this.#notebooks.get(projectId) ?? new Notebook(notesDir(this.host.paths.profileDir, projectId));
    this.#notebooks.set(projectId, notebook);
    return notebook;
  }

  remember(projectId: string, text: string): Promise<WholeNote> {
    return this.#turns.add(() => this.notebook(projectId).add(text));
  }

  forget(projectId: string, noteId: string): Promise<void> {
    return this.#turns.add(async () => {
      // While the note is there to show that its proposal was approved.
      await this.#waiting(projectId);
      await this.notebook(projectId).remove(noteId);
    });
  }

  proposals(projectId: string): Promise<Proposal[]> {
    return this.#turns.add(() => this.#waiting(projectId));
  }

  approve(projectId: string, fingerprint: string): Promise<WholeNote> {
    return this.#decide(projectId, fingerprint, ({ text }) => this.notebook(projectId).add(text));
  }

  reject(projectId: string, fingerprint: string): Promise<void> {
    return this.#decide(projectId, fingerprint, async () => {});
  }

  #decide<Outcome>(
    projectId: string,
    fingerprint: string,
    act: (proposal: Proposal) => Promise<Outcome>,
  ): Promise<Outcome> {
    return this.#turns.add(async () => {
      const proposal = (await this.#waiting(projectId)).find((it) => it.fingerprint === fingerprint);
      if (!proposal) throw notFound('waiting proposal', fingerprint);
      const outcome = await act(proposal);
      await this.host.services.store.batch.delete('proposals', fingerprint).done;
      return outcome;
    });
  }

  /** Writing the note is what approves a proposal, so one that a note already says waits no more. */
  async #waiting(projectId: string): Promise<Proposal[]> {
    const { store } = this.host.services;
    const rows = await proposalsOf(store.read, projectId);
    const notes = this.notebook(projectId).all();
    const approved = rows.filter(({ proposal }) => notes.some(({ text }) => text === proposal.text));
    await Promise.all(approved.map(({ id }) => store.batch.delete('proposals', id).done));
    return rows.filter((row) => !approved.includes(row)).map(({ proposal }) => proposal);
  }

  /** Gives what the model is told. */
  async #propose(given: string, context: ToolContext): Promise<string> {
    const { id: sessionId, project, services, journal, transcript, clock, run } = this.#sessionOf(context);
    const { projectId } = project;
    const env = this.host.sessions.find(context.sessionId)?.run?.authority.env;
    const text = checkedText(reviewable(given, services.environment.secrets(env).values));
    const waiting = await this.#waiting(projectId);
    const notes = this.notebook(projectId).all();
    if (notes.some((note) => note.text === text)) return 'A note already says that.';
    if (waiting.some((it) => it.text === text)) return 'That already waits for the user.';
    if (waiting.length >= limits.proposalsPerProject) {
      throw new Error(
        `${waiting.length} proposals wait already (proposalsPerProject). Ask the user to go through them.`,
      );
    }
    const fingerprint = textFingerprint(`${projectId}\n${text}`);
    const proposal = { fingerprint, text, sessionId, createdAt: clock.now() };
    journal.stage()?.put('proposals', { id: fingerprint, projectId, proposal });
    const gist = oneLine(text, limits.noteTitleLength);
    transcript.append({
      type: 'notice',
      about: 'memory',
      runId: run?.runId,
      text: `A proposed note waits for your approval (troupe memory proposals): ${gist}`,
    });
    await journal.stored();
    return 'Proposed. It is not remembered unless the user approves it.';
  }

  /** A Session stays loaded while a tool of its own, or of an agent's, runs. */
  #sessionOf({ rootSessionId }: ToolContext): SessionActor {
    const session = this.host.sessions.find(rootSessionId);
    if (!session) throw notFound('Session', rootSessionId);
    return session;
  }
}
