import { z } from 'zod';
import {
  connectClient,
  type Pairing,
  type ProductClient,
  RelayTransport,
  TroupeError,
} from '../../../client/index.ts';
import { clientIdOf, invitationOf } from '../../../client/pairing.ts';
import { setPreference } from '../preferences.ts';
import { checkPolicyAllows } from './server.ts';
import { readSecret, requireUnlocked, secretNames, writeSecret } from './vault.ts';

const kept = z.object({
  relayUrl: z.string(),
  deviceId: z.string(),
  hostKey: z.string(),
  privateKey: z.string(),
});

export function pairingOf(deviceId: string): Pairing | undefined {
  try {
    return kept.parse(JSON.parse(readSecret(deviceId) ?? ''));
  } catch {
    return undefined;
  }
}

export function pairedDeviceIds(): string[] {
  return secretNames()
    .flatMap((name) => pairingOf(name)?.deviceId ?? [])
    .sort();
}

/** Pairs this browser by a link, and gives the Device's id. A Device that is paired again keeps one pairing. */
export async function pairBy(link: string): Promise<string> {
  const { deviceId, hostKey, relayUrl } = invitationOf(link);
  await checkPolicyAllows(relayUrl);
  await requireUnlocked();
  const old = pairingOf(deviceId);
  if (old && old.hostKey !== hostKey) {
    throw new TroupeError(
      'conflict',
      'The link names a Device that this browser knows, but with another key. If you trust it, forget that Device first.',
    );
  }
  try {
    const pairing = await RelayTransport.pair(link, { name: browserName() });
    writeSecret(deviceId, JSON.stringify(pairing));
    if (old) await revoke(old, pairing);
  } catch (error) {
    // People come back by the link that they first came by.
    if (!old || !(await isAccepted(old))) throw error;
  }
  return deviceId;
}

/** Also takes this browser off the Device's list, if the Device can be told. */
export async function forget(pairing: Pairing): Promise<void> {
  writeSecret(pairing.deviceId);
  setPreference(`name.${pairing.deviceId}`, '');
  await revoke(pairing, pairing);
}

async function revoke(pairing: Pairing, through: Pairing): Promise<void> {
  const client = await clientBy(through);
  // It may be revoked already, and one that revokes itself is cut off before the answer.
  await client?.devices.revoke(await clientIdOf(pairing)).catch(() => {});
  await client?.disconnect();
}

async function isAccepted(pairing: Pairing): Promise<boolean> {
  const client = await clientBy(pairing);
  await client?.disconnect();
  return client !== undefined;
}

function clientBy(pairing: Pairing): Promise<ProductClient | undefined> {
  return connectClient({ transport: new RelayTransport(pairing) }).catch(() => undefined);
}

// In each, those that also claim to be a later one come first.
const browsers = {
  Edg: 'Edge',
  OPR: 'Opera',
  'Firefox|FxiOS': 'Firefox',
  'Chrome|CriOS': 'Chrome',
  Safari: 'Safari',
};
const systems = {
  iPhone: 'iPhone',
  iPad: 'iPad',
  Android: 'Android',
  CrOS: 'ChromeOS',
  Mac: 'Mac',
  Windows: 'Windows',
  Linux: 'Linux',
};

/** Such as "Safari on iPhone". */
function browserName(): string {
  const among = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([mark]) => new RegExp(mark).test(navigator.userAgent))?.[1];
  return [among(browsers) ?? 'A browser', among(systems)].filter(Boolean).join(' on ');
}
