import { TroupeError } from '../../contract/errors.ts';
import type { RequestRecord } from '../../contract/statistics.ts';
import type { Provider } from '../../providers/catalog.ts';
import type { Authority } from '../authority.ts';
import type { Scope } from '../scope.ts';

/** Where a request goes. */
export interface Route {
  provider: Provider;
  model: string;
  /** Set on a fallback. */
  fallback?: RequestRecord['route'];
}

interface Asker {
  session: Scope;
  authority: Authority;
}

interface Choice {
  provider: string;
  model?: string;
}

/** The configured fallbacks, less those that a lease does not cover. */
export function fallbacksOf({ session, authority: { bound } }: Asker): Choice[] {
  return session.services.environment
    .config()
    .fallbackProviders.map((choice) => (typeof choice === 'string' ? { provider: choice } : choice))
    .filter(({ provider }) => bound?.credential?.providers.includes(provider) ?? true);
}

/** Route 0 is the chosen provider, and 1 the first fallback. */
export function routeOf(run: Asker, index: number): Route {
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

function configError(message: string): TroupeError {
  return new TroupeError('invalid_params', message, { reason: 'config' });
}
