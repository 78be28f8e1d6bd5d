// The steps of OAuth, from the official SDK, on a network that a server can't turn against the user.

import { randomUUID } from 'node:crypto';
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { timeoutSignal } from '../../../contract/countdown.ts';
import { limits } from '../../../contract/limits.ts';
import { isPrivate, resolveSite } from '../../../tools/addresses/private.ts';
import { download } from '../../../tools/web/download.ts';
import type { Spec } from './entry.ts';

export { extractWWWAuthenticateParams as challengeOf };

/** A login as it is saved. It holds all that a refresh needs, so that a server can't later send one elsewhere. */
export interface Grant {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  /** The server was on the user's own network, so its sign-in service may be too. */
  isInside: boolean;
  client: OAuthClientInformationMixed;
  tokens: OAuthTokens;
  scope?: string;
  /** When the access token is about to expire. */
  renewAt?: number;
}

export interface Authorization {
  url: string;
  state: string;
  /** Takes the query of the redirect. */
  exchange(query: URLSearchParams): Promise<Grant>;
}

type Addresses = Awaited<ReturnType<typeof resolveSite>>;

/** What the SDK needs of a file that the entry names in place of discovery. */
const namedMetadata = z.looseObject({
  issuer: z.string(),
  authorization_endpoint: z.string(),
  token_endpoint: z.string(),
  response_types_supported: z.array(z.string()).default(['code']),
});

/** Finds the server's sign-in service, registers with it, and gives the address for the person's browser. */
export async function authorize(
  spec: Spec,
  redirectUri: string,
  moreScopes: string[],
): Promise<Authorization> {
  const { target, oauth } = spec;
  const { clientId, clientSecret, scopes, authServerMetadataUrl } = oauth || {};
  const server = new URL(target);
  // Looked up once, or a name could be public as it gives its directions, and private as it is judged.
  const addresses = await resolveSite(server, false);
  const isInside = addresses.every(({ address }) => isPrivate(address));
  const fetchFn = guardedFetch(isInside, new Map([[server.hostname, addresses]]));

  const challenge = extractWWWAuthenticateParams(await fetchFn(server, knock(spec)));
  const { resourceMetadataUrl } = challenge;
  const found = authServerMetadataUrl
    ? undefined
    : await discoverOAuthServerInfo(server, { resourceMetadataUrl, fetchFn });
  const metadata = authServerMetadataUrl
    ? await readMetadata(authServerMetadataUrl, fetchFn)
    : found?.authorizationServerMetadata;
  const issuer = found?.authorizationServerUrl ?? metadata?.issuer ?? server.origin;
  const resource = found?.resourceMetadata?.resource ?? `${server.origin}${server.pathname}`;
  if (!checkResourceAllowed({ requestedResource: server, configuredResource: resource }))
    throw new Error(`It asks for a token that is meant for another server, ${resource}.`);

  const offered = challenge.scope ?? found?.resourceMetadata?.scopes_supported?.join(' ');
  const wanted = scopes ? [scopes] : [offered, ...moreScopes];
  if (wanted.some(Boolean) && metadata?.scopes_supported?.includes('offline_access'))
    wanted.push('offline_access');
  const scope = [...new Set(wanted.join(' ').split(' '))].filter(Boolean).join(' ') || undefined;

  if (!clientId && metadata && !metadata.registration_endpoint)
    throw new Error('It lets no client register. Give one in its entry, as "oauth": {"clientId": "…"}.');
  const clientMetadata = {
    client_name: 'Troupe',
    application_type: 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  const client = clientId
    ? { client_id: clientId, client_secret: clientSecret }
    : await registerClient(issuer, { metadata, clientMetadata, scope, fetchFn });

  const state = randomUUID();
  const common = { metadata, clientInformation: client, resource };
  const started = await startAuthorization(issuer, { ...common, redirectUrl: redirectUri, scope, state });
  const { authorizationUrl, codeVerifier } = started;
  await allowedAddresses(authorizationUrl, isInside);
  return {
    url: authorizationUrl.href,
    state,
    async exchange(query) {
      const authorizationCode = query.get('code');
      if (!authorizationCode) {
        const why = query.get('error_description') ?? query.get('error') ?? 'no code came back';
        throw new Error(`The sign-in was refused: ${why}.`);
      }
      const answer = { authorizationCode, iss: query.get('iss') ?? undefined, codeVerifier, redirectUri };
      const tokens = await exchangeAuthorization(issuer, { ...common, ...answer, fetchFn }).catch(unquoted);
      return { issuer, metadata, resource, isInside, client, scope, ...dated(tokens) };
    },
  };
}

/** Nothing, where the service will never renew this login. It throws where another try may work. */
export async function refresh(grant: Grant): Promise<Grant | undefined> {
  const { issuer, metadata, resource, client: clientInformation, tokens, isInside } = grant;
  if (!tokens.refresh_token) return undefined;
  const asked = { metadata, resource, clientInformation, refreshToken: tokens.refresh_token };
  try {
    const fetchFn = guardedFetch(isInside);
    return { ...grant, ...dated(await refreshAuthorization(issuer, { ...asked, fetchFn })) };
  } catch (error) {
    const isFinal = error instanceof OAuthError && /^(invalid_|unauthorized_|access_denied)/.test(error.code);
    return isFinal ? undefined : unquoted(error);
  }
}

/** Tells the service to void the tokens, if it takes such word. The SDK has no step for this. */
export async function revoke({ metadata, client, tokens, isInside }: Grant): Promise<void> {
  const endpoint = metadata && 'revocation_endpoint' in metadata && metadata.revocation_endpoint;
  if (typeof endpoint !== 'string') return;
  const { client_id, client_secret } = client;
  const token = tokens.refresh_token ?? tokens.access_token;
  const { ok, status } = await guardedFetch(isInside)(endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams({ token, client_id, ...(client_secret && { client_secret }) }),
  });
  if (!ok) throw new Error(`It answered HTTP ${status}.`);
}

