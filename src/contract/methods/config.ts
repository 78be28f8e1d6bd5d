import { z } from 'zod';
import { count, id } from '../common.ts';
import { protocols } from '../provider.ts';
import { nothing, read, write } from './declare.ts';

const json = z.record(z.string(), z.unknown());
const configFile = z.object({ path: z.string(), value: json });

export const configMethods = {
  'config.read': read({ doc: 'What `config.json` says.', params: {}, result: configFile }),
  'config.patch': write({
    doc: 'Merges a patch into `config.json`, keeping its comments. `null` removes a key.',
    args: ['patch'],
    params: { patch: json },
    result: configFile,
  }),
  'catalog.providers': read({
    doc: 'Every known provider, and where its key would come from for this client.',
    params: {},
    result: z.array(
      z.object({
        name: id,
        protocol: z.enum(protocols).optional(),
        baseUrl: z.string().optional(),
        model: z.string().optional(),
        contextWindow: count,
        apiKeyEnv: z.string().optional(),
        keySource: z.enum(['not_needed', 'client_env', 'login', 'host_env', 'missing']),
        /** The config chooses it. */
        chosen: z.boolean(),
      }),
    ),
  }),
  'auth.login': write({
    doc: "Keeps a provider's key in a file that only its owner can read.",
    params: { provider: id, key: z.string().trim().min(1) },
    result: nothing,
  }),
  'auth.logout': write({
    doc: "Forgets a provider's key.",
    args: ['provider'],
    params: { provider: id },
    result: z.object({ removed: z.boolean() }),
  }),
};
