import { randomUUID } from 'node:crypto';
import type { PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import type { ProductClient } from '../../client/node.ts';
import { describeReceipt } from '../../client/receipt.ts';
import { makeWhole } from '../../client/whole-item.ts';
import { localTime } from '../../contract/duration.ts';
import { agentResets } from '../../contract/explain.ts';
import type { Item } from '../../contract/item.ts';
import { hasEnded, resetAtOf } from '../../contract/run.ts';
import type { View } from '../../contract/view.ts';
import { forScreen } from '../hosting/hint.ts';
import { markdownLine } from '../output.ts';
import { Transcript } from '../print/transcript.ts';
import { storedRun } from '../sessions/history.ts';
import { textBlock, toolCallOf } from './tool-call.ts';

/** The protocol has no notice, so one is a message of its own, set apart as a quotation. */
export function noticeOf(text: string): SessionUpdate {
  const content = textBlock(`\n\n${text.replace(/^/gm, '> ')}\n\n`);
  return { sessionUpdate: 'agent_message_chunk', messageId: randomUUID(), content };
}

function noticesOf(receipt: Item['receipt']): SessionUpdate[] {
  const line = describeReceipt(receipt);
  return line ? [noticeOf(markdownLine(line))] : [];
}

/** A shorter wait is over before a person would wonder. */
const longWaitMs = 4000;

/** The protocol has no status line, so each long wait is told. */
function waitsIn({ runs, agents }: View): string[] {
  const run = runs.at(-1);
  const own = run?.retry && run.retry.waitMs >= longWaitMs ? [run.retry] : [];
  const purpose = run && resetAtOf(run) ? 'for a usage limit to reset' : 'to try again';
  return [
    ...own.map(({ at, reason }) => `Waiting until ${localTime(at)} ${purpose}. ${reason}`),
    ...agentResets(agents, localTime),
  ];
}

/** Turns a Session's views into the protocol's updates, from its first item on. */
export class Updates {
  private readonly transcript: Transcript;
  /** Items that are sent in full, and Runs whose end is. */
  private readonly done = new Set<string>();
  /** What was last sent of each tool call that has yet to end. */
  private readonly calls = new Map<string, Item['tool']>();
  /** The Run of the last item. */
  private runId: string | undefined;

  constructor(
    private readonly client: ProductClient,
    private readonly sessionId: string,
    private readonly workDir: string,
    private readonly ownInputs: ReadonlySet<string>,
  ) {
    this.transcript = new Transcript(client, { sessionId }, null);
  }

  async *between(before: View | undefined, view: View): AsyncGenerator<SessionUpdate> {
    const { discarded, fresh, amended } = await this.transcript.advance(view);
    if (discarded.length > 0) yield noticeOf('That reply was cut short, and does not count.');
    for (const item of amended) {
      const { toolCallId, locations } = toolCallOf(
        item,
        item.tool as NonNullable<Item['tool']>,
        this.workDir,
      );
      yield { sessionUpdate: 'tool_call_update', toolCallId, locations };
    }
    for (const item of fresh) {
      if (this.done.has(item.id)) continue;
      if (item.runId && item.runId !== this.runId) yield* this.ofRunEnd(view);
      this.runId = item.runId ?? this.runId;
      yield* this.ofItem(item);
    }
    yield* this.ofRunEnd(view);
    for (const text of waitsIn(view)) if (!before || !waitsIn(before).includes(text)) yield noticeOf(text);
    if (!before) return;
    const { permissionMode } = view.settings;
    if (permissionMode !== before.settings.permissionMode)
      yield { sessionUpdate: 'current_mode_update', currentModeId: permissionMode };
    if (view.session.title !== before.session.title)
      yield { sessionUpdate: 'session_info_update', title: view.session.title };
  }

  private async *ofRunEnd({ runs }: View): AsyncGenerator<SessionUpdate> {
    const { runId } = this;
    const run = runs.find((it) => it.runId === runId);
    if (!runId || this.done.has(runId) || (run && !hasEnded(run))) return;
    this.done.add(runId);
    yield* noticesOf((run ?? (await storedRun(this.client, runId)))?.receipt);
  }

  private async *ofItem(item: Item): AsyncGenerator<SessionUpdate> {
    const { id: messageId, type } = item;
    if (item.tool) return yield* this.ofTool(item, item.tool);
    if (type === 'assistant' || type === 'thinking') {
      const sessionUpdate = type === 'assistant' ? 'agent_message_chunk' : 'agent_thought_chunk';
      for await (const { text } of this.transcript.newText(item))
        yield { sessionUpdate, messageId, content: textBlock(text) };
      return;
    }
    this.done.add(messageId);
    if (type === 'summary') yield noticeOf('The context was compacted.');
    else if (type !== 'user') yield noticeOf(forScreen(item.text, 'editor'));
    else if (item.from) yield noticeOf(`A message from ${item.from}: ${item.text}`);
    else if (!this.ownInputs.has(item.inputId ?? '')) yield* this.ofUser(item);
    yield* noticesOf(item.receipt);
  }

  private async *ofUser(item: Item): AsyncGenerator<SessionUpdate> {
    const chunk = { sessionUpdate: 'user_message_chunk', messageId: item.id } as const;
    for await (const { text } of this.transcript.newText(item)) yield { ...chunk, content: textBlock(text) };
    for (const { path } of item.attachments ?? []) {
      const { mediaType, data } = await this.client.sessions.readAttachment(this.sessionId, path);
      yield { ...chunk, content: { type: 'image', mimeType: mediaType, data } };
    }
  }

  private async *ofTool(item: Item, tool: NonNullable<Item['tool']>): AsyncGenerator<SessionUpdate> {
    const sent = this.calls.get(item.id);
    if (sent?.status === tool.status && sent.progress === tool.progress) return;
    const isOpen = tool.status === 'prepared' || tool.status === 'executing';
    if (isOpen) {
      this.calls.set(item.id, tool);
    } else {
      this.calls.delete(item.id);
      this.done.add(item.id);
    }
    // The editor is shown the result that the model saw, so the kept output is not read.
    const whole = isOpen
      ? item
      : await makeWhole(this.client, this.sessionId, { ...item, tool: { ...tool, outputLength: undefined } });
    const call = toolCallOf(whole, whole.tool ?? tool, this.workDir);
    yield sent ? { sessionUpdate: 'tool_call_update', ...call } : { sessionUpdate: 'tool_call', ...call };
    if (tool.name === 'todo_write' && call.status === 'completed') {
      const { todos } = call.rawInput as { todos: Omit<PlanEntry, 'priority'>[] };
      yield { sessionUpdate: 'plan', entries: todos.map((todo) => ({ ...todo, priority: 'medium' })) };
    }
  }
}
