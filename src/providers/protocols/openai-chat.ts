import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { JSONObject, LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import { type Adapter, apiRoot, type Endpoint } from './adapter.ts';
import { ChatCalls } from './chat-calls.ts';
import { tidyEvents } from './chat-events.ts';
import { commonLevels, levelsOf, nearestLevel } from './effort.ts';
import { callOptions } from './prompt.ts';

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const calls = new ChatCalls();
  const model = createOpenAICompatible({
    name: 'chat',
    baseURL: apiRoot(endpoint.baseUrl, '/chat/completions', 'v1'),
    includeUsage: true,
    fetch: exchange.fetcher('authorization', tidyEvents(calls)),
    transformRequestBody: (body) => ({
      ...body,
      ...effortFields(endpoint, request),
      ...otherFields(endpoint, request),
    }),
  }).chatModel(request.model);

  const options = callOptions(endpoint, request);
  if (endpoint.dialect === 'moonshot') fillMissingReasoning(options.prompt);
  yield* (await model.doStream(options)).stream;
  yield* calls.finish();
};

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
