import { createHmac } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { TroupeError } from '../contract/errors.ts';
import { type GateRules, refusalOfToken } from './gate.ts';
import { pageFiles, pageHeaders } from './page.ts';

/** What the Host answers over plain HTTP, once a request's `Host` and `Origin` have passed. */
export function httpListener(rules: GateRules, relayUrls: () => string[]): RequestListener {
  const app = new Hono<{ Bindings: HttpBindings }>().use(...pageHeaders(relayUrls));

  // With a challenge it proves that it has the token, so that a page need not send that to a stranger.
  app.get('/healthz', (c) => {
    const challenge = c.req.query('challenge');
    const proof = challenge && createHmac('sha256', rules.token).update(challenge).digest('base64');
    return c.json({ ok: true, proof });
  });
  app.get('*', ...pageFiles);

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
