import type { LookupAddress } from 'node:dns';
import type { Dispatcher, Response } from 'undici';
import { limits } from '../../contract/limits.ts';
import { pinned } from '../addresses/private.ts';

export interface Download {
  status: number;
  contentType: string;
  /** Where a redirect leads. Its body is not fetched. */
  location?: string;
  /** Its `WWW-Authenticate` header. */
  challenge?: string;
  bytes: Buffer;
  /** There was more than `limits.fetchBytes`. */
  cut: boolean;
}

/** Through the user's proxy, or else to the addresses that were judged. */
interface Route {
  proxy?: string;
  addresses: LookupAddress[];
}

/** What a request has beyond its address, where it is no plain GET. */
export interface Sending {
  method?: 'POST';
  headers?: Record<string, string>;
  body?: string;
}

const redirects = [301, 302, 303, 307, 308];
const usualHeaders = { accept: 'text/markdown, text/html;q=0.9, */*;q=0.8', 'user-agent': 'Troupe' };

/** One request, which follows no redirect and leaves no connection open. */
export async function download(
  url: URL,
  route: Route,
  signal: AbortSignal,
  sending: Sending = {},
): Promise<Download> {
  // In the Host's bundle, a CommonJS library has only its default export.
  const { fetch } = (await import('undici')).default;
  const dispatcher = await dispatcherFor(route);
  try {
    const headers = { ...usualHeaders, ...sending.headers };
    const response = await fetch(url, { ...sending, dispatcher, headers, redirect: 'manual', signal });
    const facts = { status: response.status, contentType: response.headers.get('content-type') ?? '' };
    const location = redirects.includes(response.status) && response.headers.get('location');
    if (location) return { ...facts, location, bytes: Buffer.alloc(0), cut: false };
    const challenge = response.headers.get('www-authenticate') ?? undefined;
    return { ...facts, challenge, ...(await boundedBody(response)) };
  } finally {
    await dispatcher.destroy();
  }
}

async function dispatcherFor({ proxy, addresses }: Route): Promise<Dispatcher> {
  const { Agent, ProxyAgent } = (await import('undici')).default;
  return proxy ? new ProxyAgent(proxy) : new Agent({ connect: { lookup: pinned(addresses) } });
}

async function boundedBody(response: Response): Promise<{ bytes: Buffer; cut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limits.fetchBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limits.fetchBytes)), cut: size > limits.fetchBytes };
}
