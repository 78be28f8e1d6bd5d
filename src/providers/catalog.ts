import type { Config } from '../contract/config.ts';
import { configError, type TroupeError } from '../contract/errors.ts';
import type { SendRequest } from '../contract/model.ts';
import type { Launch, Protocol } from '../contract/provider.ts';
import { type Alias, aliases } from './aliases.ts';
import type { Endpoint } from './endpoint.ts';

export interface Provider {
  name: string;
  protocol?: Protocol;
  baseUrl?: string;
  apiKeyEnv?: string;
  model?: string;
  contextWindow: number;
  maxOutputTokens?: number;
  replayReasoning: boolean;
  /** Set on an outside agent, which takes whole turns and no requests. */
  launch?: Launch;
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

/** Stands for the model that an outside agent chooses for itself. */
export const ownModel = 'default';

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
  const provider = toProvider(declared);
  if (!declared.send && !provider.launch) toEndpoint(declared);
  return provider;
}

export function outsideProvider(name: string, { command, args, env }: Launch, model = ownModel): Provider {
  const send: SendRequest = async () => {
    throw takesNoRequests(name);
  };
  const facts = { name, model, contextWindow: defaultContextWindow, replayReasoning: false };
  return { ...facts, protocol: 'acp', launch: { command, args, env }, send };
}

export function takesNoRequests(name: string): TroupeError {
  return configError(
    `"${name}" is an outside agent, which keeps its own context and only takes turns. Choose another provider for this.`,
  );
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
  const { name, protocol, baseUrl, apiKeyEnv, model, maxOutputTokens, command } = declared;
  if (protocol === 'acp' && command) return outsideProvider(name, { ...declared, command }, model);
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
      `The provider "${name}" needs a "command" that starts it, under "providers" in config.json.`,
    );
  }
  if (protocol && baseUrl) return { ...declared, protocol, baseUrl };
  const lacks = [
    !protocol && 'a "protocol" (openai-chat, openai-responses, anthropic, google or acp)',
    !baseUrl && 'a "baseUrl"',
  ].filter(Boolean);
  throw configError(`The provider "${name}" needs ${lacks.join(' and ')}, under "providers" in config.json.`);
}
