import { EventEmitter, once } from 'node:events';
import { type AgentContext, methods, type SessionUpdate } from '@agentclientprotocol/sdk';
import { readCallables } from '../../client/callable.ts';
import { builtInsOf } from '../../client/commands/table.ts';
import type { ProductClient } from '../../client/node.ts';
import { keepShown } from '../../client/shown.ts';
import type { Interaction } from '../../contract/interaction.ts';
import type { View } from '../../contract/view.ts';
import { forScreen } from '../hosting/hint.ts';
import { Watch } from '../print/watch.ts';
import { insist, isPending } from '../waiting.ts';
import { askEditor, type EditorPrompting } from './ask.ts';
import { noticeOf, Updates } from './updates.ts';

interface Peer {
  editor: AgentContext;
  hasForms: boolean;
  /** The editor closed a request of this Run without answering it. */
  dismiss(runId: string): Promise<void>;
}

/** Keeps an editor in step with one Session, whichever client works in it. */
export class EditorSession {
  /** The Inputs that the editor sent, and so already shows. */
  readonly ownInputs = new Set<string>();
  /** The newest view that the editor has been sent in full. */
  shown?: View;
  private readonly progress = new EventEmitter();
  private readonly closing = new AbortController();
  private readonly watch = new Watch();
  private announced = '';
  private subscription?: { close(): unknown };

  constructor(
    private readonly client: ProductClient,
    readonly sessionId: string,
    private readonly peer: Peer,
  ) {}

  /** Replays the history, then follows the Session until `close`. */
  async open(): Promise<View> {
    const { client, sessionId } = this;
    const { projectId, worktree } = await client.sessions.read(sessionId);
    const project = (await client.projects.list()).find((each) => each.projectId === projectId);
    const updates = new Updates(client, sessionId, (worktree ?? project)?.workDir ?? '/', this.ownInputs);
    this.subscription = await client.sessions.observe(sessionId, this.watch.push, {
      onStatus: this.watch.onStatus,
      onFault: this.watch.onFault,
    });
    const first = await this.watch.next();
    this.closing.signal.addEventListener('abort', keepShown(client, sessionId));
    await this.show(first, updates);
    this.follow(updates).catch((error) => this.closing.abort(error));
    return first;
  }

  close(): void {
    this.closing.abort(new Error('The Session was loaded again. Its turn goes on.'));
    this.subscription?.close();
  }

  /** Tells the editor of the skills and commands, if they have changed. Prompts work without them, so a failure is ignored. */
  announceCommands(): void {
    // After this tick, since an editor drops what comes before it has the Session.
    setImmediate(() => this.sendCommands().catch(() => {}));
  }

  notify(text: string): void {
    // It fails only once the editor has gone.
    this.send(noticeOf(text)).catch(() => {});
  }

  asker(signal: AbortSignal): EditorPrompting {
    return { ...this.peer, signal, notify: (text) => this.notify(text) };
  }

  async until(holds: (view: View) => boolean): Promise<View> {
    while (!this.shown || !holds(this.shown)) await once(this.progress, 'shown');
    return this.shown;
  }

  /** Rejects as soon as the Session can no longer be followed. */
  unlessLost<Result>(work: Promise<Result>): Promise<Result> {
    const lost = AbortSignal.any([this.closing.signal, this.watch.lost]);
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(lost.reason);
      if (lost.aborted) giveUp();
      lost.addEventListener('abort', giveUp);
      work.then(resolve, reject).finally(() => lost.removeEventListener('abort', giveUp));
    });
  }

  private async follow(updates: Updates): Promise<void> {
    while (!this.closing.signal.aborted) await this.show(await this.watch.next(), updates);
  }

  private async show(view: View, updates: Updates): Promise<void> {
    const before = this.shown;
    for await (const update of updates.between(before, view)) await this.send(update);
    this.shown = view;
    this.progress.emit('shown');
    for (const interaction of view.interactions) {
      if (before && isPending(interaction, before)) continue;
      // After this tick, so that the answer to a load comes before the request.
      setImmediate(() => void this.answer(interaction));
    }
  }

  private async answer(interaction: Interaction): Promise<void> {
    const { client, peer } = this;
    const settled = new AbortController();
    void this.until((view) => !isPending(interaction, view)).then(() => settled.abort());
    const signal = AbortSignal.any([settled.signal, this.closing.signal]);
    try {
      const response = await askEditor(interaction, this.asker(signal));
      if (signal.aborted) return;
      if (response) await insist(() => client.interactions.respond(interaction.requestId, response));
      else await peer.dismiss(interaction.runId);
    } catch (error) {
      if (!signal.aborted)
        this.notify(`That answer did not reach the Session: ${forScreen(error, 'editor')}`);
    }
  }

  private async sendCommands(): Promise<void> {
    if (!this.shown) return;
    const callables = await readCallables(this.client, this.shown.session.projectId);
    const all = [...callables, ...builtInsOf('editor', callables)];
    const availableCommands = all.map(({ name, description, argumentHint }) => ({
      name,
      description,
      ...(argumentHint && { input: { hint: argumentHint } }),
    }));
    const listed = JSON.stringify(availableCommands);
    if (listed === this.announced) return;
    this.announced = listed;
    await this.send({ sessionUpdate: 'available_commands_update', availableCommands });
  }

  private send(update: SessionUpdate): Promise<void> {
    return this.peer.editor.notify(methods.client.session.update, { sessionId: this.sessionId, update });
  }
}
