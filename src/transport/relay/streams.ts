import type { Sodium } from './keys.ts';

/** The writing end of a libsodium secretstream. Its `header` goes first. */
export function sealer(sodium: Sodium, key: Uint8Array): { header: Uint8Array; seal: Seal } {
  const { state, header } = sodium.crypto_secretstream_xchacha20poly1305_init_push(key);
  const tag = sodium.crypto_secretstream_xchacha20poly1305_TAG_MESSAGE;
  return {
    header,
    seal: (plain) => sodium.crypto_secretstream_xchacha20poly1305_push(state, plain, null, tag),
  };
}

export function opener(sodium: Sodium, key: Uint8Array, header: Uint8Array): Unseal {
  const state = sodium.crypto_secretstream_xchacha20poly1305_init_pull(header, key);
  return (sealed) => {
    if (sealed.length < sodium.crypto_secretstream_xchacha20poly1305_ABYTES) return undefined;
    const opened = sodium.crypto_secretstream_xchacha20poly1305_pull(state, sealed, null);
    return opened ? opened.message : undefined;
  };
}

export type Seal = (plain: Uint8Array | string) => Uint8Array;
/** It gives nothing for a message that was changed, repeated or reordered, or that follows a lost one. */
export type Unseal = (sealed: Uint8Array) => Uint8Array | undefined;

export interface Streams {
  seal: Seal;
  unseal: Unseal;
}
