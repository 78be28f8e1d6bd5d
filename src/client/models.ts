// What every face says of a model, and how one becomes the default.

import { valueAt } from '../contract/config.ts';
import type { ModelList } from '../contract/methods/config.ts';
import type { ProductClient } from './product-client.ts';
import { pathOf } from './typed-config.ts';

export type KnownModel = ModelList['models'][number];

export interface ModelChoice {
  provider: string;
  model: string;
}

/** Such as "200K window · $3 in, $15 out". Prices are for a million tokens. */
export function describeModel({ contextWindow, price, subscription }: Partial<KnownModel>): string {
  const window = contextWindow
    ? `${contextWindow.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 })} window`
    : 'window unknown';
  if (price) return `${window} · ${dollars(price.input)} in, ${dollars(price.output)} out`;
  return `${window} · ${subscription ? 'paid by subscription' : 'price unknown'}`;
}

function dollars(usd: number): string {
  const minimumFractionDigits = Number.isInteger(usd) ? 0 : 2;
  return `$${usd.toLocaleString('en', { minimumFractionDigits, maximumFractionDigits: 4 })}`;
}

/** Saves it in the user's own config. It gives a warning where something else counts over that. */
export async function makeDefault(
  client: ProductClient,
  choice: ModelChoice,
  projectId?: string,
): Promise<string | undefined> {
  await client.config.patch({ ...choice });
  return overruling(client, ['model', 'provider'], projectId);
}

/** Says so if the user's own value of one of `keys` is not the one in force. */
export async function overruling(
  { config }: ProductClient,
  keys: string[],
  projectId?: string,
): Promise<string | undefined> {
  const [{ entries }, own] = await Promise.all([config.readEffective({ projectId }), config.read()]);
  const winner = entries.find(
    ({ key, value, source, from }) =>
      keys.includes(key) &&
      source !== 'user' &&
      source !== 'default' &&
      JSON.stringify(value) !== JSON.stringify(valueAt(own.value, pathOf(key))) &&
      // A list that a Project adds to names both files.
      !from?.startsWith(`${own.path} and `),
  );
  if (!winner) return undefined;
  const { key, value, source, from = 'the app that embeds the Host' } = winner;
  const where = source === 'project' ? 'in this Project' : 'on this Host';
  return `It is saved in your own config, but does not count ${where}: ${from} sets ${key} to ${JSON.stringify(value)}.`;
}
