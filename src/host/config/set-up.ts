// Trying and saving a provider's address and key, and the checks that keep a key with its address.
import type { Env } from '../../contract/common.ts';
import type { Config } from '../../contract/config.ts';
import { configError } from '../../contract/errors.ts';
import { isRecord } from '../../contract/json.ts';
import type { Kept, ModelList } from '../../contract/methods/config.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { noKey, type Provider } from '../../providers/catalog.ts';
import type { HostEnvironment } from '../environment.ts';
import { hidden } from './hide.ts';
import { checkKey } from './keys.ts';
import { modelsOf } from './model-list.ts';
import type { Json } from './validate.ts';

type SetUp = ValidParams<'catalog.try'>;

/** Lists its models as it would be set up, and saves nothing. */
export async function tryProvider(
  environment: HostEnvironment,
  setUp: SetUp,
  env: Env | undefined,
): Promise<ModelList> {
  const { provider, isMoved } = proposed(environment, setUp);
  const found = setUp.key || isMoved ? undefined : await environment.findKey(provider, env);
  if (found?.source === 'missing') throw noKey(provider);
  const login = { apiKey: setUp.key ?? found?.key, environments: [env ?? {}, environment.hostEnv] };
  return modelsOf(provider, [provider.model], login);
}

/** In this order, so that at no moment is either key beside the other's address. */
export async function saveProvider(
  environment: HostEnvironment,
  setUp: SetUp,
  env: Env | undefined,
): Promise<Partial<Kept>> {
  const { provider: name, key, ...fields } = setUp;
  const { isMoved } = proposed(environment, setUp);
  // A file that would refuse the change must not cost the old key.
  environment.file.read();
  if (isMoved) await environment.keys.logout(name, env);
  if (Object.keys(fields).length > 0) await environment.file.patch({ providers: { [name]: fields } });
  return key ? environment.keys.login(name, key, env) : {};
}

function proposed(
  environment: HostEnvironment,
  { provider: name, key, ...fields }: SetUp,
): { provider: Provider; isMoved: boolean } {
  if (key) checkKey(key);
  if (fields.baseUrl?.includes(hidden))
    throw configError('A part of that address is hidden. Type all of it.');
  const config = environment.config();
  const before = environment.providers().find((it) => it.name === name);
  const entry = { ...(Object.hasOwn(config.providers, name) && config.providers[name]), ...fields };
  const provider = environment.provider(name, {
    ...config,
    providers: { ...config.providers, [name]: entry },
  });
  const isMoved = addressOf(before) !== addressOf(provider);
  // Neither can be taken back here, as a saved key can.
  const follower = entry.headers ? 'Its headers' : provider.apiKeyEnv && `A key in ${provider.apiKeyEnv}`;
  if (isMoved && before?.baseUrl && follower) {
    throw configError(
      `"${name}" keeps its address. ${follower} would be sent to the new one, so add that as a server with another name.`,
    );
  }
  return { provider, isMoved };
}

/** Refuses a patch that chooses a provider that there is not, or would send a saved key somewhere else. */
export function checkPatch(environment: HostEnvironment, patch: Json, next: Config): void {
  const providers = environment.providers(next);
  const names = providers.map(({ name }) => name);
  const fallbacks = [patch.fallbackProviders ?? []].flat().map((it) => (isRecord(it) ? it.provider : it));
  const unknown = [patch.provider, ...fallbacks].find(
    (it, at) =>
      typeof it === 'string' && !names.some((name) => it === name || (at > 0 && it.startsWith(`${name}/`))),
  );
  if (unknown) {
    throw configError(
      `The config was not changed. There is no provider named ${JSON.stringify(unknown)}. Set it up first, or choose one of ${names.join(', ')}.`,
    );
  }
  if (patch.providers === undefined) return;
  const before = environment.providers(environment.file.lastGood());
  const moved = providers.find(
    (it) =>
      it.baseUrl &&
      addressOf(it) !== addressOf(before.find(({ name }) => name === it.name)) &&
      environment.keys.find(it, undefined).source === 'login',
  );
  if (moved) {
    throw configError(
      `The config was not changed: the key that is saved for "${moved.name}" would be sent to another address. Remove that key first, and save it again afterwards.`,
    );
  }
}

function addressOf(provider: Provider | undefined): string | undefined {
  return provider?.baseUrl?.replace(/\/+$/, '');
}
