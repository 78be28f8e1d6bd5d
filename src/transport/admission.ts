import type { IncomingMessage } from 'node:http';
import { TroupeError } from '../contract/errors.ts';
import type { Tokens } from './proof/terms.ts';
import { isSameSecret } from './secret.ts';
import { tokenPrefix } from './subprotocol.ts';

export interface AdmissionRules extends Tokens {
  /** The names that this Host goes by, apart from loopback's and its own address. */
  hostNames: string[];
  allowedOrigins(): string[];
}

export interface Refusal {
  status: number;
  error: TroupeError;
}

const loopbackNames = ['localhost', '127.0.0.1', '[::1]'];

/** Refuses a request from a foreign page, or under a foreign name. Every request passes here. */
export function refusalOfSource(request: IncomingMessage, rules: AdmissionRules): Refusal | undefined {
  const allowed = rules.allowedOrigins().flatMap((origin) => URL.parse(origin) ?? []);
  const host = URL.parse(`http://${request.headers.host ?? ''}`);
  const names = [
    ...loopbackNames,
    ...rules.hostNames,
    localName(request),
    ...allowed.map((url) => url.hostname),
  ];
  // A page can point a name of its own at this address, and would then pass as the same origin.
  if (!host || !names.includes(host.hostname)) return forbidden('Host');

  const { origin } = request.headers;
  if (origin !== undefined) {
    const page = URL.parse(origin);
    if (!page || ![host, ...allowed].some((url) => sameOrigin(url, page))) return forbidden('Origin');
  }
  return undefined;
}

/** Refuses a request without a token. Only the page's files, `/healthz` and proven connections are spared this. */
export function refusalOfToken(request: IncomingMessage, rules: AdmissionRules): Refusal | undefined {
  const given = tokenOf(request);
  if ([rules.token, rules.linkToken].some((it) => it && isSameSecret(given, it))) return undefined;
  const message = "The token is missing or wrong. The profile's host.json has the current one.";
  return { status: 401, error: new TroupeError('unauthorized', message) };
}

function forbidden(header: 'Host' | 'Origin'): Refusal {
  const message = `The ${header} header is foreign to this Host. Add its origin to "allowedOrigins" in config.json.`;
  return { status: 403, error: new TroupeError('permission_denied', message, { header }) };
}

// `URL.origin` is "null" for an app's own scheme.
function sameOrigin(a: URL, b: URL): boolean {
  return a.protocol === b.protocol && a.host.toLowerCase() === b.host.toLowerCase();
}

function localName({ socket }: IncomingMessage): string | undefined {
  const address = socket.localAddress?.replace(/^::ffff:/, '');
  return address?.includes(':') ? `[${address}]` : address;
}

function tokenOf({ headers }: IncomingMessage): string {
  const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const offered = headers['sec-websocket-protocol']?.split(',').map((name) => name.trim());
  return bearer ?? offered?.find((name) => name.startsWith(tokenPrefix))?.slice(tokenPrefix.length) ?? '';
}
