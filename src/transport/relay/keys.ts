import type library from 'libsodium-wrappers';

export type Sodium = typeof library;

/** A lasting Ed25519 identity. Keys travel and are stored as base64url. */
export interface Identity {
  publicKey: string;
  sign(statement: Statement): Uint8Array;
}

/** What is signed begins with its purpose, so that no signature serves for another. */
export type Statement = [purpose: 'relay' | 'host' | 'client', ...facts: string[]];

/** Loaded on first use, since most Hosts and pages never meet a relay. */
export async function loadSodium(): Promise<Sodium> {
  const { default: sodium } = await import('libsodium-wrappers');
  await sodium.ready;
  return sodium;
}

export function newSeed(sodium: Sodium): string {
  return sodium.randombytes_buf(sodium.crypto_sign_SEEDBYTES, 'base64');
}

export function identityOf(sodium: Sodium, seed: string): Identity {
  const { publicKey, privateKey } = sodium.crypto_sign_seed_keypair(sodium.from_base64(seed));
  return {
    publicKey: sodium.to_base64(publicKey),
    sign: (statement) => sodium.crypto_sign_detached(textOf(statement), privateKey),
  };
}

export function isSigned(
  sodium: Sodium,
  statement: Statement,
  signature: Uint8Array | string,
  publicKey: string,
): boolean {
  try {
    const bytes = typeof signature === 'string' ? sodium.from_base64(signature) : signature;
    return sodium.crypto_sign_verify_detached(bytes, textOf(statement), sodium.from_base64(publicKey));
  } catch {
    // Of the wrong length, or no base64.
    return false;
  }
}

/** A relay lets a newcomer through by the `ticket`. The Host keeps the `check`. Neither gives the secret back. */
export function digestsOf(sodium: Sodium, secret: string): { ticket: string; check: string } {
  const digest = (purpose: string): string =>
    sodium.crypto_generichash(32, `troupe/1 ${purpose} ${secret}`, null, 'base64');
  return { ticket: digest('ticket'), check: digest('check') };
}

function textOf(statement: Statement): string {
  return JSON.stringify(['troupe/1', ...statement]);
}
