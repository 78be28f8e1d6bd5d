import { TroupeError } from '../contract/errors.ts';
import { requireKnownOptions } from '../contract/unknown-keys.ts';
import type { Transport } from '../transport/channel.ts';
import { WsTransport } from '../transport/ws-client.ts';
import { type ClientOptions, clientOptions } from './core.ts';
import { openClient, type ProductClient } from './product-client.ts';

export interface ConnectOptions extends ClientOptions {
  /** A Host's WebSocket URL, with its `token`. */
  endpoint?: string;
  token?: string;
  /** Any other way to a Host. */
  transport?: Transport;
}

export const connectOptions = { ...clientOptions, endpoint: true, token: true, transport: true } as const;

/** Connects to a running Host, and starts none. */
export async function connectClient(options: ConnectOptions): Promise<ProductClient> {
  requireKnownOptions('connectClient', options, connectOptions);
  const { transport, endpoint, token = '' } = options;
  if (transport) return openClient(transport, options);
  if (endpoint !== undefined) return openClient(new WsTransport({ url: endpoint, token }), options);
  throw new TroupeError(
    'invalid_params',
    'Say where the Host is: give `endpoint` and `token`, or a `transport`.',
  );
}
