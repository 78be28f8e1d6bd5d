// For the page, which has several tokens to try, and keeps what the Host gives it in two places.
import type { Receiver } from '../transport/channel.ts';
import { openProven, type Proven } from '../transport/proof/client.ts';
import { provenSubprotocol } from '../transport/subprotocol.ts';
import { socketTo } from '../transport/ws-client.ts';

export { keyOf, portableCipher } from '../transport/proof/seal.ts';
export type { Proven };

export function openProvenSocket(origin: string, tokens: string[], receiver: Receiver): Promise<Proven> {
  const socket = socketTo(origin.replace('http', 'ws'), [provenSubprotocol]);
  return openProven(socket, { endpoint: origin, tokens }, receiver);
}
