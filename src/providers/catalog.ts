import type { Config } from '../contract/config.ts';
import { configError, TroupeError } from '../contract/errors.ts';
import { extended } from '../contract/json.ts';
import type { ModelMessage, SendRequest } from '../contract/model.ts';
import { type Launch, type Price, type Protocol, protocols } from '../contract/provider.ts';
import { type Alias, aliases, defaultContextWindow } from './built-in.ts';
import { awsVariables, cloudLoginAdvice, cloudUrl } from './cloud.ts';
import type { Address } from './endpoint.ts';
import { headerVariables } from './headers.ts';
import { fitTool } from './schema.ts';
import { Server } from './server.ts';

export interface Provider {
  name: string;
  protocol?: Protocol;
  baseUrl?: string;
  apiKeyEnv?: string;
  project?: string;
  model?: string;
  price?: Price;
  /** What the config or the table of built-in providers says. `windowOf` knows more. */
  contextWindow: number;
  replayReasoning: boolean;
  /** Set on an outside agent, which takes whole turns and no requests. */
  launch?: Launch;
  /** Set where it is reached over HTTP. */
  server?: Server;
  /** An outside agent has none. */
  send?: SendRequest;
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

/** Stands for the model that an outside agent chooses for itself. */
export const ownModel = 'default';

/** Every provider that has a name, also those that `resolveProvider` would refuse. */
export function listProviders(config: Config, custom: Customs): Provider[] {
  return namesIn(config, custom).map((name) => toProvider(declare(name, config, custom), config));
}

export function resolveProvider(name: string, config: Config, custom: Customs): Provider {
  if (![aliases, custom, config.providers].some((table) => Object.hasOwn(table, name))) {
    const known = namesIn(config, custom).join(', ');
    throw configError(
      `There is no provider named ${JSON.stringify(name)}. Choose one of ${known}; or add it under "providers" in config.json.`,
    );
  }
  const declared = declare(name, config, custom);
  const provider = toProvider(declared, config);
  if (!declared.send && !provider.launch && !provider.server) throw incomplete(declared);
  return provider;
}

export function windowOf({ provider, model }: { provider: Provider; model: string }): number {
  return provider.server?.windowOf(model) ?? provider.contextWindow;
}

export function noKey(provider: Provider): TroupeError {
  const { name, apiKeyEnv } = provider;
  const ways = `Set ${apiKeyEnv}${cloudLoginAdvice(provider)}, or run \`troupe auth login ${name}\`.`;
  return new TroupeError('credential_unavailable', `There is no key for "${name}". ${ways}`);
}

export function outsideProvider(name: string, { command, args, env }: Launch, model = ownModel): Provider {
  const facts = { name, model, contextWindow: defaultContextWindow, replayReasoning: false };
  return { ...facts, protocol: 'acp', launch: { command, args, env } };
}

/** The provider's `send`. Throws for an outside agent, which has none. */
export function senderOf({ name, send }: Provider): SendRequest {
  if (!send) throw takesNoRequests(name);
  return send;
}

export function takesNoRequests(name: string): TroupeError {
  return configError(
    `"${name}" is an outside agent, which keeps its own context and only takes turns. Choose another provider for this.`,
  );
}

/** Every variable that may hold a provider's key, so that no shell is given one. */
export function keyVariables(config: Config, custom: Customs): Set<string> {
  const all = [aliases, custom, config.providers].flatMap((table) => Object.values<Alias>(table));
  // AWS's variables serve much else, so they are a provider's key only once Bedrock is set up.
  const usesAws = Object.entries(config.providers).some(([name, it]) => (it.protocol ?? name) === 'bedrock');
  const named = all.flatMap((it) => [it.apiKeyEnv ?? [], headerVariables(it)].flat());
  return new Set(usesAws ? [...named, ...awsVariables] : named);
}

function namesIn(config: Config, custom: Customs): string[] {
  return Object.keys({ ...aliases, ...custom, ...config.providers });
}

function declare(name: string, config: Config, custom: Customs): Declared {
  const own = <T>(table: Record<string, T>): T | undefined =>
    Object.hasOwn(table, name) ? table[name] : undefined;
  const declared: Declared = { ...(own(custom) ?? own(aliases)), ...own(config.providers), name };
  declared.baseUrl ??= cloudUrl(declared);
  return declared;
}

function toProvider(declared: Declared, config: Config): Provider {
  const { name, protocol, baseUrl, apiKeyEnv, model, price, project, command } = declared;
  if (protocol === 'acp' && command) return outsideProvider(name, { ...declared, command }, model);
  const {
    usualWindow = defaultContextWindow,
    contextWindow = usualWindow,
    replayReasoning = false,
  } = declared;
  const server =
    declared.send || lacksOf(declared).length > 0 ? undefined : serverOf(declared as Address, config);
  const send: SendRequest = async (request, call) => {
    const fitted = extended(request, { tools: request.tools.map(fitTool) });
    if (server) return server.send(fitted, call);
    if (declared.send) return declared.send({ ...fitted, messages: fitted.messages.map(copyOf) }, call);
    throw incomplete(declared);
  };
  return {
    name,
    protocol,
    baseUrl,
    apiKeyEnv,
    project,
    model,
    price,
    contextWindow,
    replayReasoning,
    server,
    send,
  };
}

/** A Session's later requests have the same messages, and an embedder's provider may change those that it gets. */
function copyOf(message: ModelMessage): ModelMessage {
  if (message.role === 'assistant') return structuredClone(message);
  return { ...message, ...(message.images && { images: message.images.map((image) => ({ ...image })) }) };
}

/** A Server keeps what was learned of its provider, so it is reused until the config changes. */
const servers = new WeakMap<Config, Map<string, Server>>();

function serverOf(address: Address, config: Config): Server {
  const known = servers.get(config) ?? new Map<string, Server>();
  const server = known.get(address.name) ?? new Server({ ...vendorAt(address.baseUrl), ...address });
  servers.set(config, known.set(address.name, server));
  return server;
}

/** A provider of the user's own has a vendor's habits if it has that vendor's host. */
function vendorAt(baseUrl: string): Pick<Alias, 'vendor' | 'isHosted'> {
  const { host } = new URL(baseUrl);
  const alias = Object.values(aliases).find(
    (it) => it.isHosted && it.baseUrl && new URL(it.baseUrl).host === host,
  );
  return { vendor: alias?.vendor, isHosted: alias?.isHosted };
}

function lacksOf({ protocol, baseUrl, region }: Declared): string[] {
  if (protocol === 'acp') return ['a "command" that starts it'];
  if (protocol === 'bedrock') return region ? [] : ['a "region", such as us-east-1'];
  return [
    ...(protocol ? [] : [`a "protocol" (${protocols.join(', ')})`]),
    ...(baseUrl
      ? []
      : [protocol === 'azure' ? 'a "baseUrl", such as https://NAME.openai.azure.com' : 'a "baseUrl"']),
  ];
}

function incomplete(declared: Declared): TroupeError {
  const lacks = lacksOf(declared).join(' and ');
  return configError(`The provider "${declared.name}" needs ${lacks}, under "providers" in config.json.`);
}
