import type * as acp from '@agentclientprotocol/sdk';
import { Countdown } from '../../contract/countdown.ts';
import type { Origin } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import type { RunError } from '../../contract/run.ts';
import { redact } from '../../contract/text.ts';
import type { Listener } from '../../providers/protocols/acp.ts';
import type { Drafts } from '../drafts.ts';
import type { TurnWork } from '../run/hand-over.ts';
import { OutsideCall } from './call.ts';
import { permit } from './permission.ts';

/** Text that is streaming. */
interface Passage {
  type: 'assistant' | 'thinking';
  messageId?: string | null;
  text: string;
  drafts: Drafts;
}

const tooManyCalls: RunError = {
  kind: 'output_limit',
  message: `made more than ${limits.outsideCallsPerTurn} tool calls in one turn (outsideCallsPerTurn).`,
};

/** What an outside agent reports in one turn, written to the Session in the order that it came. */
export class Report implements Listener {
  /** What it said last, after any calls. */
  result: { text: string; entryId?: string } = { text: '' };
  readonly calls: OutsideCall[] = [];
  readonly #latest = new Map<string, OutsideCall>();
  readonly #over = new AbortController();
  readonly #silence: Countdown | undefined;
  #passage: Passage | undefined;
  #hasCalledSince = true;

  constructor(
    private readonly work: TurnWork,
    private readonly origin: Origin,
    private readonly secrets: readonly string[],
    private readonly onFault: (fault: RunError) => void,
  ) {
    const { services, interactions } = work.run.session;
    // Not `idleMs`: each pause may be the whole wait for a request of its own.
    const { firstByteMs } = services.environment.config().timeouts;
    const mute: RunError = {
      kind: 'timeout',
      message: `said nothing for ${firstByteMs / 1000} s (timeouts.firstByteMs).`,
    };
    const onSilence = (): unknown => (interactions.size > 0 ? this.#silence?.refresh() : onFault(mute));
    this.#silence = firstByteMs ? new Countdown(firstByteMs, onSilence) : undefined;
  }

  get isTidy(): boolean {
    return !this.calls.some(({ isOpen }) => isOpen);
  }

  update(reported: acp.SessionUpdate): void {
    this.#silence?.refresh();
    const update = this.#withoutSecrets(reported);
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        this.#write(update.sessionUpdate === 'agent_message_chunk' ? 'assistant' : 'thinking', update);
        break;
      case 'tool_call':
        // An id that comes again after its call's end is another call.
        if (this.#latest.get(update.toolCallId)?.hasRun) this.#latest.delete(update.toolCallId);
        this.#note(update);
        break;
      case 'tool_call_update':
        this.#note(update);
    }
  }

  async permit(
    request: acp.RequestPermissionRequest,
    taken: AbortSignal,
  ): Promise<acp.RequestPermissionOutcome> {
    const { toolCall, options } = this.#withoutSecrets(request);
    const call = this.#note(toolCall);
    if (!call) return { outcome: 'cancelled' };
    const signal = AbortSignal.any([taken, this.work.signal, this.#over.signal]);
    return permit(this.work.run, call, options, signal).finally(() => this.#silence?.refresh());
  }

  /** Makes an entry of the text that was streaming. Text that is left so is kept by the Run, as partial. */
  endPassage(): void {
    const passage = this.#passage;
    this.#passage = undefined;
    if (!passage || this.work.signal.aborted) return;
    const { session, runId } = this.work.run;
    const { type, drafts } = passage;
    const content = { type, text: redact(passage.text, this.secrets), origin: this.origin, runId };
    const { id: entryId, text } = session.transcript.append(content, drafts.finish(1)[0]);
    if (type === 'thinking') return;
    this.result = { text: this.#hasCalledSince ? text : `${this.result.text}\n\n${text}`, entryId };
    this.#hasCalledSince = false;
  }

  async finish(): Promise<void> {
    this.#silence?.stop();
    await Promise.all(this.calls.map((call) => call.finish()));
    this.#over.abort();
  }

  #write(type: Passage['type'], { content, messageId }: acp.ContentChunk): void {
    const text =
      content.type === 'text'
        ? content.text
        : `[${'uri' in content && content.uri ? content.uri : content.type}]`;
    if (!text || this.work.signal.aborted) return;
    if (this.#passage?.type !== type || this.#passage.messageId !== messageId) this.endPassage();
    this.#passage ??= { type, messageId, text: '', drafts: this.work.newDrafts(this.origin) };
    this.#passage.text += text;
    this.#passage.drafts.add({ index: 0, type, text });
  }

  #note(update: acp.ToolCallUpdate): OutsideCall | undefined {
    let call = this.#latest.get(update.toolCallId);
    if (!call) {
      if (this.calls.length >= limits.outsideCallsPerTurn) return void this.onFault(tooManyCalls);
      this.endPassage();
      this.#hasCalledSince = true;
      call = new OutsideCall(update.toolCallId, this.work.run, this.origin);
      this.calls.push(call);
      this.#latest.set(update.toolCallId, call);
    }
    call.update(update);
    return call;
  }

  /** It is given no key, but nothing keeps it from reading one. */
  #withoutSecrets<Message>(message: Message): Message {
    return JSON.parse(redact(JSON.stringify(message), this.secrets));
  }
}
