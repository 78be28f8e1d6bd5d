import { TroupeError } from '../../../client/index.ts';
import { limits } from '../../../contract/limits.ts';

const reply = fetch('/healthz', { signal: AbortSignal.timeout(limits.connectMs) }).catch(() => undefined);

/** Whether a relay served this page, and not a Host. */
export async function isServedByRelay(): Promise<boolean> {
  return (await (await reply)?.json().catch(() => undefined))?.relay === true;
}

/** A browser never says that a policy is why a socket failed. So it is read as the page loads, when it is fixed. */
export async function checkPolicyAllows(relayUrl: string): Promise<void> {
  const policy = (await reply)?.headers.get('content-security-policy');
  if (!policy || relayUrl === location.origin) return;
  if (policy.split(/[\s;]+/).includes(relayUrl.replace(/^http/, 'ws'))) return;
  throw new TroupeError(
    'permission_denied',
    `This page's security policy does not let it connect to ${relayUrl}. Open the link in a tab of its own. ` +
      "A Host's page may use only that Host's relay: if it has only just been given this one, reload.",
  );
}
