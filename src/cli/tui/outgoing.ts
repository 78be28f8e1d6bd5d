import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../../client/node.ts';
import {
  deliver,
  messageFrom,
  type OutgoingMessage,
  startShellCommand,
  submitInput,
} from '../../client/sending.ts';
import type { SessionHandle } from '../../client/undo/restores.ts';
import type { InputReceipt } from '../../contract/input.ts';
import { safeLine } from '../output.ts';
import type { Editor } from './editor/editor.ts';
import type { Shown } from './shown.ts';

/** What sending needs of the App. */
interface Sender {
  readonly client: ProductClient;
  readonly shown: Shown;
  readonly editor: Editor;
  hint: string;
  attempt(work: () => unknown): void;
}

/** What the person sends to the Session. Whatever does not arrive goes back into the editor. */
export class Outgoing {
  /** The last message that came back. */
  private returned?: OutgoingMessage;
  /** The check of the Input that is back in the editor. */
  private until?: string;

  constructor(private readonly app: Sender) {}

  submit(text: string): Promise<void> {
    return this.send(text, submitInput);
  }

  /** Joins the active Run ahead of the queue. With none, it is an ordinary Input. */
  steer(text: string): Promise<void> {
    return this.send(text, submitInput, this.app.shown.view.activity.runId);
  }

  /** `line` starts with its `!`. */
  runShellCommand(line: string): Promise<void> {
    return this.send(line, (session, { inputId }) =>
      startShellCommand(session, inputId, line.slice(1).trim()),
    );
  }

  /** Takes the newest queued Input back, if there is one that the editor can hold: it has no place for images. */
  withdraw(): boolean {
    const { app } = this;
    const last = app.shown.view.queue.findLast(
      ({ delivery, attachments }) => delivery !== 'steer' && !attachments?.length,
    );
    if (!last) return false;
    app.attempt(async () => {
      const { text, until } = await app.client.inputs.withdraw(last.sessionId, last.inputId);
      app.editor.restore(text);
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

  private async send(
    text: string,
    write: (session: SessionHandle, message: OutgoingMessage) => Promise<InputReceipt | undefined>,
    steers?: string,
  ): Promise<void> {
    const { client, shown, editor } = this.app;
    const session = { client, sessionId: shown.id };
    const message = messageFrom({ text, imageIds: [], until: this.until }, this.returned, steers);
    this.returned = undefined;
    this.forgetCheck();
    const writeIfLive = async (): Promise<InputReceipt | undefined> => {
      if (shown.status !== 'live') throw new Error('The Session is out of reach.');
      return write(session, message);
    };
    // The terminal saves no draft, so text that waited unseen for the Host would be lost on leaving.
    const failure = await deliver(session, message, writeIfLive, 'hand_back');
    if (!failure) return;
    this.returned = failure.returned;
    this.until = message.until;
    editor.restore(text);
    throw new Error(failure.reason);
  }
}
