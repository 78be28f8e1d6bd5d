import { DraftFiles, type DraftPart, type LeftDraft, type SavedDraft } from '../../client/draft-files.ts';
import type { ProductClient } from '../../client/node.ts';
import { hasCode, messageOf } from '../../contract/errors.ts';
import type { CommonOptions } from '../connect.ts';
import type { Editor } from './editor/editor.ts';
import type { Outgoing } from './outgoing.ts';
import type { Shown } from './shown.ts';

/** What keeping drafts needs of the App. */
interface Writer {
  readonly client: ProductClient;
  readonly options: CommonOptions;
  readonly shown: Shown;
  readonly projectId: string;
  readonly editor: Editor;
  readonly outgoing: Outgoing;
  hint: string;
  isUnused(shown: Shown): boolean;
  complain(error: unknown): void;
}

/** Keeps what is unsent on the disk, under its Session, and brings it back there. */
export class Drafts {
  private readonly files: DraftFiles;
  /** The Session that the editor's text belongs to. */
  private of?: Shown;
  /** The last draft that was given to the disk, as JSON. */
  private saved = '';
  private writes: Promise<unknown> = Promise.resolve();
  private failure?: string;
  private commands = 0;

  constructor(private readonly app: Writer) {
    this.files = new DraftFiles({ profile: app.options.profile });
  }

  /** What is typed while a command runs is meant for the Session that the command opens. */
  async during<Result>(command: () => Promise<Result>): Promise<Result> {
    this.commands++;
    try {
      return await command();
    } finally {
      this.commands--;
    }
  }

  /** Whether all that is unsent is on the disk. It writes only what has changed. */
  async save(): Promise<boolean> {
    if (this.of) this.write(this.of, this.app.editor.unsent, this.app.outgoing.unsettled);
    await this.writes;
    return !this.failure;
  }

  /** Leaves the last Session's draft there, and brings back this one's. */
  async enter(shown: Shown): Promise<void> {
    const { app, files, of: old } = this;
    const { unsent } = app.editor;
    const stays = this.commands === 0 && unsent;
    this.of = shown;
    if (old) {
      this.write(old, stays || '', { ...app.outgoing.unsettled, sending: [] });
      if (stays) app.editor.empty();
      this.saved = '';
      await this.inTurn(() => files.release(old.id));
      if (stays && this.failure) app.editor.putAbove(stays);
    }
    for (const left of await files.left(shown.id)) await this.bringBack(left);
  }

  /** Whether the draft was kept. */
  async close(): Promise<boolean> {
    const { of } = this;
    const isKept = await this.save();
    this.of = undefined;
    if (of) await this.inTurn(() => this.files.release(of.id));
    return isKept;
  }

  has(sessionId: string): Promise<boolean> {
    return this.files.has(sessionId);
  }

  /**
   * Removes the drafts of deleted Sessions, which another machine's Host can't. With `takesOver`, a draft that was
   * left in an unused Session of this Project moves here, since whoever closed that window just runs `troupe` again.
   */
  async tidy(takesOver: boolean): Promise<void> {
    const { client, shown, projectId } = this.app;
    for (const left of await this.files.left()) {
      const { sessionId, machine, isUnused } = left.draft;
      if (machine !== shown.machine) continue;
      const session = await client.sessions.read(sessionId).catch(async (error) => {
        if (hasCode(error, 'not_found')) await this.inTurn(() => this.files.remove(left.folder));
      });
      if (!takesOver || !isUnused || session?.projectId !== projectId || session.title || session.worktree)
        continue;
      if ((await client.sessions.readHistory(sessionId, { limit: 1 })).items.length > 0) continue;
      if ((await this.bringBack(left)) && !(await this.has(sessionId)))
        await client.sessions.delete(sessionId);
    }
  }

  private async bringBack(left: LeftDraft): Promise<boolean> {
    const { app, files } = this;
    const claimed = await files.claim(left);
    if (!claimed) return false;
    const renumber = app.editor.marks.adopt(claimed.parts);
    app.editor.putAbove(renumber(left.draft.text));
    app.outgoing.resume(left.draft, renumber);
    if (left.draft.text) app.hint = 'Your unsent draft is back.';
    const isSaved = await this.save();
    if (isSaved) await this.inTurn(() => files.remove(claimed.folder));
    return isSaved;
  }

  private write(
    shown: Shown,
    text: string,
    unsettled: Pick<SavedDraft, 'sending' | 'returned' | 'until'>,
  ): void {
    const { app, files } = this;
    const texts = [text, ...unsettled.sending.map((message) => message.text)];
    const parts: Record<string, DraftPart> = Object.fromEntries(
      app.editor.marks.in(texts.join('\n')).map(({ mark, part }) => [mark, part]),
    );
    const draft: SavedDraft = {
      sessionId: shown.id,
      projectId: shown.view.session.projectId,
      machine: shown.machine,
      isUnused: app.isUnused(shown),
      text,
      ...unsettled,
      marks: Object.keys(parts),
    };
    const json = texts.some((it) => it.trim()) ? JSON.stringify(draft) : '';
    if (json === this.saved) return;
    this.saved = json;
    void this.inTurn(async () => {
      await (json ? files.write(draft, parts) : files.erase(shown.id));
      this.failure = undefined;
    });
  }

  /** A failure is told once, and not at every key. */
  private inTurn(work: () => Promise<void>): Promise<unknown> {
    this.writes = this.writes.then(work).catch((error) => {
      if (!this.failure) this.app.complain(new Error(`Your draft can't be saved. ${messageOf(error)}`));
      this.failure = messageOf(error);
    });
    return this.writes;
  }
}
