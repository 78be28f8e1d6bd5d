import { createHmac } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { TroupeError } from '../contract/errors.ts';
import { type AdmissionRules, refusalOfToken } from './admission.ts';
import type { Accept } from './channel.ts';
import { serveCall } from './http/calls.ts';
import { Connections } from './http/connections.ts';
import { openApi } from './http/openapi.ts';
import { bodyOf, provenTunnelPath, statusOf, tunnelPath } from './http/protocol.ts';
import type { Exchange, Http } from './http/request.ts';
import { serveEvents } from './http/session-events.ts';
import { tunnelRoutes } from './http/tunnel.ts';
import { pageFiles, pageHeaders } from './page.ts';
import { proving } from './proof/host.ts';
import { unprovenFrames } from './proof/terms.ts';

export interface HttpApp {
  serve: RequestListener;
  routes: { method: string; path: string }[];
  /** Answers the calls in flight, and ends the streams. */
  close(): Promise<void>;
}

export interface Serving {
  accept: Accept;
  /** Where else the page may connect. */
  relayUrls?(): string[];
  hostUrls?(): string[];
  /** Gets a throw that the caller is told nothing of. */
  onInternalError?(error: unknown): void;
}

const preflightSeconds = 600;

/** What the Host answers over plain HTTP, once a request's `Host` and `Origin` have passed. */
export function httpApp(
  rules: AdmissionRules,
  { accept, relayUrls = () => [], hostUrls, onInternalError }: Serving,
): HttpApp {
  const connections = new Connections(accept);
  const proven = new Connections(proving(accept, rules));
  const app = new Hono<Http>().use(...pageHeaders(relayUrls, hostUrls));
  // An origin that is not allowed never gets this far. A preflight brings no token.
  app.use(
    cors({ origin: (origin) => origin, allowMethods: ['GET', 'POST', 'DELETE'], maxAge: preflightSeconds }),
  );

  // With a challenge it proves that it has the token, for a client that would then send it as a bearer.
  app.get('/healthz', (c) => {
    const challenge = c.req.query('challenge');
    const proof = challenge && createHmac('sha256', rules.token).update(challenge).digest('base64');
    return c.json({ ok: true, proof });
  });
  app.route(provenTunnelPath, tunnelRoutes(proven, unprovenFrames));
  app.get('*', ...pageFiles);

  // Whatever is added below this needs the token.
  app.use(async (c, next) => {
    const refusal = refusalOfToken(c.env.incoming, rules);
    return refusal ? refuse(refusal.error, c) : next();
  });
  let document: object | undefined;
  app.get('/v1/openapi.json', (c) => {
    document ??= openApi();
    return c.json(document);
  });
  app.get('/v1/sessions/:id/events', (c) => serveEvents(c, c.req.param('id'), connections));
  app.route(tunnelPath, tunnelRoutes(connections));
  app.all('/v1/:method', (c) => serveCall(c, c.req.param('method'), connections));
  app.notFound((c) => refuse(new TroupeError('not_found', 'Nothing is served at this path.'), c));
  app.onError((thrown, c) => {
    // A caller that hangs up in mid-body is no fault of ours.
    if (!(thrown instanceof TroupeError) && thrown !== c.env.incoming.errored) onInternalError?.(thrown);
    return refuse(thrown, c);
  });

  return {
    // An embedder's process keeps its own `Request` and `Response`.
    serve: getRequestListener(app.fetch, { overrideGlobalObjects: false }),
    routes: app.routes,
    close: async () => void (await Promise.all([connections.close(), proven.close()])),
  };
}

function refuse(thrown: Error, c: Exchange): Response {
  const error =
    thrown instanceof TroupeError ? thrown : new TroupeError('internal', 'The request could not be served.');
  if (error.code === 'unauthorized') c.header('www-authenticate', 'Bearer');
  return c.json(bodyOf(error), statusOf[error.code]);
}
