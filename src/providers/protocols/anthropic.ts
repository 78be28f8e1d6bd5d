import { createAnthropic } from '@ai-sdk/anthropic';
import { type Adapter, apiRoot, placeholderKey } from './adapter.ts';
import { anthropicOptions } from './anthropic-options.ts';
import { searching } from './prompt.ts';
import { generate } from './sdk.ts';

export const adapter: Adapter = (endpoint, request, exchange) => {
  const baseURL = apiRoot(endpoint.baseUrl, '/messages', 'v1', /\/v1$/);
  return generate(
    (fetch) => createAnthropic({ baseURL, apiKey: placeholderKey, fetch })(request.model),
    searching(
      anthropicOptions(endpoint, exchange.lighten(request)),
      request,
      'anthropic.web_search_20250305',
      { maxUses: 1 },
    ),
    endpoint,
    exchange,
  );
};
