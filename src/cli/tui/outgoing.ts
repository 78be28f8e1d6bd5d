import { createHash, randomUUID } from 'node:crypto';
import { type Callable, slashLineOf } from '../../client/callable.ts';
import { refuseUnknown } from '../../client/commands/unknown.ts';
import type { SavedDraft, SentDraft } from '../../client/draft-files.ts';
import type { ProductClient } from '../../client/node.ts';
import {
  checkDelivery,
  deliver,
  messageFrom,
  type OutgoingMessage,
  startShellCommand,
  submitInput,
  type Undelivered,
} from '../../client/sending.ts';
import type { SessionHandle } from '../../client/undo/restores.ts';
import type { Image } from '../../contract/common.ts';
import type { InputReceipt } from '../../contract/input.ts';
import type { Rights } from '../../contract/terms.ts';
import { safeLine } from '../output.ts';
import { inFlagsWords } from '../print/input.ts';
import type { Editor } from './editor/editor.ts';
import type { Shown } from './shown.ts';

/** What sending needs of the App. */
interface Sender {
  readonly client: ProductClient;
  readonly shown: Shown;
  readonly editor: Editor;
  readonly callables: Callable[];
  hint: string;
  attempt(work: () => unknown): void;
}

type Write = (
  session: SessionHandle,
  message: OutgoingMessage,
  images?: Image[],
) => Promise<InputReceipt | undefined>;

/**
 * What the person sends to the Session. Whatever does not arrive goes back into the editor.
 * Each text is as the editor had it, with its marks.
 */
export class Outgoing {
  /** What `--allow` and `--add-dir` give, and in which Project. */
  granted?: { projectId: string; rights: Rights };
  /** The messages that are not yet safe with the Host. */
  private readonly sending = new Set<SentDraft>();
  /** The last message that came back. */
  private returned?: SentDraft;
  /** The check of the Input that is back in the editor. */
  private until?: string;

  constructor(private readonly app: Sender) {}

  get rights(): Rights | undefined {
    const { granted } = this;
    return granted?.projectId === this.app.shown.view.session.projectId ? granted.rights : undefined;
  }

  /** What is saved with the draft. */
  get unsettled(): Pick<SavedDraft, 'sending' | 'returned' | 'until'> {
    return { sending: [...this.sending], returned: this.returned, until: this.until };
  }

  /** Goes on from where a closed window was. A message that was on its way comes back only if it did not arrive. */
  resume({ sending, returned, until }: SavedDraft, renumber: (text: string) => string): void {
    const { app } = this;
    this.until ??= until;
    this.returned ??= returned && { ...returned, text: renumber(returned.text) };
    for (const old of sending) {
      const sent = { ...old, text: renumber(old.text) };
      const session = { client: app.client, sessionId: sent.sessionId };
      app.attempt(() => this.follow(sent, checkDelivery(session, this.messageOf(sent))));
    }
  }

  submit(text: string, steers?: string): Promise<void> {
    // A steer joins a turn that has its rights already.
    const rights = steers ? undefined : this.rights;
    const write: Write = (session, message, images) =>
      submitInput(session, message, images, rights).catch((error) => {
        throw inFlagsWords(error, {});
      });
    return this.send(text, write, steers);
  }

  /** Joins the active Run ahead of the queue. With none, it is an ordinary Input. */
  steer(text: string): Promise<void> {
    return this.submit(text, this.app.shown.view.activity.runId);
  }

  /** `line` starts with its `!`. */
  runShellCommand(line: string): Promise<void> {
    return this.send(line, (session, { inputId, text }) =>
      startShellCommand(session, inputId, text.slice(1).trim()),
    );
  }

  /** Takes the newest queued Input back, if there is one. */
  withdraw(): boolean {
    const { app } = this;
    const last = app.shown.view.queue.findLast(({ delivery }) => delivery !== 'steer');
    if (!last) return false;
    app.attempt(async () => {
      const { text, attachments, until } = await app.client.inputs.withdraw(last.sessionId, last.inputId);
      app.editor.restore(text, attachments);
      this.until = until;
      if (until) app.hint = safeLine(`It keeps its check: ${until}`);
    });
    return true;
  }

  /** The editor was emptied, so what is typed next is a new message. */
  forgetCheck(): void {
    this.until = undefined;
  }

  /** Whether there was a Run to stop. */
  stop(): boolean {
    const { client, shown } = this.app;
    const expectedRunId = shown.view.activity.runId;
    if (!expectedRunId || shown.status !== 'live') return false;
    this.app.attempt(() =>
      client.sessions.cancel({ sessionId: shown.id, expectedRunId, requestId: randomUUID() }),
    );
    return true;
  }

  private send(text: string, write: Write, steers?: string): Promise<void> {
    const { client, shown, editor } = this.app;
    const { returned, until } = this;
    const session = { client, sessionId: shown.id };
    const typed = this.messageOf({ text, until, inputId: '' });
    const message = messageFrom(typed, returned && this.messageOf(returned), steers);
    const images = editor.marks.imagesIn(text);
    this.returned = undefined;
    this.forgetCheck();
    const writeIfLive = async (): Promise<InputReceipt | undefined> => {
      if (shown.status !== 'live') throw new Error('The Session is out of reach.');
      const line = slashLineOf(text);
      // A name that is known is not asked about, so that lines keep their order.
      if (line && !this.app.callables.some(({ name }) => name === line.name))
        await refuseUnknown(client, shown.view.session.projectId, line, 'terminal');
      return write(session, message, images.length > 0 ? images : undefined);
    };
    // A message that waited for the Host would be out of sight, and could not be taken back.
    const delivery = deliver(session, message, writeIfLive, 'hand_back');
    return this.follow({ sessionId: shown.id, inputId: message.inputId, text, until }, delivery);
  }

  private async follow(sent: SentDraft, delivery: Promise<Undelivered | undefined>): Promise<void> {
    this.sending.add(sent);
    const failure = await delivery;
    this.sending.delete(sent);
    if (!failure) return;
    this.returned = failure.returned && sent;
    this.until = sent.until;
    this.app.editor.putAbove(sent.text);
    throw new Error(failure.reason);
  }

  private messageOf({ inputId, text, until }: Omit<SentDraft, 'sessionId'>): OutgoingMessage {
    const { marks } = this.app.editor;
    const imageIds = marks.imagesIn(text).map(({ data }) => createHash('sha256').update(data).digest('hex'));
    return { inputId, text: marks.expand(text), imageIds, until };
  }
}
