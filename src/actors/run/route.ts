import { configError } from '../../contract/errors.ts';
import type { RequestRecord } from '../../contract/statistics.ts';
import { ownModel, type Provider } from '../../providers/catalog.ts';
import type { Asker } from '../authority.ts';
import type { Scope } from '../scope.ts';

/** Where a request goes. */
export interface Route {
  provider: Provider;
  model: string;
  /** Set on a fallback. */
  fallback?: RequestRecord['route'];
}

type Chooser = Omit<Asker<Scope>, 'runId'>;

interface Choice {
  provider: string;
  model?: string;
}

/** The configured fallbacks, less those that a lease does not cover. */
export function fallbacksOf({ session, authority: { bound } }: Chooser): Choice[] {
  if (registrationOf(session)) return [];
  return session.services.environment
    .config()
    .fallbackProviders.map((choice) => (typeof choice === 'string' ? { provider: choice } : choice))
    .filter(({ provider }) => bound?.credential?.providers.includes(provider) ?? true);
}

/** Route 0 is the chosen provider, and 1 the first fallback. */
export function routeOf(run: Chooser, index: number): Route {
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
  return route;
}

/** Whether an outside agent takes that route. What is wrong with a route is said when it is taken. */
export function isOutside(run: Chooser, index: number): boolean {
  try {
    return routeOf(run, index).provider.launch !== undefined;
  } catch {
    return false;
  }
}

function chosenRoute(run: Chooser, index: number): Route {
  const { services } = run.session;
  const settings = run.session.settings.current();
  const fallback = fallbacksOf(run)[index - 1];
  if (!settings.provider) {
    throw configError('No provider is chosen. Set "provider" in config.json, or give --provider.');
  }
  const choice = fallback ?? { provider: settings.provider, model: settings.model };
  const provider = services.environment.provider(choice.provider);
  const model = choice.model ?? provider.model;
  if (!model) {
    throw configError(
      `No model is chosen for "${provider.name}". Set "model" in config.json, or give --model.`,
    );
  }
  return { provider, model, fallback: fallback && { index, from: settings.provider } };
}

/** The outside agent that does this context's work, whatever the Session has chosen. */
export function registrationOf({ agents, actorPath }: Scope): string | undefined {
  return agents.find(actorPath)?.registrationId;
}
