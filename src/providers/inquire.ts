// Asks a server what it has and how large its window is, so that nobody has to write that in the config.

import { z } from 'zod';
import { timeoutSignal } from '../contract/countdown.ts';
import { messageOf } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { ModelFailure } from '../contract/model.ts';
import type { Address, Endpoint } from './endpoint.ts';
import { hostFailure } from './faults.ts';
import type { Vendor } from './habits.ts';
import { askJson, type ListedModel, type Login, listModels } from './models.ts';

export type { Login };

export interface ServerFacts {
  vendor?: Vendor;
  /** Those that can chat. */
  models?: string[];
  contextWindow?: number;
  /** The most that a configured window can be. */
  largestWindow?: number;
  images?: boolean;
  ollama?: Endpoint['ollama'];
  /** Why it said nothing. */
  failure?: ModelFailure;
}

/** Asks a path below the server's root, and gives the answer if it has that shape. */
type Ask = <Answer>(path: string, shape: z.ZodType<Answer>, body?: object) => Promise<Answer | undefined>;

/** Ollama's own default is 4,096 on most machines, which our first request nearly fills. More costs memory. */
const leastOllamaWindow = 32_768;

const tokens = z.number().int().positive();

/** `isNear` also tries the paths of the servers that people run themselves. */
export async function inquire(
  address: Address,
  model: string,
  login: Login,
  isNear: boolean,
): Promise<ServerFacts> {
  const signal = timeoutSignal(limits.serverAnswerMs);
  const ask: Ask = async (path, shape, body) => {
    const answer = await askJson(address, new URL(rootOf(address) + path), login, signal, body);
    return 'json' in answer ? shape.safeParse(answer.json).data : undefined;
  };
  try {
    const [list, ...own] = await Promise.all([
      listModels(address, login, signal),
      ...(model && isNear ? [ollama, llamaCpp, lmStudio].map((it) => it(ask, model)) : []),
    ]);
    const facts = own.find(Boolean);
    if ('models' in list) return { ...fromList(list.models, model), ...facts };
    // Many servers have no list, and are none the worse for it where a model is chosen.
    return facts ?? (list.failure.retryable || list.failure.kind === 'host_failed' || !model ? list : {});
  } catch (error) {
    return { failure: hostFailure(error) ?? { kind: 'config', retryable: false, message: messageOf(error) } };
  }
}

/** Where its own API lies, beside the one of the protocol. */
export function rootOf({ baseUrl }: Address): string {
  const { origin, pathname } = new URL(baseUrl);
  return origin + pathname.replace(/(\/v1(\/.*)?|\/+)$/, '');
}

function fromList(listed: ListedModel[], model: string): ServerFacts {
  const { contextWindow, owner } = listed.find(({ id }) => id === model) ?? {};
  return {
    models: listed.map(({ id }) => id).filter((id) => !/embed|rerank/i.test(id)),
    contextWindow,
    ...(owner === 'vllm' && { vendor: 'vllm', largestWindow: contextWindow }),
  };
}

async function llamaCpp(ask: Ask, model: string): Promise<ServerFacts | undefined> {
  const shape = z.object({
    default_generation_settings: z.object({ n_ctx: tokens }),
    modalities: z.object({ vision: z.boolean() }).optional(),
  });
  // A server of several models needs the name, and one of a single model passes over it.
  const props = await ask(`/props?model=${encodeURIComponent(model)}`, shape);
  const window = props?.default_generation_settings.n_ctx;
  return (
    props && {
      vendor: 'llama-cpp',
      contextWindow: window,
      largestWindow: window,
      images: props.modalities?.vision,
    }
  );
}

async function ollama(ask: Ask, model: string): Promise<ServerFacts | undefined> {
  if (!(await ask('/api/version', z.object({ version: z.string() })))) return undefined;
  const shape = z.object({
    model_info: z.record(z.string(), z.unknown()),
    parameters: z.string().default(''),
    capabilities: z.array(z.string()).optional(),
    remote_host: z.string().optional(),
  });
  const loaded = z.object({
    models: z.array(z.object({ name: z.string(), context_length: tokens.optional() })),
  });
  const [shown, running] = await Promise.all([ask('/api/show', shape, { model }), ask('/api/ps', loaded)]);
  const trained = tokens.safeParse(
    shown?.model_info[`${shown.model_info['general.architecture']}.context_length`],
  ).data;
  if (!shown || !trained) return undefined;

  const inModelfile = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters)?.[1] ?? 0);
  // Another window would load the model anew.
  const inUse =
    running?.models.find(({ name }) => [model, `${model}:latest`].includes(name))?.context_length ?? 0;
  const wanted = shown.remote_host ? trained : Math.max(leastOllamaWindow, inModelfile, inUse);
  return {
    vendor: 'ollama',
    contextWindow: Math.min(trained, wanted),
    largestWindow: trained,
    images: shown.capabilities?.includes('vision'),
    ollama: { canThink: shown.capabilities?.includes('thinking') ?? false },
  };
}

async function lmStudio(ask: Ask, model: string): Promise<ServerFacts | undefined> {
  const entry = z.object({ id: z.string(), state: z.string(), loaded_context_length: tokens.optional() });
  const found = (await ask('/api/v0/models', z.object({ data: z.array(entry) })))?.data.find(
    ({ id }) => id === model,
  );
  const window = found?.loaded_context_length;
  return found && { vendor: 'lm-studio', contextWindow: window, largestWindow: window };
}
