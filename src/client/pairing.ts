// What a client that keeps pairings must know of them. It is no part of `troupe/client`.
import { identityOf, loadSodium } from '../transport/relay/keys.ts';
import type { Pairing } from '../transport/relay/relay-transport.ts';

export { invitationOf } from '../transport/relay/link.ts';

/** What `devices.list` and `devices.revoke` call the client that holds it. */
export async function clientIdOf({ privateKey }: Pairing): Promise<string> {
  return identityOf(await loadSodium(), privateKey).publicKey;
}
