import { z } from 'zod';
import { id, jsonObject, time } from '../common.ts';
import { internal, nothing, write } from './declare.ts';

const lease = z.object({ id });
const descriptor = z.object({
  name: z.string().regex(/^[a-zA-Z_][\w-]{0,63}$/, 'Use up to 64 letters, digits, "_" or "-"'),
  description: z.string(),
  inputSchema: jsonObject,
});

export const leaseMethods = {
  'leases.registerCredential': internal(
    write({
      doc: 'Offers to resolve a key for each request to these providers, until revoked, expired or disconnected.',
      params: { providers: z.array(id).min(1), expiresAt: time.optional() },
      result: lease,
    }),
  ),
  'leases.registerTools': internal(
    write({
      doc: 'Offers Host Tools, on the same terms.',
      params: { descriptors: z.array(descriptor).min(1), expiresAt: time.optional() },
      result: lease,
    }),
  ),
  'leases.revoke': internal(
    write({ doc: 'Ends a lease of this connection.', params: { id }, result: nothing }),
  ),
};
