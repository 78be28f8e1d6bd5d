import type { LanguageModelV3FinishReason } from '@ai-sdk/provider';
import { messageOf, TroupeError } from '../contract/errors.ts';
import type { ModelCall, ModelOutcome, ModelRequest, ReplyPart } from '../contract/model.ts';
import { blame } from './blame.ts';
import type { Endpoint } from './endpoint.ts';
import { leastTokens } from './estimate.ts';
import { Exchange } from './exchange.ts';
import { type Fault, hostFault, streamFault, toFailure } from './faults.ts';
import { headersFor } from './headers.ts';
import type { Adapter } from './protocols/adapter.ts';
import { Reply } from './reply.ts';

type Wire = Endpoint['protocol'] | 'ollama';

const loaders: Record<Wire, () => Promise<{ adapter: Adapter }>> = {
  'openai-chat': () => import('./protocols/openai-chat.ts'),
  'openai-responses': () => import('./protocols/openai-responses.ts'),
  anthropic: () => import('./protocols/anthropic.ts'),
  google: () => import('./protocols/google.ts'),
  ollama: () => import('./protocols/ollama.ts'),
  azure: () => import('./protocols/azure.ts'),
  bedrock: () => import('./protocols/bedrock.ts'),
  vertex: () => import('./protocols/vertex.ts'),
};
/** An `import()` is slow enough to show in a turn, even of what is already loaded. */
const adapters: Partial<Record<Wire, Adapter>> = {};

/** An outcome, and what it shows of the server. */
export interface Sent {
  outcome: ModelOutcome;
  wasAnswered: boolean;
  refusedField?: string;
}

/** Makes one request, as `SendRequest` says. */
export async function send(endpoint: Endpoint, request: ModelRequest, given: ModelCall): Promise<Sent> {
  // A pasted key often brings a line break along.
  const call = { ...given, apiKey: given.apiKey?.trim() };
  const reply = new Reply(call.onDelta, endpoint.habits);
  let exchange: Exchange | undefined;
  try {
    if (call.apiKey && /[^ -~]/.test(call.apiKey)) {
      const what = 'was not asked, because its key has a character that no key has';
      const failure = toFailure({ kind: 'auth', retryable: false, what }, endpoint, call);
      return { outcome: { failure }, wasAnswered: false };
    }
    exchange = new Exchange(endpoint, call, headersFor(endpoint, call.apiKey, call.environments));
    const wire = endpoint.ollama ? 'ollama' : endpoint.protocol;
    adapters[wire] ??= (await loaders[wire]()).adapter;
    for await (const event of adapters[wire](endpoint, request, exchange)) {
      if (call.signal.aborted) break;
      if (event.type !== 'raw') exchange.noteProgress();
      reply.add(event);
      if (reply.error) break;
    }
  } catch (error) {
    reply.error ??=
      hostFault(error) ??
      (exchange?.sent === undefined ? unsent(error) : streamFault(error, endpoint.habits));
  } finally {
    exchange?.close();
  }
  call.signal.throwIfAborted();

  const wasAnswered = exchange?.wasAnswered ?? false;
  const usage = reply.usage && { usage: reply.usage };
  const found = reply.error ?? cutPrompt(endpoint, request, reply) ?? finishFault(reply, endpoint);
  // A finished reply stands even if its connection then broke. For any other, the wire's fault comes first.
  if (!found && request.purpose === 'search')
    return { outcome: { ...searched(reply), ...usage }, wasAnswered };
  if (!found) return { outcome: { parts: reply.parts, ...usage }, wasAnswered };
  const fault = exchange?.fault ?? found;
  const isOverImages = fault.blamesImages && request.messages.some((it) => 'images' in it && it.images);
  const isRefusal = fault.kind === 'invalid_request' && !isOverImages;
  const { field, sentence, blames } = isRefusal
    ? blame(fault.said ?? fault.words ?? '', request, exchange?.sent?.join('') ?? '', endpoint.protocol)
    : {};
  const advice = [sentence, fault.advice].filter(Boolean).join(' ');
  const failure = toFailure(
    { ...fault, advice, detail: exchange?.detailOf(fault), ...(blames && { blames }) },
    endpoint,
    call,
    exchange?.secrets,
  );
  return { outcome: { failure, ...usage }, wasAnswered, refusedField: field };
}

/** With no sources it did not search, and its words are from memory, which must not pass for results. */
function searched({ parts, sources }: Reply): { parts: ReplyPart[] } {
  if (sources.size === 0) return { parts: [] };
  // A cited sentence is a part of its own.
  const said = parts.map((part) => (part.type === 'assistant' ? part.text : '')).join('');
  const list = [...sources].map(([url, title]) => [title, url].filter(Boolean).join(': '));
  return { parts: [{ type: 'assistant', text: `${said}\n\nSources:\n${list.join('\n')}` }] };
}

function unsent(error: unknown): Fault {
  const words = messageOf(error);
  if (!(error instanceof TroupeError))
    return { kind: 'invalid_request', retryable: false, what: "can't be sent this request", words };
  const kind = error.code === 'credential_unavailable' ? error.code : 'config';
  return { kind, retryable: false, what: 'was not asked', words };
}

/** A model that read only the end of its prompt answers another question than the one that was asked. */
function cutPrompt({ habits }: Endpoint, request: ModelRequest, { usage }: Reply): Fault | undefined {
  if (!habits.cutsPrompts || !usage?.input || usage.input >= leastTokens(request)) return undefined;
  const what = `read only ${usage.input} tokens of a longer prompt, so its reply does not count`;
  return { kind: 'context_overflow', retryable: false, what };
}

function finishFault({ finish, usage, lastCall }: Reply, endpoint: Endpoint): Fault | undefined {
  const { contextWindow, maxOutputTokens = Infinity, habits } = endpoint;
  const { unified = 'other', raw = '' }: Partial<LanguageModelV3FinishReason> = finish ?? {};
  // A local server reports a full window as the output limit, and on one protocol reports both as a plain
  // end. So the token counts decide.
  const isFull = usage !== undefined && Math.abs(usage.total - contextWindow) <= 1;
  if (raw === 'model_context_window_exceeded' || (isFull && usage.input > usage.output)) {
    return { kind: 'context_overflow', retryable: false, what: "filled the model's window in mid-reply" };
  }
  if (unified === 'length' || isFull || (habits.isSelfHosted && Number(usage?.output) >= maxOutputTokens)) {
    const advice = 'Ask for less at once, or raise its "maxOutputTokens" in config.json.';
    const what = 'cut the reply at its output limit';
    return { kind: 'output_limit', retryable: false, what, advice, ...(lastCall && { cutCall: lastCall }) };
  }
  if (unified === 'content-filter') {
    return { kind: 'refusal', retryable: false, what: 'declined to answer', words: raw };
  }
  // Servers have many words for a plain end. Whether there are tool calls is for the content to say.
  if (unified === 'stop' || unified === 'tool-calls' || /^(stop|eos|end|tool|function)/i.test(raw))
    return undefined;
  return {
    kind: 'provider',
    retryable: true,
    what: 'ended the stream before the reply was finished',
    words: raw,
  };
}
