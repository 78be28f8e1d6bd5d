import type { LanguageModelV3FinishReason } from '@ai-sdk/provider';
import { messageOf } from '../contract/errors.ts';
import type { ModelCall, ModelOutcome, ModelRequest } from '../contract/model.ts';
import type { Endpoint } from './endpoint.ts';
import { Exchange } from './exchange.ts';
import { type Fault, streamFault, toFailure } from './faults.ts';
import type { Adapter } from './protocols/adapter.ts';
import { Reply } from './reply.ts';

const loaders: Record<Endpoint['protocol'], () => Promise<{ adapter: Adapter }>> = {
  'openai-chat': () => import('./protocols/openai-chat.ts'),
  'openai-responses': () => import('./protocols/openai-responses.ts'),
  anthropic: () => import('./protocols/anthropic.ts'),
  google: () => import('./protocols/google.ts'),
};
/** An `import()` is slow enough to show in a turn, even of what is already loaded. */
const adapters: Partial<Record<Endpoint['protocol'], Adapter>> = {};

/** Makes one request, as `SendRequest` says. */
export async function send(
  endpoint: Endpoint,
  request: ModelRequest,
  call: ModelCall,
): Promise<ModelOutcome> {
  const { isKeyLeased } = call;
  // A pasted key often brings a line break along.
  const apiKey = call.apiKey?.trim();
  if (apiKey && /[^ -~]/.test(apiKey)) {
    const what = 'was not asked, because its key has a character that no key has';
    return { failure: toFailure({ kind: 'auth', retryable: false, what }, endpoint, { isKeyLeased }) };
  }

  const exchange = new Exchange(endpoint, { ...call, apiKey });
  const reply = new Reply(call.onDelta);
  try {
    const adapter = adapters[endpoint.protocol] ?? (await loaders[endpoint.protocol]()).adapter;
    adapters[endpoint.protocol] = adapter;
    for await (const event of adapter(endpoint, request, exchange)) {
      if (call.signal.aborted) break;
      reply.add(event);
      if (reply.error) break;
    }
  } catch (error) {
    reply.error ??= exchange.wasSent
      ? streamFault(error)
      : {
          kind: 'invalid_request',
          retryable: false,
          what: "can't be sent this request",
          words: messageOf(error),
        };
  } finally {
    exchange.close();
  }
  call.signal.throwIfAborted();

  const usage = reply.usage && { usage: reply.usage };
  const fault = reply.error ?? finishFault(reply.finish);
  // A reply that finished stands, whatever then befell its connection. One that did not is best explained by that.
  if (!fault) return { parts: reply.parts, ...usage };
  return { failure: toFailure(exchange.fault ?? fault, endpoint, { apiKey, isKeyLeased }), ...usage };
}

function finishFault({
  unified = 'other',
  raw = '',
}: Partial<LanguageModelV3FinishReason> = {}): Fault | undefined {
  if (raw === 'model_context_window_exceeded') {
    return { kind: 'context_overflow', retryable: false, what: "filled the model's window in mid-reply" };
  }
  if (unified === 'length') {
    const advice = 'Ask for less at once, or raise its "maxOutputTokens" in config.json.';
    return { kind: 'output_limit', retryable: false, what: 'cut the reply at its output limit', advice };
  }
  if (unified === 'content-filter') {
    return {
      kind: 'refusal',
      retryable: false,
      what: 'declined to answer',
      words: raw,
    };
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
