import { z } from 'zod';
import { limits } from '../contract/limits.ts';
import type { ModelCall, ModelFailure } from '../contract/model.ts';
import type { Address } from './endpoint.ts';
import { detailOf } from './error-detail.ts';
import { type Fault, httpFault, networkFault, parseSaid, toFailure } from './faults.ts';
import { headersFor } from './headers.ts';
import { get, post } from './http.ts';
import { apiRoot } from './protocols/adapter.ts';

export type Login = Pick<ModelCall, 'apiKey' | 'environments'>;

export interface ListedModel {
  id: string;
  contextWindow?: number;
  owner?: string;
}

const tokens = z.number().int().positive().optional().catch(undefined);
const entry = z.object({
  id: z.string().optional(),
  name: z.string().optional().catch(undefined),
  owned_by: z.string().optional().catch(undefined),
  supportedGenerationMethods: z.array(z.string()).optional(),
  // Each kind of server has its own word for the window.
  context_length: tokens,
  context_window: tokens,
  max_context_length: tokens,
  max_model_len: tokens,
  max_input_tokens: tokens,
  inputTokenLimit: tokens,
  meta: z.object({ n_ctx: tokens }).optional().catch(undefined),
});
const entries = z.array(entry);
const list = z.union([
  z.object({ data: entries.nullable() }).transform(({ data }) => data ?? []),
  z.object({ models: entries }).transform(({ models }) => models),
  entries,
]);

const refused = (what: string): Fault => ({ kind: 'config', retryable: false, what });

/** Asks a provider which models it has, which costs nothing. */
export async function listModels(
  address: Address,
  login: Login,
  signal: AbortSignal,
): Promise<{ models: ListedModel[] } | { failure: ModelFailure }> {
  const url = listUrl(address);
  const answer = url
    ? await askJson(address, url, login, signal)
    : refused('has no list of models to ask for');
  const found = 'json' in answer ? list.safeParse(answer.json).data : undefined;
  if (!found) {
    const fault = 'json' in answer ? refused('answered, but not with a list of models') : answer;
    return { failure: toFailure(fault, address, login) };
  }
  const models = found.flatMap((it) => {
    const id = it.id ?? it.name?.replace(/^models\//, '');
    const canChat = it.supportedGenerationMethods?.includes('generateContent') ?? true;
    const contextWindow =
      it.meta?.n_ctx ??
      it.context_length ??
      it.context_window ??
      it.max_model_len ??
      it.max_context_length ??
      it.max_input_tokens ??
      it.inputTokenLimit;
    return id && id.length <= limits.nameLength && canChat ? { id, contextWindow, owner: it.owned_by } : [];
  });
  return { models };
}

/** One question about models: a GET, or with a `question` a POST. */
export async function askJson(
  address: Address,
  url: URL,
  { apiKey, environments }: Login,
  signal: AbortSignal,
  question?: object,
): Promise<{ json: unknown } | Fault> {
  for (const [param, value] of new URL(address.baseUrl).searchParams) url.searchParams.set(param, value);
  const headers = {
    ...(address.protocol === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...(question && { 'content-type': 'application/json' }),
    ...headersFor(address, apiKey, environments),
  };
  try {
    const request = { url, headers, signal };
    const response = await (question ? post({ ...request, body: [JSON.stringify(question)] }) : get(request));
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > limits.modelListBytes) return refused('sent too long a list of models (modelListBytes)');
      chunks.push(chunk);
    }
    const body = new TextDecoder().decode(Buffer.concat(chunks));
    if (response.statusCode === 404) return refused(`has no list of models at ${url.origin}${url.pathname}`);
    if (response.statusCode >= 300) {
      const { statusCode, headers } = response;
      return {
        ...httpFault(statusCode, headers, body),
        detail: detailOf(statusCode, headers, parseSaid(body)),
      };
    }
    return { json: parseSaid(body) };
  } catch (error) {
    if (signal.aborted) return { kind: 'timeout', retryable: true, what: 'sent no list of models in time' };
    return networkFault(error, url.origin);
  }
}

/** A page of 1,000 is the most that the two protocols with pages allow, and more than either vendor has. */
function listUrl({ protocol, baseUrl }: Address): URL | undefined {
  switch (protocol) {
    case 'openai-chat':
      return new URL(`${apiRoot(baseUrl, '/chat/completions', 'v1')}/models`);
    case 'openai-responses':
      return new URL(`${apiRoot(baseUrl, '/responses', 'v1')}/models`);
    case 'anthropic':
      return new URL(`${apiRoot(baseUrl, '/messages', 'v1', /\/v1$/)}/models?limit=1000`);
    case 'google':
      return new URL(`${apiRoot(baseUrl, '/models', 'v1beta')}/models?pageSize=1000`);
    default:
      // The clouds list what an account may call through other APIs, with other rights.
      return undefined;
  }
}
