import { z } from 'zod';
import { count, id } from '../common.ts';
import { internal, nothing, read, write } from './declare.ts';

export const clientInfo = z.object({
  name: id.optional(),
  /** With its secret, an identity that outlives the connection. Exits need one. */
  instanceId: id.optional(),
  instanceSecret: z.string().min(32).optional(),
});
export type ClientInfo = z.infer<typeof clientInfo>;

const build = {
  version: z.string(),
  /** When it was built: it orders builds of one version. */ builtAt: count,
};

export const hostMethods = {
  'host.hello': internal(
    write({
      doc: 'The handshake. Only `host.status` and `host.shutdown` work without it, so that they work across versions.',
      params: {
        protocolVersion: count,
        clientInfo: clientInfo.optional(),
        env: z.record(z.string(), z.string()).optional(),
        requires: z.record(z.string(), count).optional(),
      },
      result: z.object({
        protocolVersion: count,
        deviceId: id,
        deviceDisplayName: z.string(),
        hostId: id,
        clientId: id,
        capabilities: z.record(z.string(), count),
        ...build,
      }),
    }),
  ),
  'host.status': read({
    doc: 'Which Host this is, whether any Run or managed process is active, and how many clients are attached.',
    params: {},
    result: z.object({ deviceId: id, hostId: id, pid: count, busy: z.boolean(), clients: count, ...build }),
  }),
  'host.shutdown': write({
    doc: 'Ends an idle Host. A busy one is `host_busy`, unless `force` stops its work first.',
    params: { force: z.boolean().optional() },
    result: nothing,
  }),
  'host.diagnose': read({
    doc: 'Checks the config, the key, the store, the disk, the shell, search, the sandbox, any relay and what extends the agent, also in that Project. It calls no provider.',
    params: { projectId: id.optional() },
    result: z.array(
      z.object({ name: z.string(), state: z.enum(['ok', 'warning', 'error']), detail: z.string() }),
    ),
  }),
};
