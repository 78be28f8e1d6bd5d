import { createHmac } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { TroupeError } from '../contract/errors.ts';
import { type GateRules, refusalOfToken } from './gate.ts';

/** Every chunk of the build lies in `dist`, beside the page's folder. */
const pageDir = fileURLToPath(new URL('web', import.meta.url));

const [self, none] = [["'self'"], ["'none'"]];
const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    connectSrc: self,
    imgSrc: [...self, 'data:', 'blob:'],
    baseUri: none,
    formAction: none,
    frameAncestors: none,
  },
  // Whether a name is HTTPS-only is for whoever adds the TLS to say.
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

/** An asset's name has a hash of its content. All else may change with the build. */
const caching: MiddlewareHandler = async (c, next) => {
  await next();
  const isLasting = c.res.ok && c.req.path.startsWith('/assets/');
  c.header('cache-control', isLasting ? 'max-age=31536000, immutable' : 'no-store');
};

/** What the Host answers over plain HTTP, once a request's `Host` and `Origin` have passed. */
export function httpListener(rules: GateRules): RequestListener {
  const app = new Hono<{ Bindings: HttpBindings }>().use(strictHeaders, caching);

  // With a challenge it proves that it has the token, so that a page need not send that to a stranger.
  app.get('/healthz', (c) => {
    const challenge = c.req.query('challenge');
    const proof = challenge && createHmac('sha256', rules.token).update(challenge).digest('base64');
    return c.json({ ok: true, proof });
  });
  app.get('*', compress(), serveStatic({ root: pageDir }));

  // Whatever is added below this needs the token.
  app.use(async (c, next) => {
    const refusal = refusalOfToken(c.env.incoming, rules);
    return refusal ? c.json(bodyOf(refusal.error), 401, { 'www-authenticate': 'Bearer' }) : next();
  });
  app.notFound((c) => c.json(bodyOf(new TroupeError('not_found', 'Nothing is served at this path.')), 404));

  // An embedder's process keeps its own `Request` and `Response`.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}

function bodyOf({ code, message, details }: TroupeError): object {
  return { error: { code, message, details } };
}
