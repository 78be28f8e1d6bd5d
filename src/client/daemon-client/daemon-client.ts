import { z } from 'zod';
import type { DurableEvent } from '../../contract/events.ts';
import type { InputReceipt } from '../../contract/input.ts';
import type { HistoryBoundary } from '../../contract/methods/history.ts';
import type { Result } from '../../contract/methods/table.ts';
import { checkOptions } from '../../contract/options.ts';
import type { Project, Session } from '../../contract/session.ts';
import type { View } from '../../contract/view.ts';
import { newId } from '../new-id.ts';
import { type Attachment, type TreeNode, treeOf } from './attachment.ts';
import {
  answerTo,
  type MessageContent,
  type SessionMeta,
  sessionMeta,
  settingsIn,
  submit,
} from './messages.ts';
import { SessionFollower } from './session-follower.ts';

export type { DaemonClientOptions } from './session-follower.ts';

/** The event-level face of a connection, bound to one Session at a time. */
export class DaemonClient extends SessionFollower {
  listDirectories(path?: string): Promise<Result<'projects.listDirectories'>> {
    return this.core.call('projects.listDirectories', { path });
  }

  registerProject(workDir: string): Promise<Project> {
    return this.core.call('projects.register', { workDir });
  }

  listProjects(): Promise<Project[]> {
    return this.core.call('projects.list', {});
  }

  async removeProject(projectId: string): Promise<void> {
    await this.core.call('projects.remove', { projectId });
  }

  /** Gives the new Session's id, and does not switch to it. */
  async createSession({ meta }: { meta: SessionMeta & { projectId: string } }): Promise<string> {
    checkOptions('createSession', sessionMeta.extend({ projectId: z.unknown() }), meta);
    const { projectId, title } = meta;
    return (await this.core.call('sessions.create', { projectId, title, settings: settingsIn(meta) })).id;
  }

  /** All of them, the most recently active first. */
  async listSessions(filter: { projectId?: string } = {}): Promise<Session[]> {
    const sessions: Session[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.core.call('sessions.list', { ...filter, cursor });
      sessions.push(...page.sessions);
      cursor = page.nextCursor;
    } while (cursor);
    return sessions;
  }

  async deleteSession(sessionId: string): Promise<void> {
    const key = await this.keyOf(sessionId);
    await this.core.call('sessions.delete', { sessionId });
    await this.forget(key);
  }

  /** Gives the id of a new Session that holds this one through that entry. */
  async cloneSession(fromEventId: string, given: SessionMeta = {}): Promise<string> {
    checkOptions('cloneSession', sessionMeta, given);
    const { title, ...meta } = given;
    const sessionId = this.#bound();
    const historyBoundary = await this.#boundary(sessionId, fromEventId);
    const { id } = await this.core.call('sessions.forkSession', { sessionId, historyBoundary, title });
    await this.#update(id, meta);
    return id;
  }

  /** Gives the id of the latest event that holds what was asked for. */
  async updateSessionInfo(meta: SessionMeta): Promise<string> {
    checkOptions('updateSessionInfo', sessionMeta, meta);
    const attachment = this.attached();
    await this.#update(attachment.key.sessionId, meta);
    const type = (meta.model ?? meta.thinkingLevel) === undefined ? 'session_changed' : 'settings_changed';
    return this.#latest(attachment, type);
  }

  /** Resolves when the Run that takes the message has completed, and rejects if it ends otherwise. */
  async sendMessage(content: MessageContent): Promise<{ userEventId: string; assistantEventId: string }> {
    const attachment = this.attached();
    const accepted = await submit(
      this.core,
      { sessionId: attachment.key.sessionId, delivery: 'after_turn' },
      content,
    );
    const ids = await answerTo(this.core, accepted);
    // After a reconnection the answer may come before the resync. A client that has left has nothing to wait for.
    await attachment.current().catch(() => {});
    return ids;
  }

