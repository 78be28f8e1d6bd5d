import { TroupeError } from '../../../client/index.ts';
import { limits } from '../../../contract/limits.ts';

const reply = fetch('/healthz', { signal: AbortSignal.timeout(limits.connectMs) }).catch(() => undefined);

const health = reply.then((it) => it?.json()).catch(() => undefined);

/** Whether a relay served this page, and not a Host. */
export async function isServedByRelay(): Promise<boolean> {
  return (await health)?.relay === true;
}

/** A browser never says that a policy is why a socket failed. So it is read as the page loads, when it is fixed. */
export async function policyAllows(url: string): Promise<boolean> {
  const policy = (await reply)?.headers.get('content-security-policy');
  return !policy || url === location.origin || policy.split(/[\s;]+/).includes(url.replace(/^http/, 'ws'));
}

export async function checkPolicyAllows(relayUrl: string): Promise<void> {
  if (await policyAllows(relayUrl)) return;
  throw new TroupeError(
    'permission_denied',
    `This page's security policy does not let it connect to ${relayUrl}. Open the link in a tab of its own. ` +
      "A Host's page may use only that Host's relay: if it has only just been given this one, reload.",
  );
}
