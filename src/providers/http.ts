import http, { type IncomingHttpHeaders } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { userProxyFor } from '../contract/user-proxy.ts';

type Method = 'GET' | 'POST';

/** Pieces, which are sent one after another without being joined. */
export type Body = (string | Buffer)[];

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body?: Body;
  signal: AbortSignal;
}

export interface HttpResponse {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** `timeout` closes only a socket that is unused. It outlasts most tool calls, to save a handshake. */
const pooling = { keepAlive: true, timeout: 30_000 };
const agents = { http: new http.Agent(pooling), https: new https.Agent(pooling) };
const proxies = new Map<string, Dispatcher>();

/** One POST, with no timeout and no redirect. */
export function post(request: HttpRequest): Promise<HttpResponse> {
  return send('POST', request);
}

export function get(request: HttpRequest): Promise<HttpResponse> {
  return send('GET', request);
}

/** Also by the names that local model servers print as their own. */
export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname);
}

function send(method: Method, given: HttpRequest): Promise<HttpResponse> {
  // Otherwise it would go in chunks, which not every server takes.
  const length = given.body?.reduce((total, piece) => total + Buffer.byteLength(piece), 0);
  const request = length ? { ...given, headers: { ...given.headers, 'content-length': `${length}` } } : given;
  const proxy = !isLoopback(request.url) && userProxyFor(request.url, [process.env]);
  return proxy ? sendThrough(proxy, method, request) : sendDirect(method, request);
}

function sendDirect(method: Method, { url, headers, body, signal }: HttpRequest): Promise<HttpResponse> {
  const [client, agent] = url.protocol === 'https:' ? [https, agents.https] : [http, agents.http];
  return new Promise((resolve, reject) => {
    const request = client.request(url, { method, headers, agent }, (response) =>
      resolve({ statusCode: response.statusCode ?? 0, headers: response.headers, body: response }),
    );
    // Node's own `signal` option destroys with an error, which nobody catches if the response has just ended.
    signal.addEventListener('abort', () => request.destroy());
    request.on('error', reject);
    for (const piece of body ?? []) request.write(piece);
    request.end();
  });
}

/** undici knows proxies, but takes over 100 ms to load, so only a proxy's users pay that. */
async function sendThrough(
  proxy: string,
  method: Method,
  { url, body: pieces, ...rest }: HttpRequest,
): Promise<HttpResponse> {
  // In the Host's bundle, a CommonJS library has only its default export.
  const { ProxyAgent, request } = (await import('undici')).default;
  const dispatcher = proxies.get(proxy) ?? new ProxyAgent({ uri: proxy, proxyTunnel: false });
  proxies.set(proxy, dispatcher);
  const body = pieces && Readable.from(pieces);
  return request(url, { ...rest, body, method, dispatcher, headersTimeout: 0, bodyTimeout: 0 });
}