  /** Joins the active Run, ahead of the queue. It is `dropped` where there is none. */
  async steer(content: MessageContent): Promise<InputReceipt> {
    const { session, runs } = (await this.attached().current()).view;
    const targetRunId = runs.at(-1)?.runId ?? 'none';
    return submit(this.core, { sessionId: session.id, delivery: 'steer', targetRunId }, content);
  }

  /** Queues a message until the active Run completes. */
  async followUp(content: MessageContent): Promise<InputReceipt> {
    return submit(this.core, { sessionId: this.#bound(), delivery: 'after_run' }, content);
  }

  /** Stops the Run that this client sees as active, and never a newer one. */
  async cancel(): Promise<{ sessionId: string; cancelled: boolean }> {
    const { session, activity } = (await this.attached().current()).view;
    const { id: sessionId } = session;
    if (!activity.runId) return { sessionId, cancelled: false };
    const stop = { sessionId, expectedRunId: activity.runId, requestId: newId() };
    return { sessionId, cancelled: (await this.core.call('sessions.cancel', stop)).accepted };
  }

  /** Moves the head back to an entry. Gives the id of the `head_moved` event. */
  async rewind(eventId: string): Promise<string> {
    const attachment = this.attached();
    const { session, head: expectedHead } = (await attachment.current()).view;
    const historyBoundary = await this.#boundary(session.id, eventId);
    await this.core.call('sessions.rewindSession', { sessionId: session.id, historyBoundary, expectedHead });
    return this.#latest(attachment, 'head_moved');
  }

  /** Moves the head to an entry of any branch. Gives the id of the `head_moved` event. */
  async branch(leafEventId: string): Promise<string> {
    const attachment = this.attached();
    await this.core.call('sessions.selectBranch', {
      sessionId: attachment.key.sessionId,
      leafId: leafEventId,
    });
    return this.#latest(attachment, 'head_moved');
  }

  /** Gives the id of the summary's event, or of the latest event where there was too little to compact. */
  async compact(instructions?: string): Promise<string> {
    const attachment = this.attached();
    const { entryId } = await this.core.call('sessions.compact', { sessionId: this.#bound(), instructions });
    return entryId ?? this.#latest(attachment);
  }

  async getTree(): Promise<{ activeLeaf: string | null; nodes: TreeNode[] }> {
    const { view, events } = await this.attached().current();
    return { activeLeaf: view.head, nodes: treeOf(events) };
  }

  async getStatus(): Promise<
    Result<'host.status'> & Partial<Pick<View, 'session' | 'activity' | 'settings'>>
  > {
    const host = await this.core.call('host.status', {});
    if (!this.sessionId) return host;
    const { session, activity, settings } = (await this.attached().current()).view;
    return { ...host, session, activity, settings };
  }

  #bound(): string {
    return this.attached().key.sessionId;
  }

  async #boundary(sessionId: string, entryId: string): Promise<HistoryBoundary> {
    const { sourceRevision } = await this.core.call('sessions.readHistory', { sessionId, limit: 1 });
    return { entryId, sourceRevision };
  }

  /** A change's events arrive before the reply to it, so the log has them. Where nothing changed, any event holds. */
  async #latest(attachment: Attachment, type?: DurableEvent['type']): Promise<string> {
    const { events } = await attachment.current();
    const event = events.findLast((candidate) => candidate.type === type) ?? events.at(-1);
    if (event) return event.id;
    // A new Session has none yet, and this gives it one.
    await this.core.call('sessions.update', { sessionId: attachment.key.sessionId });
    return this.#latest(attachment, type);
  }

  async #update(sessionId: string, { title, ...meta }: SessionMeta): Promise<void> {
    const { model, effort } = settingsIn(meta);
    // Settings go first: they are the ones that the Host may refuse.
    if ((model ?? effort) !== undefined) {
      await this.core.call('sessions.updateSettings', { sessionId, patch: { model, effort } });
    }
    if (title !== undefined) await this.core.call('sessions.update', { sessionId, title });
  }
}
