import {
  type Channel,
  type Receiver,
  type Transport,
  TroupeError,
  WsTransport,
} from '../../../client/index.ts';
import { limits } from '../../../contract/limits.ts';
import { takeToken } from '../route.ts';

const tokenKey = 'troupe.token';

/** The way to the Host that served this page. Its token comes in a link, and is kept once it has proved right. */
export function directWay(onNewToken: () => void): Transport {
  let offered = takeToken();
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
      const token = await provenToken(location.origin, [offered, localStorage.getItem(tokenKey)]);
      localStorage.setItem(tokenKey, token);
      return dial(location.origin, token, receiver);
    },
  };
}

/** Connects to another Host, once that has shown that it has one of `tokens`. */
export async function openProven(origin: string, tokens: string[], receiver: Receiver): Promise<Channel> {
  return dial(origin, await provenToken(origin, tokens), receiver);
}

function dial(origin: string, token: string, receiver: Receiver): Promise<Channel> {
  return new WsTransport({ url: origin.replace('http', 'ws'), token }).open(receiver);
}

/**
 * The one of `tokens` that the Host shows it has. So a program that took a dead Host's port is sent none,
 * and a wrong token is told from a lost Host, which a browser's WebSocket never does.
 */
async function provenToken(origin: string, tokens: (string | null | undefined)[]): Promise<string> {
  if (!isSecureContext) {
    throw new TroupeError(
      'permission_denied',
      'This page works only at localhost or over HTTPS. Reach the Host through an SSH tunnel, or a proxy that adds TLS.',
    );
  }
  const challenge = crypto.randomUUID();
  const signal = AbortSignal.timeout(limits.connectMs);
  const answer = await fetch(`${origin}/healthz?challenge=${challenge}`, { signal, redirect: 'error' })
    .then((reply) => reply.json())
    .catch(() => undefined);
  if (!answer?.proof)
    throw new TroupeError('host_unavailable', `No Host answers at ${new URL(origin).host}.`);
  for (const token of tokens) if (token && (await hmac(token, challenge)) === answer.proof) return token;
  throw new TroupeError('unauthorized', "This browser has no token, or one that is not this Host's.");
}

async function hmac(secret: string, text: string): Promise<string> {
  const encoder = new TextEncoder();
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', encoder.encode(secret), algorithm, false, ['sign']);
  const signature = await crypto.subtle.sign(algorithm, key, encoder.encode(text));
  return btoa(String.fromCharCode(...new Uint8Array(signature)));
}
