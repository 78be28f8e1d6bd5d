import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { unlessAborted } from '../../../contract/waits.ts';
import type { Spec } from './entry.ts';
import { authorize, type Grant } from './oauth.ts';

/** One visit of a person to a server's sign-in page. */
export interface SignIn {
  url: string;
  /** For a browser on another machine, which can't reach the listener. */
  paste(redirect: string): void;
  /** Settles once the listener has closed. */
  granted: Promise<Grant>;
}

/** Listens on loopback for the browser's return, until that comes, time runs out or `signal` aborts. */
export async function startSignIn(spec: Spec, moreScopes: string[], signal: AbortSignal): Promise<SignIn> {
  const { callbackPort = 0, clientId } = spec.oauth || {};
  const listener = createServer();
  await once(listener.listen(callbackPort, '127.0.0.1'), 'listening');
  const close = (): void => listener.close().closeAllConnections();
  // A client that was registered for Claude Code has this form of the address on record.
  const host = clientId ? 'localhost' : '127.0.0.1';
  const redirectUri = `http://${host}:${(listener.address() as AddressInfo).port}/callback`;
  const { url, state, exchange } = await unlessAborted(
    authorize(spec, redirectUri, moreScopes),
    signal,
  ).catch((error: unknown) => {
    close();
    throw error;
  });

  const queryOf = (address = ''): URLSearchParams | undefined => {
    const query = URL.parse(address, redirectUri)?.searchParams;
    return query?.get('state') === state ? query : undefined;
  };
  let arrive: (query: URLSearchParams) => void;
  const late = new Error(`Nobody signed in within ${limits.mcpSignInMs / 60_000} minutes.`);
  let timer: NodeJS.Timeout;
  const arrived = new Promise<URLSearchParams>((resolve, reject) => {
    arrive = resolve;
    timer = setTimeout(reject, limits.mcpSignInMs, late);
  });
  listener.on('request', (request, response) => {
    const query = queryOf(request.url);
    response.writeHead(query ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
    // Any page can send a browser here, so a wrong request ends nothing.
    if (!query) response.end('This is not the sign-in that Troupe is waiting for.');
    else response.end('Go back to Troupe, which says how the sign-in went.', () => arrive(query));
  });
  const granted = unlessAborted(arrived, signal)
    .finally(() => {
      clearTimeout(timer);
      close();
    })
    .then(exchange);

  function paste(redirect: string): void {
    const query = queryOf(redirect.replace(/\s/g, ''));
    if (!query?.has('code') && !query?.has('error')) {
      const message = `That is not where this sign-in ended. Paste the whole address that starts with ${redirectUri}.`;
      throw new TroupeError('invalid_params', message);
    }
    arrive(query);
  }
  return { url, paste, granted };
}
