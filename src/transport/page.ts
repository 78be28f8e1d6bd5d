// The web UI's files, which a Host and a relay both serve.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import type { MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';

/** Every chunk of the build lies in `dist`, beside the page's folder. */
const pageDir = fileURLToPath(new URL('web', import.meta.url));
const [self, none] = ["'self'", "'none'"];

export const pageFiles = [compress(), serveStatic({ root: pageDir })] as const;

/** `relayUrls` and `hostUrls` are the only places, but for its own origin, that the page may connect to. */
export function pageHeaders(
  relayUrls: () => string[],
  hostUrls: () => string[] = () => [],
): MiddlewareHandler[] {
  const strict = secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: [none],
      // libsodium is WebAssembly.
      scriptSrc: [({ req }) => [self, "'wasm-unsafe-eval'", ...importMapSource(req.path)].join(' ')],
      // The inspector checks its worker's code before it starts it.
      workerSrc: ['blob:'],
      styleSrc: [self],
      connectSrc: [
        () =>
          [
            self,
            ...hostUrls(),
            ...[...relayUrls(), ...hostUrls()].map((url) => url.replace(/^http/, 'ws')),
          ].join(' '),
      ],
      imgSrc: [self, 'data:', 'blob:'],
      baseUri: [none],
      formAction: [none],
      frameAncestors: [none],
    },
    // Whether a name is HTTPS-only is for whoever adds the TLS to say.
    strictTransportSecurity: false,
    xFrameOptions: 'DENY',
  });
  return [strict, caching];
}

/** The page's one inline script lists the hashes of all the others. It is read each time, as the page is. */
function importMapSource(path: string): string[] {
  if (path !== '/' && path !== '/index.html') return [];
  try {
    const map = /<script type="importmap">(.*?)<\/script>/.exec(
      readFileSync(join(pageDir, 'index.html'), 'utf8'),
    );
    return map?.[1] ? [`'sha256-${createHash('sha256').update(map[1]).digest('base64')}'`] : [];
  } catch {
    // Then there is no page to serve either.
    return [];
  }
}

/** An asset's name has a hash of its content. All else may change with the build. */
const caching: MiddlewareHandler = async (c, next) => {
  await next();
  const isLasting = c.res.ok && c.req.path.startsWith('/assets/');
  c.header('cache-control', isLasting ? 'max-age=31536000, immutable' : 'no-store');
};
