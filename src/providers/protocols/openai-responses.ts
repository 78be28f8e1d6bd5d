import { createOpenAI } from '@ai-sdk/openai';
import type { JSONObject } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import { head } from '../../contract/text.ts';
import { type Adapter, apiRoot, placeholderKey } from './adapter.ts';
import { commonLevels, levelsOf, nearestLevel } from './effort.ts';
import { callOptions } from './prompt.ts';

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const model = createOpenAI({
    baseURL: apiRoot(endpoint.baseUrl, '/responses', 'v1'),
    apiKey: placeholderKey,
    fetch: exchange.fetcher('authorization'),
  }).responses(request.model);

  const options = callOptions(endpoint, request);
  const { stream } = await model.doStream({
    ...options,
    includeRawChunks: true,
    // Left to itself the API makes a schema strict, and so every optional argument required.
    tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
    providerOptions: {
      openai: {
        // The history is ours. The AI SDK then asks for the reasoning, encrypted, to send it back.
        store: false,
        promptCacheKey: head(request.sessionId, 64),
        ...reasoning(request),
      },
    },
  });

  // The AI SDK overlooks the status, and takes an incomplete reply that gives no reason for a whole one.
  let status: unknown;
  for await (const event of stream) {
    if (event.type === 'raw')
      status = (event.rawValue as { response?: { status?: unknown } })?.response?.status;
    const isCut =
      event.type === 'finish' && status === 'incomplete' && event.finishReason.unified !== 'content-filter';
    yield isCut ? { ...event, finishReason: { ...event.finishReason, unified: 'length' } } : event;
  }
};

function reasoning({ model, effort }: ModelRequest): JSONObject {
  const known = levelsOf(model);
  const level = effort === 'auto' ? undefined : nearestLevel(effort, known ?? commonLevels);
  if (!level) return {};
  return {
    reasoningEffort: level,
    reasoningSummary: level === 'none' ? undefined : 'auto',
    // The AI SDK takes only OpenAI's own models for ones that reason.
    forceReasoning: true,
    systemMessageMode: known ? 'developer' : 'system',
  };
}
