// Where the page keeps secrets that open a Host for good. Whoever serves this origin next can read its storage.
//
//   A Host's page             stores them sealed, under a key that only its Host gives it
//   A relay's page, by HTTPS  stores them as they are, since only the certificate's owner can serve it
//   A relay's page, by HTTP   holds them in memory, since anybody may get its port or its address
import { bytesToHex, hexToBytes, randomBytes } from '@noble/hashes/utils.js';
import { TroupeError } from '../../../client/index.ts';
import { keyOf, portableCipher } from '../../../client/proof.ts';
import { isServedByRelay } from './server.ts';

/** Each secret has a key of its own, so that two tabs that pair at once lose neither. */
export const vaultPrefix = 'troupe.pairing.';

type Keeping = 'sealed' | 'plain' | 'memory';

let keeping: Keeping = 'sealed';
let key: Uint8Array | undefined;
/** What is not in the storage, or not yet sealed there. */
const held = new Map<string, string>();

const isPlain = (stored: string): boolean => stored.startsWith('{');

/** Resolves once it is known whose page this is. */
export const vaultOpened: Promise<void> = isServedByRelay().then(open);

function open(isRelays: boolean): void {
  if (isRelays) keeping = location.protocol === 'https:' ? 'plain' : 'memory';
  if (keeping !== 'memory') return;
  // An earlier release stored them here.
  for (const name of storedNames()) {
    const secret = readSecret(name);
    if (secret) writeSecret(name, secret);
  }
}

export function isKeptInMemory(): boolean {
  return keeping === 'memory';
}

/** Takes the key from the lasting token of the page's own Host, and puts under it all that can be read. */
export function unlockWith(token: string): void {
  const next = keyOf(token, 'browser storage');
  if (key && bytesToHex(key) === bytesToHex(next)) return;
  const readable = secretNames().map((name) => [name, readSecret(name)] as const);
  key = next;
  for (const [name, secret] of readable) {
    if (secret) writeSecret(name, secret);
    else announce(name);
  }
}

/** Called before a link is spent on a secret that could not be kept. */
export async function requireUnlocked(): Promise<void> {
  await vaultOpened;
  if (keeping !== 'sealed' || key) return;
  throw new TroupeError(
    'host_unavailable',
    "This page can't keep a pairing until it has reached its own Host.",
  );
}

export function secretNames(): string[] {
  return [...new Set([...held.keys(), ...storedNames()])];
}

/** Undefined also for one that is sealed under another key. */
export function readSecret(name: string): string | undefined {
  const stored = held.get(name) ?? localStorage.getItem(vaultPrefix + name) ?? '';
  if (isPlain(stored)) return stored;
  const [nonce = '', sealed = ''] = stored.split(' ');
  try {
    return key && portableCipher.open(key, hexToBytes(nonce), sealed);
  } catch {
    return undefined;
  }
}

/** `secret` is a JSON object. With none, it is forgotten. */
export function writeSecret(name: string, secret?: string): void {
  const stored = secret && storedForm(secret);
  if (stored) localStorage.setItem(vaultPrefix + name, stored);
  else localStorage.removeItem(vaultPrefix + name);
  if (secret && !stored) held.set(name, secret);
  else held.delete(name);
  announce(name);
}

function storedForm(secret: string): string | undefined {
  if (keeping === 'plain') return secret;
  if (!key) return undefined;
  const nonce = randomBytes(12);
  return `${bytesToHex(nonce)} ${portableCipher.seal(key, nonce, secret)}`;
}

function storedNames(): string[] {
  const keys = Object.keys(localStorage).filter((it) => it.startsWith(vaultPrefix));
  return keys.map((it) => it.slice(vaultPrefix.length));
}

/** A browser tells only the other tabs. */
function announce(name: string): void {
  dispatchEvent(new StorageEvent('storage', { key: vaultPrefix + name }));
}
