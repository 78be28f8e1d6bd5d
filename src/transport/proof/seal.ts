// What both ends of a proven connection agree on. Neither sends a token. Each shows a value that only a token
// and this connection's two nonces give, and all that follows is sealed, so whoever passes it on reads nothing.
//
//   client: its nonce
//   Host:   its nonce, and a proof for each of its tokens
//   client: its own proof, if it has one of those tokens
//   Host:   its tokens, sealed
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import { hkdf } from '@noble/hashes/hkdf.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, randomBytes } from '@noble/hashes/utils.js';

export interface Keys {
  hostProof: string;
  clientProof: string;
  toHost: Uint8Array;
  toClient: Uint8Array;
}

/** ChaCha20-Poly1305 from text to base64 and back. `open` throws at what was changed. */
export interface Cipher {
  seal(key: Uint8Array, nonce: Uint8Array, text: string): string;
  open(key: Uint8Array, nonce: Uint8Array, sealed: string): string;
}

const encoder = new TextEncoder();

export const newNonce = (): string => bytesToHex(randomBytes(32));
export const isNonce = (text: string): boolean => /^[\da-f]{64}$/.test(text);

/** The token is HKDF's input and never an HMAC's key, since `/healthz` gives anybody an HMAC keyed by it. */
export function keyOf(token: string, purpose: string): Uint8Array {
  return hkdf(sha256, encoder.encode(token), encoder.encode('troupe/1'), encoder.encode(purpose), 32);
}

export function keysOf(token: string, clientNonce: string, hostNonce: string): Keys {
  const key = (purpose: string): Uint8Array => keyOf(token, `${purpose} ${clientNonce} ${hostNonce}`);
  return {
    hostProof: bytesToHex(key('host proof')),
    clientProof: bytesToHex(key('client proof')),
    toHost: key('to host'),
    toClient: key('to client'),
  };
}

/** One end's frames. Each is sealed under its number, so none can be dropped, repeated or moved unseen. */
export class Seal {
  #sent = 0n;
  #opened = 0n;

  constructor(
    private readonly cipher: Cipher,
    private readonly keys: { sending: Uint8Array; opening: Uint8Array },
  ) {}

  seal(frame: string): string {
    return this.cipher.seal(this.keys.sending, nonceOf(this.#sent++), frame);
  }

  /** Undefined if it is not the next that the other end sealed. */
  open(sealed: string): string | undefined {
    try {
      const frame = this.cipher.open(this.keys.opening, nonceOf(this.#opened), sealed);
      this.#opened++;
      return frame;
    } catch {
      return undefined;
    }
  }
}

function nonceOf(count: bigint): Uint8Array {
  const nonce = new Uint8Array(12);
  new DataView(nonce.buffer).setBigUint64(4, count);
  return nonce;
}

/** For a client. A browser's own cipher is missing outside a secure context, and would make `send` wait. */
export const portableCipher: Cipher = {
  seal: (key, nonce, text) => toBase64(chacha20poly1305(key, nonce).encrypt(encoder.encode(text))),
  open: (key, nonce, sealed) =>
    new TextDecoder().decode(chacha20poly1305(key, nonce).decrypt(fromBase64(sealed))),
};

function toBase64(bytes: Uint8Array): string {
  // A call takes only so many arguments.
  const step = 8192;
  let text = '';
  for (let at = 0; at < bytes.length; at += step) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + step));
  }
  return btoa(text);
}

function fromBase64(base64: string): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
