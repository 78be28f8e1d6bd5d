import type { JSONObject } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { type Adapter, apiRoot } from './adapter.ts';
import { chatBody } from './chat-body.ts';
import { readChatStream } from './chat-stream.ts';
import { commonLevels, levelsOf, nearestLevel } from './effort.ts';

const path = '/chat/completions';

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const body = chatBody(endpoint, request, {
    ...effortFields(endpoint, request),
    ...otherFields(endpoint, request),
  });
  yield* readChatStream(
    await exchange.post(apiRoot(endpoint.baseUrl, path, 'v1') + path, 'authorization', body),
  );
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
