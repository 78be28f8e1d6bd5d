import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { JSONObject, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ModelRequest } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import type { Habits } from '../habits.ts';
import { type Adapter, apiRoot, placeholderKey } from './adapter.ts';
import { nearestLevel, thinkingBudgets } from './effort.ts';
import { callOptions, searching } from './prompt.ts';
import { generate } from './sdk.ts';

export const adapter: Adapter = (endpoint, request, exchange) => {
  const baseURL = apiRoot(endpoint.baseUrl, '/models', 'v1beta');
  return generate(
    (fetch) => createGoogleGenerativeAI({ baseURL, apiKey: placeholderKey, fetch })(request.model),
    googleOptions(endpoint, exchange.lighten(request)),
    endpoint,
    exchange,
  );
};

export function googleOptions(endpoint: Endpoint, request: ModelRequest): LanguageModelV3CallOptions {
  const thinkingConfig = thinkingOf(endpoint.habits, request);
  const options = { ...callOptions(endpoint, request), providerOptions: { google: { thinkingConfig } } };
  return searching(options, request, 'google.google_search');
}

function thinkingOf(
  { efforts = [], thinking, thinksOnlyIfAsked, leastBudget = 0 }: Habits,
  { effort }: ModelRequest,
): JSONObject | undefined {
  if (efforts.length === 0) return undefined;
  // One that does not think has no thoughts to include.
  if (effort === 'auto') return thinksOnlyIfAsked ? undefined : { includeThoughts: true };
  if (thinking !== 'budget') return { includeThoughts: true, thinkingLevel: nearestLevel(effort, efforts) };
  const thinkingBudget = Math.max(thinkingBudgets[effort], leastBudget);
  return { includeThoughts: thinkingBudget > 0, thinkingBudget };
}
