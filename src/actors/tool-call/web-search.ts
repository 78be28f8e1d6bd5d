import { type ModelRequest, textOf } from '../../contract/model.ts';
import type { WebSearch } from '../../tools/tool.ts';
import type { Route } from '../run/route.ts';
import type { RunParts } from '../run/run-parts.ts';

const system =
  'Search the web for the query, once. Report what the best results say about it, with exact names, versions and code, and the address of each. Add nothing from memory.';

/** By Session, the providers that refused to search, as one does whose owner has turned that off. */
const refusing = new WeakMap<object, Set<string>>();

/** What a Run's `web_search` has to search with. */
export function webSearchOf(run: RunParts): WebSearch {
  const { environment } = run.session.services;
  const { provider: usesProvider, service, url, apiKeyEnv } = environment.config().webSearch;
  const key = (run.authority.env?.[apiKeyEnv] ?? environment.hostEnv[apiKeyEnv])?.trim();
  // A person's own call involves no model.
  const route = usesProvider && run.kind === 'inputs' ? run.route() : undefined;
  const canSearch =
    route?.provider.server?.habitsOf(route.model).searchUsd !== undefined &&
    !refusing.get(run.session.root)?.has(route.provider.name);
  return {
    service,
    url,
    key,
    byProvider: canSearch ? (query, signal) => askProvider(run, route, query, signal) : undefined,
  };
}

/** A request of its own, so that the history holds plain text, which any provider can be sent later. */
async function askProvider(run: RunParts, route: Route, query: string, signal: AbortSignal): Promise<string> {
  const { session, authority, requests } = run;
  const request: ModelRequest = {
    sessionId: session.id,
    purpose: 'search',
    model: route.model,
    effort: 'auto',
    system,
    messages: [{ role: 'user', text: query }],
    tools: [],
  };
  const outcome = await requests.send({ route, request, authority, signal });
  if ('parts' in outcome) return textOf(outcome.parts) || 'Nothing was found.';
  const { kind, message } = outcome.failure;
  if (kind !== 'invalid_request' && kind !== 'auth') throw new Error(`The search failed: ${message}`);
  refusing.set(session.root, new Set(refusing.get(session.root)).add(route.provider.name));
  throw new Error(`The provider does not search: ${message}\nCall web_search again, to use another service.`);
}