/** Bounded in time and size. It follows no redirect: the SDK does, within an origin, and through this again. */
export function guardedFetch(isInside: boolean, known = new Map<string, Addresses>()): FetchLike {
  return async (address, { method, headers, body } = {}) => {
    const url = new URL(address);
    const addresses = known.get(url.hostname) ?? (await allowedAddresses(url, isInside));
    const { status, bytes, contentType, location, challenge } = await download(
      url,
      { addresses },
      timeoutSignal(limits.mcpOAuthRequestMs),
      {
        headers: { accept: 'application/json', ...Object.fromEntries(new Headers(headers)) },
        ...(method === 'POST' && { method, body: String(body) }),
      },
    );
    return new Response(bytes.length > 0 ? new Uint8Array(bytes) : null, {
      status,
      headers: {
        'content-type': contentType,
        ...(location && { location }),
        ...(challenge && { 'www-authenticate': challenge }),
      },
    });
  };
}

/** A `TypeError` is the one kind that the SDK's discovery passes on. */
async function allowedAddresses(url: URL, isInside: boolean): Promise<Addresses> {
  if (!/^https?:$/.test(url.protocol))
    throw new TypeError(`It names a ${url.protocol} address for signing in.`);
  const addresses = await resolveSite(url, false);
  if (isInside || !addresses.some(({ address }) => isPrivate(address))) return addresses;
  throw new TypeError(`It is a public server, and names a private address for signing in: ${url.origin}.`);
}

/** A request with no token, whose refusal says where to sign in. */
function knock({ type, headers }: Spec): RequestInit {
  const accept = 'application/json, text/event-stream';
  if (type === 'sse') return { headers: { ...headers, accept } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' });
  return { method: 'POST', headers: { ...headers, accept, 'content-type': 'application/json' }, body };
}

async function readMetadata(url: string, fetchFn: FetchLike): Promise<AuthorizationServerMetadata> {
  const response = await fetchFn(url);
  const { data } = namedMetadata.safeParse(await response.json().catch(() => {}));
  if (data) return data;
  throw new Error(`Its "authServerMetadataUrl" gave no such metadata (HTTP ${response.status}).`);
}

function dated(tokens: OAuthTokens): Pick<Grant, 'tokens' | 'renewAt'> {
  // A token that can't be sent would be quoted in the error that says so.
  if (!/^[!-~]+$/.test(tokens.access_token)) throw new Error('Its token is not one word of ASCII.');
  const { expires_in: seconds } = tokens;
  return { tokens, renewAt: seconds ? Date.now() + seconds * 1000 * limits.mcpTokenShare : undefined };
}

/** What a token endpoint says may hold tokens that are not known yet, so only its code is passed on. */
function unquoted(error: unknown): never {
  if (error instanceof OAuthError) throw new Error(`Its sign-in service answered "${error.code}".`);
  throw error instanceof SyntaxError ? new Error('Its sign-in service did not answer in JSON.') : error;
}
