// The Devices that were added by address. The browser keeps each address, and only this page's memory its token.
import { type Transport, TroupeError } from '../../../client/index.ts';
import { preferenceOf, setPreference } from '../preferences.ts';
import { openHost } from './direct.ts';
import { policyAllows } from './server.ts';

export const addressPrefix = 'troupe.address.';
/** Holds the address that was being added, while the page reloads for a policy that allows it. */
export const pendingKey = 'troupe.adding';

const tokens = new Map<string, string>();

export function addressOf(deviceId: string): string | undefined {
  return preferenceOf(`address.${deviceId}`) || undefined;
}

export function addressedDeviceIds(): string[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(addressPrefix));
  return keys.map((key) => key.slice(addressPrefix.length)).sort();
}

export function keepAddress(deviceId: string, origin: string, token: string): void {
  tokens.set(origin, token);
  setPreference(`address.${deviceId}`, origin);
  // Also where only the token is new.
  dispatchEvent(new StorageEvent('storage', { key: addressPrefix + deviceId }));
}

export function dropAddress(deviceId: string): void {
  tokens.delete(addressOf(deviceId) ?? '');
  setPreference(`address.${deviceId}`, '');
}

export function wayTo(origin: string): Transport {
  return {
    async open(receiver) {
      const token = tokens.get(origin);
      if (token && (await policyAllows(origin))) {
        const proven = await openHost(origin, [token], receiver);
        // One from a link would not open the next Host there.
        if (tokens.has(origin)) tokens.set(origin, proven.tokens.token);
        return proven.channel;
      }
      throw new TroupeError(
        'unauthorized',
        'This page does not keep its token, so it asks after each reload.',
      );
    },
  };
}
