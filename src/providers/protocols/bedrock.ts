import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createBedrockAnthropic } from '@ai-sdk/amazon-bedrock/anthropic';
import { awsLogin } from '../cloud.ts';
import { type Adapter, placeholderKey } from './adapter.ts';
import { anthropicOptions } from './anthropic-options.ts';
import { commonLevels, nearestLevel } from './effort.ts';
import { callOptions } from './prompt.ts';
import { generate } from './sdk.ts';

/** Claude speaks its own protocol there, and every other model Converse. */
export const adapter: Adapter = (endpoint, request, exchange) => {
  const { model, effort } = request;
  const { apiKey, environments = [] } = exchange.call;
  const login = apiKey ? undefined : environments.map(awsLogin).find(Boolean);
  exchange.secrets.push(...Object.values(login ?? {}));
  const { origin, pathname } = new URL(endpoint.baseUrl);
  // With an empty key the AI SDK signs the request, and looks for no key in the environment.
  const settings = {
    baseURL: origin + pathname,
    region: endpoint.region,
    apiKey: login ? '' : placeholderKey,
    ...login,
  };
  const wiring = {
    passes: login && /^(authorization|x-amz-)/,
    streamType: 'application/vnd.amazon.eventstream',
  };
  // A signature is of the whole body.
  const light = login ? request : exchange.lighten(request);

  if (endpoint.habits.maker === 'anthropic') {
    const options = anthropicOptions(endpoint, light);
    return generate(
      (fetch) => createBedrockAnthropic({ ...settings, fetch })(model),
      options,
      endpoint,
      exchange,
      wiring,
    );
  }
  const level = effort === 'auto' ? undefined : nearestLevel(effort, endpoint.habits.efforts ?? commonLevels);
  const reasoningConfig =
    level && level !== 'none' ? { type: 'enabled', maxReasoningEffort: level } : undefined;
  const options = { ...callOptions(endpoint, light), providerOptions: { bedrock: { reasoningConfig } } };
  return generate(
    (fetch) => createAmazonBedrock({ ...settings, fetch })(model),
    options,
    endpoint,
    exchange,
    wiring,
  );
};
