import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { JSONObject } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import { type Adapter, apiRoot, placeholderKey } from './adapter.ts';
import { levelsOf, nearestLevel, thinkingBudgets } from './effort.ts';
import { callOptions } from './prompt.ts';

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const model = createGoogleGenerativeAI({
    baseURL: apiRoot(endpoint.baseUrl, '/models', 'v1beta'),
    apiKey: placeholderKey,
    fetch: exchange.fetcher('x-goog-api-key'),
  })(request.model);

  const { stream } = await model.doStream({
    ...callOptions(endpoint, request),
    providerOptions: { google: { thinkingConfig: thinkingConfig(request) } },
  });
  yield* stream;
};

function thinkingConfig({ model, effort }: ModelRequest): JSONObject | undefined {
  const levels = levelsOf(model) ?? [];
  if (levels.length === 0) return undefined;
  // Flash-Lite 2.5 does not think unless it is given a budget, and then has no thoughts to include.
  if (effort === 'auto') return model.includes('2.5-flash-lite') ? undefined : { includeThoughts: true };
  if (!model.includes('gemini-2.5'))
    return { includeThoughts: true, thinkingLevel: nearestLevel(effort, levels) };
  // Pro can't stop thinking; this is the least that it takes.
  const thinkingBudget = Math.max(thinkingBudgets[effort], model.includes('-pro') ? 128 : 0);
  return { includeThoughts: thinkingBudget > 0, thinkingBudget };
}
