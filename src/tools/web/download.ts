import type { Dispatcher, Response } from 'undici';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';

export interface Download {
  status: number;
  contentType: string;
  /** Where a redirect leads. Its body is not fetched. */
  location?: string;
  bytes: Buffer;
  /** There was more than `limits.fetchBytes`. */
  cut: boolean;
}

const redirects = [301, 302, 303, 307, 308];
const headers = { accept: 'text/markdown, text/html;q=0.9, */*;q=0.8', 'user-agent': 'Troupe' };

/** One GET, which follows no redirect and leaves no connection open. */
export async function download(url: URL, env: Env, signal: AbortSignal): Promise<Download> {
  const { fetch } = await import('undici');
  const dispatcher = await dispatcherFor(url, env);
  try {
    const response = await fetch(url, { dispatcher, headers, redirect: 'manual', signal });
    const facts = { status: response.status, contentType: response.headers.get('content-type') ?? '' };
    const location = redirects.includes(response.status) && response.headers.get('location');
    if (location) return { ...facts, location, bytes: Buffer.alloc(0), cut: false };
    return { ...facts, ...(await boundedBody(response)) };
  } finally {
    await dispatcher.destroy();
  }
}

/** The Run's proxy variables come first, and undici falls back on the Host's. */
async function dispatcherFor(url: URL, env: Env): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) return new Agent();
  return new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY,
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY,
    noProxy: env.no_proxy ?? env.NO_PROXY,
  });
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
