import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../../client/node.ts';
import { hasCode, messageOf } from '../../contract/errors.ts';
import type { SessionEvent } from '../../contract/events.ts';
import type { Editor } from './editor/editor.ts';
import type { Shown } from './shown.ts';

/** What sending needs of the App. */
interface Sender {
  readonly client: ProductClient;
  readonly shown: Shown;
  readonly editor: Editor;
  attempt(work: () => unknown): void;
  say(text: string): void;
}

/** What the person sends to the Session. Whatever does not arrive goes back into the editor. */
export class Outgoing {
  /** Steers that may yet be dropped, by id. */
  private readonly steers = new Map<string, string>();
  /** The last text that may or may not have arrived. Sent again under its id, it can't count twice. */
  private doubtful?: { text: string; inputId: string };

  constructor(private readonly app: Sender) {}

  submit(text: string): Promise<void> {
    return this.send(text, (ids) => this.app.client.inputs.submit({ ...ids, text }));
  }

  /** Joins the active Run ahead of the queue. With none, it is an ordinary Input. */
  steer(text: string): Promise<void> {
    const targetRunId = this.app.shown.view.activity.runId;
    if (!targetRunId) return this.submit(text);
    return this.send(text, async (ids) => {
      this.steers.set(ids.inputId, text);
      const { state } = await this.app.client.inputs.submit({ ...ids, text, delivery: 'steer', targetRunId });
      if (state === 'dropped') this.drop(ids.inputId);
    });
  }

  /** `line` is the command after its `!`. */
  runCommand(line: string): Promise<void> {
    const input = { command: line.slice(1).trim() };
    return this.send(line, (ids) => this.app.client.runs.startTool({ ...ids, name: 'bash', input }));
  }

  /** Takes the newest queued Input back, if there is one that the editor can hold: it has no place for images. */
  withdraw(): boolean {
    const { app } = this;
    const last = app.shown.view.queue.findLast(
      ({ delivery, attachments }) => delivery !== 'steer' && !attachments?.length,
    );
    if (!last) return false;
    app.attempt(async () =>
      app.editor.restore((await app.client.inputs.withdraw(last.sessionId, last.inputId)).text),
    );
    return true;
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

  onEvent(event: SessionEvent): void {
    if (event.type !== 'input_changed') return;
    if (event.input.state === 'dropped') this.drop(event.input.inputId);
    if (event.input.state === 'submitted') this.steers.delete(event.input.inputId);
  }

  private drop(inputId: string): void {
    const text = this.steers.get(inputId);
    if (text === undefined) return;
    this.steers.delete(inputId);
    this.app.editor.restore(text);
    this.app.say('The Run ended before it took your steer, which is back in the editor.');
  }

  private async send(
    text: string,
    call: (ids: { sessionId: string; inputId: string }) => Promise<unknown>,
  ): Promise<void> {
    const { shown, editor } = this.app;
    const inputId = this.doubtful?.text === text ? this.doubtful.inputId : randomUUID();
    try {
      if (shown.status !== 'live') throw new Error('The Session is out of reach.');
      await call({ sessionId: shown.id, inputId });
      this.doubtful = undefined;
    } catch (error) {
      editor.restore(text);
      if (!hasCode(error, 'outcome_unknown')) {
        throw new Error(`Not sent. ${messageOf(error)} Your text is back in the editor.`);
      }
      this.doubtful = { text, inputId };
      throw new Error(
        'The connection dropped, so this may not have arrived. Sending it again unchanged is safe.',
      );
    }
  }
}
