import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { JSONObject, LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import { type Adapter, apiRoot, type Endpoint } from './adapter.ts';
import { readChatStream } from './chat-stream.ts';
import { commonLevels, levelsOf, nearestLevel } from './effort.ts';
import { callOptions } from './prompt.ts';

const path = '/chat/completions';

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const options = callOptions(endpoint, request);
  if (endpoint.dialect === 'moonshot') fillMissingReasoning(options.prompt);
  const fields = {
    model: request.model,
    ...effortFields(endpoint, request),
    ...otherFields(endpoint, request),
  };
  const body = await writeBody({ ...options, providerOptions: { chat: fields } });

  yield* readChatStream(
    await exchange.post(apiRoot(endpoint.baseUrl, path, 'v1') + path, 'authorization', body),
  );
};

/**
 * The AI SDK writes the request, and is stopped at its `fetch`. It does not read the reply: it throws
 * on tool calls that real servers send, and its web streams cost more than the rest of a turn.
 * One instance serves every model, since making one builds its schemas.
 */
const writer = createOpenAICompatible({
  name: 'chat',
  baseURL: 'http://unused.invalid',
  includeUsage: true,
  fetch: (_, init) => Promise.reject(init?.body),
}).chatModel('unused');

async function writeBody(options: LanguageModelV3CallOptions): Promise<string> {
  const outcome = await writer.doStream(options).then(undefined, (thrown: unknown) => thrown);
  if (typeof outcome !== 'string') throw outcome;
  return outcome;
}

function effortFields({ dialect }: Endpoint, { model, effort }: ModelRequest): JSONObject {
  if (effort === 'auto') return {};
  const levels = levelsOf(model);
  if (dialect === 'dashscope') return { enable_thinking: effort !== 'off' };
  if (dialect === 'moonshot' && !levels)
    return { thinking: { type: effort === 'off' ? 'disabled' : 'enabled' } };
  return { reasoning_effort: nearestLevel(effort, levels ?? commonLevels) };
}

function otherFields({ dialect, maxOutputTokens }: Endpoint, { model }: ModelRequest): JSONObject {
  // Other models cache by themselves; Claude only when asked.
  if (dialect === 'openrouter' && model.includes('claude')) return { cache_control: { type: 'ephemeral' } };
  // OpenAI's reasoning models refuse the limit under its old name.
  return /^(gpt-[5-9]|o\d)/.test(model)
    ? { max_tokens: undefined, max_completion_tokens: maxOutputTokens }
    : {};
}

/** These vendors refuse a tool call that comes without reasoning, as another model's does. */
function fillMissingReasoning(prompt: LanguageModelV3Message[]): void {
  for (const message of prompt) {
    if (message.role !== 'assistant') continue;
    const has = (type: string): boolean => message.content.some((part) => part.type === type);
    if (has('tool-call') && !has('reasoning')) message.content.unshift({ type: 'reasoning', text: ' ' });
  }
}
