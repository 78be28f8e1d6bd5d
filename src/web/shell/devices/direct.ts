import { type Receiver, type Transport, TroupeError } from '../../../client/index.ts';
import { openProvenSocket, type Proven } from '../../../client/proof.ts';
import { hasCode } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { takeToken } from '../route.ts';
import { unlockWith } from './vault.ts';

const tokenKey = 'troupe.token';

/**
 * The way to the Host that served this page. Whoever serves this origin next can read its storage, so that
 * gets only the token that ends with this Host. The one that opens the next stays in memory.
 */
export function directWay(onNewToken: () => void): Transport {
  let offered = takeToken();
  let lasting: string | undefined;
  // A new link may be pasted into this tab, or opened in another.
  addEventListener('hashchange', () => {
    const token = takeToken();
    if (!token) return;
    offered = token;
    onNewToken();
  });
  addEventListener('storage', ({ key }) => key === tokenKey && onNewToken());
  return {
    async open(receiver) {
      const known = [lasting, offered, localStorage.getItem(tokenKey)].flatMap((it) => it || []);
      const { channel, tokens } = await openHost(location.origin, known, receiver);
      lasting = tokens.token;
      localStorage.setItem(tokenKey, tokens.linkToken ?? '');
      unlockWith(lasting);
      return channel;
    },
  };
}

/** Connects to a Host, once that has shown that it has one of `tokens`. */
export async function openHost(origin: string, tokens: string[], receiver: Receiver): Promise<Proven> {
  if (!isSecureContext) {
    throw new TroupeError(
      'permission_denied',
      'This page works only at localhost or over HTTPS. Reach the Host through an SSH tunnel, or a proxy that adds TLS.',
    );
  }
  // A browser holds back a WebSocket for longer after each that failed, so none is tried until something is there.
  const signal = AbortSignal.timeout(limits.connectMs);
  const reply = await fetch(`${origin}/healthz?probe`, { signal, redirect: 'error' }).catch(() => undefined);
  if (!reply?.ok) throw new TroupeError('host_unavailable', `No Host answers at ${new URL(origin).host}.`);
  return openProvenSocket(origin, tokens, receiver).catch((error: unknown) => {
    if (!hasCode(error, 'unauthorized')) throw error;
    throw new TroupeError(
      'unauthorized',
      'This browser has no link to the Host, or one from before it restarted.',
    );
  });
}
