import { z } from 'zod';
import { configError } from '../../../contract/errors.ts';
import { key, parsed } from '../../../transport/relay/protocol.ts';
import { readText, writeText } from '../../config/files.ts';

const pairings = z.object({
  relayUrl: z.string(),
  relayToken: z.string().optional(),
  /** The seed of the Host's lasting key. */
  privateKey: key,
  clients: z.array(z.object({ clientId: key, name: z.string(), pairedAt: z.number() })),
  /** Digests only: a secret is in its link and nowhere else. */
  invitations: z.array(z.object({ ticket: key, check: key, expiresAt: z.number() })),
  /** Until then it stays on the relay, for a client that was revoked while it was away. */
  stayUntil: z.number().optional(),
});

/** `relay.json`. It holds a key, so it is a private file and no part of the store. */
export type Pairings = z.infer<typeof pairings>;

export function readPairings(file: string): Pairings | undefined {
  const { text } = readText(file);
  const found = parsed(pairings, text);
  if (found || !text) return found;
  throw configError(`${file} is damaged. Delete it, and pair each client again.`, { file });
}

export function writePairings(file: string, value: Pairings): Promise<void> {
  return writeText(file, `${JSON.stringify(value, null, 2)}\n`, 0o600);
}
