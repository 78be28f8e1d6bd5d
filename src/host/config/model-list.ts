// A provider's models, with what is known of their windows and prices.
import { timeoutSignal } from '../../contract/countdown.ts';
import { limits } from '../../contract/limits.ts';
import type { ModelList } from '../../contract/methods/config.ts';
import type { Provider } from '../../providers/catalog.ts';
import { type ListedModel, type Login, listModels } from '../../providers/models.ts';
import type { Pricing } from '../../providers/prices.ts';
import type { Server } from '../../providers/server.ts';

/** The `named` models, then those that the provider lists. Without a `login` it is not asked. */
export async function modelsOf(
  provider: Provider,
  named: (string | undefined)[],
  login?: Login,
): Promise<ModelList> {
  const { name, server } = provider;
  const list =
    server && login && (await listModels(server.address, login, timeoutSignal(limits.modelListMs)));
  const listed = new Map((list && 'models' in list ? list.models : []).map((it) => [it.id, it]));
  if (server && login) await askForWindows(server, [...listed.values()], login);
  const ids = new Set([...named.flatMap((id) => id ?? []), ...listed.keys()]);
  const models = await Promise.all(
    [...ids].map(async (id) => {
      await server?.loadListing(id, 'now');
      const { input, output } = provider.price ?? perMillion(await server?.pricingOf(id)) ?? {};
      return {
        id,
        listed: listed.has(id),
        contextWindow: server?.knownWindowOf(id, listed.get(id)?.contextWindow),
        price: input === undefined || output === undefined ? undefined : { input, output },
        subscription: server?.address.isSubscription || undefined,
      };
    }),
  );
  const failure = list && 'failure' in list ? list.failure : undefined;
  return { provider: name, models, error: failure?.message, errorKind: failure?.kind };
}

/** Ollama and LM Studio leave the windows out of their lists. llama.cpp might load each model that it is asked about. */
async function askForWindows(server: Server, models: ListedModel[], login: Login): Promise<void> {
  const { vendor } = server.address;
  const unsized = models.filter(
    ({ contextWindow, owner }) =>
      !contextWindow && (vendor === 'ollama' || vendor === 'lm-studio' || owner === 'library'),
  );
  await Promise.all(
    unsized.slice(0, limits.modelsAskedAbout).map(({ id }) => server.inquire(id, () => login)),
  );
}

/** By a short request, since some vendors charge more for the tokens of a long one. */
function perMillion(pricing: Pricing | undefined): { input: number; output: number } | undefined {
  if (!pricing) return undefined;
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, thought: 0, total: 1000 };
  const [input = Number.NaN, output = Number.NaN] = ['input', 'output'].map((kind) =>
    Number((pricing({ ...none, [kind]: 1000 }, Date.now()) * 1000).toPrecision(6)),
  );
  return Number.isNaN(input + output) ? undefined : { input, output };
}
