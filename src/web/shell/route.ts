import { useMemo, useSyncExternalStore } from 'react';

export type ProjectSection = 'skills' | 'mcp' | 'memory' | 'lessons' | 'agents' | 'config' | 'permissions';

/** Where the page is. It is all in the URL's fragment, so a reload or a bookmark comes back to it. */
export interface Route {
  /** A `deviceId`, or empty for the Device that serves the page. */
  device?: string;
  session?: string;
  /** The item to show first. */
  item?: string;
  inspector?: string;
  /** The Project whose page is shown, where no Session is. */
  project?: string;
  section?: ProjectSection;
  /** The directory that `troupe web` was run in. */
  dir?: string;
}

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

function routeOf(hash: string): Route & { token?: string; pair?: string } {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => routeOf(hash), [hash]);
}

export function hrefOf(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

export function go(route: Route): void {
  const before = location.hash;
  location.hash = hrefOf(route);
  // Whatever closes at a move must close at this one too.
  if (location.hash === before) dispatchEvent(new Event('hashchange'));
}

/** The start screen, which has the inbox. */
export function openStart(): void {
  go({ device: routeOf(location.hash).device });
}

/** Opens a Session, and leaves the inspector as it is. */
export function openSession(device: string, session: string): void {
  go({ device, session, inspector: routeOf(location.hash).inspector });
}

/** Takes a link's token out of the address bar, and out of this tab's history. */
export function takeToken(): string | undefined {
  const { token, ...route } = routeOf(location.hash);
  if (token !== undefined) history.replaceState(null, '', hrefOf(route));
  return token;
}

/** The same for a pairing link, which it gives whole. */
export function takeLink(): string | undefined {
  const { href, hash } = location;
  if (routeOf(hash).pair === undefined) return undefined;
  history.replaceState(null, '', hrefOf({}));
  return href;
}
