import { z } from 'zod';
import { build } from '../contract/build.ts';
import { limits } from '../contract/limits.ts';
import { aliases } from './aliases.ts';
import type { Endpoint } from './endpoint.ts';
import { type Fault, httpFault, networkFault, toFailure } from './faults.ts';
import { get } from './http.ts';
import { apiRoot } from './protocols/adapter.ts';

export interface ListedModel {
  id: string;
  contextWindow?: number;
}

const tokens = z.number().int().positive().optional().catch(undefined);
const entry = z.object({
  id: z.string().optional(),
  name: z.string().optional().catch(undefined),
  supportedGenerationMethods: z.array(z.string()).optional(),
  // Each kind of server has its own word for the window.
  context_length: tokens,
  max_model_len: tokens,
  max_input_tokens: tokens,
  inputTokenLimit: tokens,
});
const entries = z.array(entry);
const list = z.union([
  z.object({ data: entries.nullable() }).transform(({ data }) => data ?? []),
  z.object({ models: entries }).transform(({ models }) => models),
  entries,
]);

/** Asks a provider which models it has, which costs nothing. What it throws holds no key. */
export async function listModels(endpoint: Endpoint, key: string | undefined): Promise<ListedModel[]> {
  const found = await download(endpoint, key);
  if (!Array.isArray(found)) throw new Error(toFailure(found, endpoint, { apiKey: key }).message);
  return found.flatMap((it) => {
    const id = it.id ?? it.name?.replace(/^models\//, '');
    const canChat = it.supportedGenerationMethods?.includes('generateContent') ?? true;
    const contextWindow = it.context_length ?? it.max_model_len ?? it.max_input_tokens ?? it.inputTokenLimit;
    return id && id.length <= limits.nameLength && canChat ? { id, contextWindow } : [];
  });
}

async function download(
  endpoint: Endpoint,
  key: string | undefined,
): Promise<z.infer<typeof entries> | Fault> {
  const { url, headers } = requestFor(endpoint, key);
  const signal = AbortSignal.timeout(limits.modelListMs);
  const refused = (what: string): Fault => ({ kind: 'provider', retryable: false, what });
  try {
    const response = await get({ url, headers, signal });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > limits.modelListBytes) return refused('sent too long a list of models (modelListBytes)');
      chunks.push(chunk);
    }
    const body = new TextDecoder().decode(Buffer.concat(chunks));
    if (response.statusCode === 404) return refused(`has no list of models at ${url.origin}${url.pathname}`);
    if (response.statusCode >= 300) return httpFault(response.statusCode, response.headers, body);
    return list.parse(JSON.parse(body));
  } catch (error) {
    if (signal.aborted) return refused(`sent no list of models in ${limits.modelListMs / 1000} s`);
    const isJunk = error instanceof SyntaxError || error instanceof z.ZodError;
    return isJunk ? refused('answered, but not with a list of models') : networkFault(error, url.origin);
  }
}

/** A page of 1,000 is the most that the two protocols with pages allow, and more than either vendor has. */
function requestFor(
  { name, protocol, baseUrl }: Endpoint,
  key = '',
): { url: URL; headers: Record<string, string> } {
  const bearer = { authorization: key && `Bearer ${key}` };
  const { root, query, headers } = {
    'openai-chat': { root: apiRoot(baseUrl, '/chat/completions', 'v1'), query: '', headers: bearer },
    'openai-responses': { root: apiRoot(baseUrl, '/responses', 'v1'), query: '', headers: bearer },
    anthropic: {
      root: apiRoot(baseUrl, '/messages', 'v1', /\/v1$/),
      query: '?limit=1000',
      headers: {
        'anthropic-version': '2023-06-01',
        ...(aliases[name]?.bearer ? bearer : { 'x-api-key': key }),
      },
    },
    google: {
      root: apiRoot(baseUrl, '/models', 'v1beta'),
      query: '?pageSize=1000',
      headers: { 'x-goog-api-key': key },
    },
  }[protocol];
  const url = new URL(`${root}/models${query}`);
  for (const [param, value] of new URL(baseUrl).searchParams) url.searchParams.set(param, value);
  const all = Object.entries({ ...headers, 'user-agent': `troupe/${build.version}` });
  return { url, headers: Object.fromEntries(all.filter(([, value]) => value)) };
}
