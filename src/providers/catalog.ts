import type { Config } from '../contract/config.ts';
import { TroupeError } from '../contract/errors.ts';
import type { SendRequest } from '../contract/model.ts';
import type { Protocol } from '../contract/provider.ts';
import { type Alias, aliases } from './aliases.ts';
import type { Endpoint } from './protocols/adapter.ts';

export interface Provider {
  name: string;
  protocol?: Protocol;
  baseUrl?: string;
  apiKeyEnv?: string;
  model?: string;
  contextWindow: number;
  maxOutputTokens?: number;
  replayReasoning: boolean;
  send: SendRequest;
}

/** An embedder's provider, or a scripted model. */
export interface CustomProvider {
  send: SendRequest;
  model?: string;
  contextWindow?: number;
  apiKeyEnv?: string;
}

type Customs = Record<string, CustomProvider>;
/** What the built-in table, the embedder and the config say of one name, the later over the earlier. */
type Declared = Alias & { name: string; send?: SendRequest };

/** Assumed where nobody says. If it is too large, the provider's overflow error still compacts. */
const defaultContextWindow = 128_000;

/** Every provider that has a name, also those that `resolveProvider` would refuse. */
export function listProviders(config: Config, custom: Customs): Provider[] {
  return namesIn(config, custom).map((name) => toProvider(declare(name, config, custom)));
}

export function resolveProvider(name: string, config: Config, custom: Customs): Provider {
  if (![aliases, custom, config.providers].some((table) => Object.hasOwn(table, name))) {
    const known = namesIn(config, custom).join(', ');
    throw configError(
      `There is no provider named ${JSON.stringify(name)}. Choose one of ${known}; or add it under "providers" in config.json.`,
    );
  }
  const declared = declare(name, config, custom);
  if (!declared.send) toEndpoint(declared);
  return toProvider(declared);
}

/** Every variable that may hold a provider's key, so that no shell is given one. */
export function keyVariables(config: Config, custom: Customs): Set<string> {
  const all = [aliases, custom, config.providers].flatMap((table) => Object.values<Alias>(table));
  return new Set(all.flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []));
}

function namesIn(config: Config, custom: Customs): string[] {
  return Object.keys({ ...aliases, ...custom, ...config.providers });
}

function declare(name: string, config: Config, custom: Customs): Declared {
  const own = <T>(table: Record<string, T>): T | undefined =>
    Object.hasOwn(table, name) ? table[name] : undefined;
  return { ...(own(custom) ?? own(aliases)), ...own(config.providers), name };
}

function toProvider(declared: Declared): Provider {
  const { name, protocol, baseUrl, apiKeyEnv, model, maxOutputTokens } = declared;
  const { contextWindow = defaultContextWindow, replayReasoning = false } = declared;
  const send = declared.send ?? overHttp(declared);
  return { name, protocol, baseUrl, apiKeyEnv, model, contextWindow, maxOutputTokens, replayReasoning, send };
}

/** Loaded by the first request, since an idle Host has no use for it. */
let sending: Promise<typeof import('./send.ts')> | undefined;

function overHttp(declared: Declared): SendRequest {
  return async (request, call) => {
    sending ??= import('./send.ts');
    return (await sending).send(toEndpoint(declared), request, call);
  };
}

function toEndpoint(declared: Declared): Endpoint {
  const { name, protocol, baseUrl } = declared;
  if (protocol === 'acp') {
    throw configError(
      `The provider "${name}" is an ACP agent, which this version of Troupe can't run. Choose another provider.`,
    );
  }
  if (protocol && baseUrl) return { ...declared, protocol, baseUrl };
  const lacks = [
    !protocol && 'a "protocol" (openai-chat, openai-responses, anthropic or google)',
    !baseUrl && 'a "baseUrl"',
  ].filter(Boolean);
  throw configError(`The provider "${name}" needs ${lacks.join(' and ')}, under "providers" in config.json.`);
}

function configError(message: string): TroupeError {
  return new TroupeError('invalid_params', message, { reason: 'config' });
}
