import { randomUUID } from 'node:crypto';
import type { Env } from '../../contract/common.ts';
import { timeoutSignal } from '../../contract/countdown.ts';
import { configError, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result, ValidParams } from '../../contract/methods/table.ts';
import type { ModelFailure, ModelRequest } from '../../contract/model.ts';
import { redact } from '../../contract/text.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { aliases } from '../../providers/built-in.ts';
import { noKey, type Provider, senderOf } from '../../providers/catalog.ts';
import type { Choice } from '../../providers/model-name.ts';
import type { Login } from '../../providers/models.ts';
import { explained, ownFaultOf } from '../../system/own-fault.ts';
import type { HostCore } from '../core.ts';
import type { HostParts } from '../host-parts.ts';
import { hideSecrets } from './hide.ts';
import { modelsOf } from './model-list.ts';

type Probe = Result<'catalog.probe'>;
type Caller = { owner: string; env: Env | undefined };

/** The models that the config names for a provider, then those that the provider lists. */
export async function models(
  host: HostCore,
  params: ValidParams<'catalog.models'>,
  env: Env | undefined,
): Promise<Result<'catalog.models'>> {
  const { provider, model } = chosen(host, params);
  const named = [model, provider.model];
  if (!provider.server || params.ask === false) return modelsOf(provider, named);
  try {
    if (!isInUse(host, provider)) {
      throw new Error(
        `"${provider.name}" was not asked, as nothing chooses it. Choose it, log in to it, or name it under "providers".`,
      );
    }
    return await modelsOf(provider, named, await loginOf(host, provider, env));
  } catch (error) {
    return { ...(await modelsOf(provider, named)), error: explained(error) };
  }
}

export function providers(host: HostCore, env: Env | undefined): Result<'catalog.providers'> {
  const { environment } = host;
  const chosen = environment.split(environment.config()).provider;
  return environment.providers().map((provider) => {
    const { name, protocol, model, contextWindow, apiKeyEnv } = provider;
    const { baseUrl } = hideSecrets({ baseUrl: provider.baseUrl }, []);
    const { source: keySource, keptIn } = environment.keys.find(provider, env);
    return {
      name,
      protocol,
      baseUrl,
      model,
      contextWindow,
      apiKeyEnv,
      keySource,
      keptIn,
      chosen: name === chosen,
      inUse: isInUse(host, provider),
      group: groupOf(provider),
    };
  });
}

function groupOf({ name, protocol }: Provider): Result<'catalog.providers'>[number]['group'] {
  if (protocol === 'acp') return 'agent';
  if (!Object.hasOwn(aliases, name)) return 'own';
  return aliases[name]?.isHosted ? 'hosted' : 'local';
}

/** It may cost money, so it is noted before it is sent, and one `requestId` is never sent twice. */
export async function probe(
  host: HostParts,
  { requestId, ...asked }: ValidParams<'catalog.probe'>,
  caller: Caller,
): Promise<Probe> {
  host.exits.requireStaying(caller.owner);
  const { provider, model: usual } = chosen(host, asked);
  const model = usual ?? (await onlyModel(host, provider, caller.env));
  if (provider.protocol === 'acp')
    throw configError(`"${provider.name}" is an agent, not a model. Try it with a prompt.`);
  if (!model)
    throw configError(`No model is chosen for "${provider.name}". Name one, or set "model" in config.json.`);
  const login = await loginOf(host, provider, caller.env);
  // One that an Exit cut off says nothing of its provider.
  const stayed = (): void => host.exits.requireStaying(caller.owner);
  if (!requestId) return send(host, provider, model, login, caller).finally(stayed);

  const { store } = host.services;
  const key = `probe ${requestId}`;
  const keep = (result: Probe): Promise<void> =>
    store.batch.put('meta', { key, value: JSON.stringify(result) }).done;
  return host.locks.hold(key, async () => {
    const stored = await store.read.get('meta', key);
    if (stored) {
      const before: Probe = JSON.parse(stored.value);
      if (before.provider === provider.name && before.model === model) return before;
      throw new TroupeError('conflict', 'That requestId was used for another probe. Give a new one.');
    }
    const error = { kind: 'host_lost', message: 'The Host was lost before the answer came.' } as const;
    await keep({ provider: provider.name, model, ok: false, error });
    const result = await send(host, provider, model, login, caller);
    await keep(result);
    stayed();
    return result;
  });
}

async function send(
  { environment, exits }: HostParts,
  provider: Provider,
  model: string,
  login: Login,
  { owner, env }: Caller,
): Promise<Probe> {
  const { effort, timeouts } = environment.config();
  const request: ModelRequest = {
    sessionId: randomUUID(),
    purpose: 'primary',
    model,
    effort,
    system: 'This is a test of the connection.',
    messages: [{ role: 'user', text: 'Reply with the one word OK.' }],
    tools: [],
  };
  const signal = timeoutSignal(limits.probeMs);
  const startedAt = performance.now();
  const end = (failure?: Omit<ModelFailure, 'retryable'>): Probe => ({
    provider: provider.name,
    model,
    ok: !failure,
    durationMs: Math.round(performance.now() - startedAt),
    // An embedder's provider may quote its key.
    error: failure && {
      kind: failure.kind,
      message: redact(failure.message, environment.secrets(env).values),
    },
  });
  try {
    await provider.server?.inquire(model, () => login);
    exits.requireStaying(owner);
    const sending = exits.clientTasks.run(owner, (left) =>
      senderOf(provider)(request, {
        ...login,
        signal: AbortSignal.any([signal, left]),
        timeouts,
        onDelta() {},
      }),
    );
    const outcome = await unlessAborted(sending, signal);
    return { ...end('failure' in outcome ? outcome.failure : undefined), usage: outcome.usage };
  } catch (error) {
    if (!signal.aborted)
      return end({ kind: ownFaultOf(error) ? 'host_failed' : 'provider', message: explained(error) });
    return end({
      kind: 'timeout',
      message: `"${provider.name}" gave no reply in ${limits.probeMs / 1000} s (probeMs).`,
    });
  }
}

async function onlyModel(
  host: HostCore,
  provider: Provider,
  env: Env | undefined,
): Promise<string | undefined> {
  const login = await loginOf(host, provider, env);
  await provider.server?.inquire('', () => login);
  const models = provider.server?.offered.models;
  return models?.length === 1 ? models[0] : undefined;
}

function chosen({ environment }: HostCore, asked: Choice): { provider: Provider; model?: string } {
  const named = environment.split(asked, environment.settingsOf({}).provider);
  const { provider, model } = environment.settingsOf({
    ...(named.provider && { provider: named.provider }),
    ...(named.model && { model: named.model }),
  });
  if (!provider) throw configError('No provider is chosen. Name one, or set "provider" in config.json.');
  return { provider: environment.provider(provider), model };
}

/** A key that merely lies in the environment is no leave to call its vendor. */
function isInUse({ environment, sessions }: HostCore, provider: Provider): boolean {
  const config = environment.config();
  const names = [
    environment.settingsOf({}).provider,
    ...Object.keys(config.providers),
    ...environment.fallbacks().map((it) => it.provider),
    ...sessions.loaded.map(({ settings }) => settings.current().provider),
  ];
  return names.includes(provider.name) || environment.keys.find(provider, undefined).source === 'login';
}

async function loginOf({ environment }: HostCore, provider: Provider, env: Env | undefined): Promise<Login> {
  const { key, source } = await environment.findKey(provider, env);
  if (source === 'missing') throw noKey(provider);
  return { apiKey: key, environments: [env ?? {}, environment.hostEnv] };
}
