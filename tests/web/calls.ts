import type { WebSocketRoute } from 'playwright-core';
import { keysOf, portableCipher, Seal } from '../../src/transport/proof/seal.ts';

/** Shows `onFrame` what a page sends the test's own Host, unsealed by its tokens. Only what it passes on arrives. */
export function watchCalls(
  page: WebSocketRoute,
  { token, linkToken }: { token: string; linkToken?: string },
  onFrame: (frame: string, passOn: () => void) => void,
): WebSocketRoute {
  const host = page.connectToServer();
  let clientNonce: string;
  let hostNonce: string;
  let seal: Seal;
  host.onMessage((frame) => {
    hostNonce ??= String(frame).split(' ')[0];
    page.send(frame);
  });
  page.onMessage((message) => {
    if (seal) {
      const frame = seal.open(String(message));
      return onFrame(frame, () => host.send(seal.seal(frame)));
    }
    if (clientNonce) {
      const { toHost } = [token, linkToken]
        .map((it) => keysOf(it, clientNonce, hostNonce))
        .find(({ clientProof }) => clientProof === message);
      seal = new Seal(portableCipher, { opening: toHost, sending: toHost });
    }
    clientNonce ??= String(message);
    host.send(message);
  });
  return host;
}
