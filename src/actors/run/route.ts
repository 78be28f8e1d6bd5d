import { configError } from '../../contract/errors.ts';
import type { ModelFailure } from '../../contract/model.ts';
import type { Settings } from '../../contract/settings.ts';
import type { RequestRecord } from '../../contract/statistics.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { ownModel, type Provider } from '../../providers/catalog.ts';
import { learnModel, noModel } from '../../providers/learn-model.ts';
import type { Login } from '../../providers/models.ts';
import { isBoundByDefinition } from '../agents/definition.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';

/** Where a request goes. */
export interface Route {
  provider: Provider;
  model: string;
  /** Set on a fallback. */
  fallback?: RequestRecord['route'];
  /** Set where no model is chosen and the server could not be asked for its models: the failure. */
  obstacle?: ModelFailure;
}

/** What a skill's or command's file has chosen for one Run, over the Session's settings. */
export type RunChoice = Partial<Pick<Settings, 'provider' | 'model' | 'effort'>>;

type RouteSource = Omit<RunIdentity<SessionParts>, 'runId'> & { choice?: RunChoice };

interface Choice {
  provider: string;
  model?: string;
}

/** The configured fallbacks, less those that a lease does not cover. */
export function fallbacksOf({ session, authority: { bound } }: RouteSource): Choice[] {
  if (registrationOf(session)) return [];
  return session.services.environment
    .fallbacks()
    .filter(({ provider }) => bound?.credential?.providers.includes(provider) ?? true);
}

/** Route 0 is the chosen provider, and 1 the first fallback. */
export function routeOf(run: RouteSource, index: number): Route {
  const { services, agents, actorPath } = run.session;
  const registrationId = registrationOf(run.session);
  const route = registrationId
    ? { provider: services.outsideAgent(registrationId), model: ownModel }
    : chosenRoute(run, index);
  if (route.provider.launch && agents.find(actorPath)?.tools) {
    throw configError(
      `"${route.provider.name}" is an outside agent with tools of its own, which no ceiling can limit. Spawn it without one.`,
    );
  }
  if (route.provider.launch && isBoundByDefinition(run.session)) {
    throw configError(
      `"${route.provider.name}" is an outside agent, which takes no named agent's prompt or rules. Choose another provider for this.`,
    );
  }
  return route;
}

/** As `routeOf`, but first asks the provider's server about its models and their windows. */
export async function learnRoute(run: RouteSource, index: number, signal: AbortSignal): Promise<Route> {
  const route = routeOf(run, index);
  const { provider } = route;
  const { server } = provider;
  if (!server) return route;
  const { services, journal } = run.session;
  // A leased key is for requests to a model, and its Run borrows no other.
  const found = run.authority.bound?.credential
    ? undefined
    : await unlessAborted(services.environment.findKey(provider, run.authority.env), signal);
  const login = (): Login => ({
    apiKey: found?.key,
    environments: [run.authority.env ?? {}, services.environment.hostEnv],
  });

  const learned = await learnModel(server, choiceOf(run, index).model ?? provider.model, login, signal);
  if ('obstacle' in learned) return { ...route, ...learned };
  route.model = learned.model;
  await server.loadListing(route.model, (journal.row.head?.depth ?? 0) > 1 ? 'now' : 'soon');
  return route;
}

/** Whether that route leads to an outside agent. A broken route gives `false`: `prepare` reports it. */
export function isOutside(run: RouteSource, index: number): boolean {
  try {
    return routeOf(run, index).provider.launch !== undefined;
  } catch {
    return false;
  }
}

function choiceOf(run: RouteSource, index: number): Choice & Pick<Route, 'fallback'> {
  const { provider, model } = run.choice?.model ? run.choice : run.session.settings.current();
  if (!provider) {
    throw configError('No provider is chosen. Set "provider" in config.json, or give --provider.');
  }
  const fallback = index > 0 && fallbacksOf(run)[index - 1];
  return fallback ? { ...fallback, fallback: { index, from: provider } } : { provider, model };
}

function chosenRoute(run: RouteSource, index: number): Route {
  const choice = choiceOf(run, index);
  const provider = run.session.services.environment.provider(choice.provider);
  const { server } = provider;
  const model = choice.model ?? provider.model ?? (server && (server.offered.models?.[0] ?? ownModel));
  if (!model) throw noModel(provider.name, []);
  return { provider, model, fallback: choice.fallback };
}

/** The outside agent that does this context's work, whatever the Session has chosen. */
export function registrationOf({ agents, actorPath }: SessionParts): string | undefined {
  return agents.find(actorPath)?.registrationId;
}
