import { z } from 'zod';
import { count, id } from '../common.ts';
import { nothing, read, write } from './declare.ts';

const pairedClient = z.object({
  /** Its public key. */
  clientId: id,
  name: z.string(),
  pairedAt: count,
  connected: z.boolean(),
});

export const deviceMethods = {
  'devices.pair': write({
    doc: 'A link that pairs one client through a relay, within 10 minutes. The relay and its token are remembered.',
    params: { relayUrl: z.string().max(2048).optional(), relayToken: id.optional() },
    result: z.object({ link: z.string(), expiresAt: count }),
  }),
  'devices.list': read({
    doc: "The paired clients, and how the Host's connection to its relay stands.",
    params: {},
    result: z.object({
      relay: z
        .object({
          url: z.string(),
          state: z.enum(['off', 'dialing', 'linked', 'backingOff']),
          error: z.string().optional(),
        })
        .optional(),
      clients: z.array(pairedClient),
      /** The `expiresAt` of each link that can still be used, if there is any. */
      openLinks: z.array(count).optional(),
    }),
  }),
  'devices.revoke': write({
    doc: 'Cuts a paired client off at once, and for good, and ends every unused link. Its Runs go on.',
    args: ['clientId'],
    params: { clientId: id },
    result: nothing,
  }),
};
