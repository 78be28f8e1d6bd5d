import type { Env } from './common.ts';

/** The user's own proxy for a site, by the usual variables, in the first of these environments that has each. */
export function userProxyFor(site: URL, environments: Env[]): string | undefined {
  const named = (name: string): string | undefined =>
    environments.map((env) => env[name] || env[name.toUpperCase()]).find((value) => value !== undefined);
  const proxy =
    (site.protocol === 'https:' && named('https_proxy')) || named('http_proxy') || named('all_proxy');
  if (!proxy || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(site.hostname)) return undefined;
  const port = site.port || (site.protocol === 'https:' ? '443' : '80');
  const isExempt = (named('no_proxy') ?? '')
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => {
      const [, host, only = port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
      return entry === '*' || (host && only === port && `.${site.hostname}`.endsWith(`.${host}`));
    });
  if (isExempt) return undefined;
  // Our SOCKS clients leave a name for the proxy to look up anyway, which is what the `h` asks for.
  return proxy.includes('://') ? proxy.replace(/^socks5h:/i, 'socks5:') : `http://${proxy}`;
}
