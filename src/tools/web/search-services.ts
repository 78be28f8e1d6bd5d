// How each search service is asked, and how its answer is read.
import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { head, oneLine } from '../../contract/text.ts';
import type { Sending } from './download.ts';

interface SearchService {
  /** Unless the config gives another. */
  url: string;
  request(address: URL, query: string, key: string | undefined): Sending & { url: URL };
  /** Empty where nothing was found. */
  read(body: string): string;
  /** For an HTTP status with a usual cause. */
  advice: Record<number, string>;
}

const hit = z.object({
  url: z.string(),
  title: z.string().nullish(),
  content: z.string().nullish(),
  description: z.string().nullish(),
});

const mcpAnswer = z.object({
  result: z
    .object({ content: z.array(z.object({ text: z.string().optional() })), isError: z.boolean().optional() })
    .optional(),
  error: z.object({ message: z.string() }).optional(),
});

const wrongKey = 'Check the key in the variable that webSearch.apiKeyEnv names.';

export const searchServices: Record<'searxng' | 'brave' | 'exa', SearchService> = {
  searxng: {
    url: 'http://localhost:8080',
    request(address, q) {
      const url = withParams(address, { q, format: 'json' });
      url.pathname = url.pathname.replace(/(\/search)?\/*$/, '/search');
      return { url };
    },
    read(body) {
      const answer = z.object({
        results: z.array(hit),
        unresponsive_engines: z.array(z.unknown()).optional(),
      });
      const { results, unresponsive_engines: silent = [] } = parse(answer, body);
      if (results.length === 0 && silent.length > 0)
        throw new Error(`its engines did not answer: ${head(silent.join('; '), limits.previewLength)}`);
      return listOf(results);
    },
    advice: { 403: 'Add json to search.formats in its settings.yml.' },
  },
  brave: {
    url: 'https://api.search.brave.com/res/v1/web/search',
    request(address, q, key) {
      if (!key) throw new Error(`there is no key. ${wrongKey}`);
      const params = { q, count: String(limits.webResults), text_decorations: 'false' };
      const headers = { accept: 'application/json', 'x-subscription-token': key };
      return { url: withParams(address, params), headers };
    },
    read: (body) =>
      listOf(
        parse(z.object({ web: z.object({ results: z.array(hit) }).optional() }), body).web?.results ?? [],
      ),
    advice: { 401: wrongKey, 422: wrongKey, 429: "Its plan's limit is reached." },
  },
  // A public MCP server, which takes a call with no handshake.
  exa: {
    url: 'https://mcp.exa.ai/mcp',
    request(url, query) {
      const params = { name: 'web_search_exa', arguments: { query, numResults: limits.webResults } };
      return {
        url,
        method: 'POST',
        headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
      };
    },
    read(body) {
      let last = body;
      createParser({ onEvent: ({ data }) => (last = data) }).feed(`${body}\n\n`);
      const { result, error } = parse(mcpAnswer, last);
      const text = result?.content.flatMap((part) => part.text ?? []).join('\n') ?? error?.message ?? '';
      if (!result || result.isError)
        throw new Error(head(text, limits.previewLength) || 'it gave no result.');
      return text;
    },
    advice: { 429: 'Its free allowance is used up. The user can name another service in webSearch.' },
  },
};

function withParams(address: URL, params: Record<string, string>): URL {
  const url = new URL(address);
  for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);
  return url;
}

function parse<Answer>(schema: z.ZodType<Answer>, body: string): Answer {
  try {
    return schema.parse(JSON.parse(body));
  } catch {
    throw new Error('its answer is not a list of results. Check webSearch.service and webSearch.url.');
  }
}

function listOf(hits: z.infer<typeof hit>[]): string {
  const line = (text?: string | null): string => oneLine(text ?? '', limits.previewLength);
  return hits
    .slice(0, limits.webResults)
    .map((it) => [it.title, it.url, it.content ?? it.description].map(line).filter(Boolean).join('\n'))
    .join('\n\n');
}
