import { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { address } from './protocol.ts';

const invitation = address.extend({ relayUrl: z.string(), secret: z.string().regex(/^[\w-]{22}$/) });

/** What a pairing link says. */
export type Invitation = z.infer<typeof invitation>;

/** A relay's address as people give it, made into that of its page. */
export function relayUrlOf(given: string): string {
  const url = URL.parse(given.trim().replace(/^ws/i, 'http'));
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new TroupeError(
    'invalid_params',
    "That is not a relay's address. Give one such as https://relay.example.com, with no path, user or password.",
  );
}

/** All but the relay's address is in the fragment, which a browser sends nowhere. */
export function linkOf({ relayUrl, deviceId, hostKey, secret }: Invitation): string {
  return `${relayUrl}/#pair=${deviceId}.${hostKey}.${secret}`;
}

export function invitationOf(link: string): Invitation {
  const url = URL.parse(link.trim());
  const [deviceId, hostKey, secret] = new URLSearchParams(url?.hash.slice(1)).get('pair')?.split('.') ?? [];
  const { data } = invitation.safeParse({ relayUrl: url?.origin, deviceId, hostKey, secret });
  if (data) return { ...data, relayUrl: relayUrlOf(data.relayUrl) };
  throw new TroupeError(
    'invalid_params',
    'That is not a whole pairing link. Copy all that `troupe pair` printed.',
  );
}
