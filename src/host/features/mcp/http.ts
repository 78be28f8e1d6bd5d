import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { limits } from '../../../contract/limits.ts';
import type { Spec } from './entry.ts';
import type { Fetch } from './login.ts';

/** The SDK follows a redirect only within the origin, so the headers reach no other. */
export function httpTransport(
  { type, target, headers }: Spec,
  onFlood: () => void,
  send: Fetch = fetch,
): Transport {
  async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
    const response = await send(url, init);
    if (!response.body) return response;
    const isStream = response.headers.get('content-type')?.startsWith('text/event-stream');
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        // In a stream of events, each message is a line.
        const lineEnd = isStream ? chunk.lastIndexOf(0x0a) : -1;
        bytes = lineEnd < 0 ? bytes + chunk.length : chunk.length - lineEnd;
        if (bytes > limits.mcpMessageBytes) onFlood();
        else controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(meter), response);
  }
  const Kind = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Kind(new URL(target), { requestInit: { headers }, fetch: boundedFetch });
}
