import { hostname } from 'node:os';
import { build } from '../../contract/build.ts';
import { TroupeError } from '../../contract/errors.ts';
import { protocolVersion } from '../../contract/wire.ts';
import { clientIdOf } from '../../transport/exit-files.ts';
import type { Client } from '../client.ts';
import { handle, storedProject } from './handler.ts';

export const hostHandlers = handle({
  'host.hello'(hello, { host, client }) {
    if (hello.protocolVersion !== protocolVersion) {
      throw new TroupeError(
        'protocol_mismatch',
        `The Host (Troupe ${build.version}) speaks protocol ${protocolVersion}, and this client ${hello.protocolVersion}. Update the older one; \`troupe daemon restart\` replaces the Host.`,
        { host: protocolVersion, client: hello.protocolVersion },
      );
    }
    if (hello.requires?.leases) client.requireLeases();
    const { capabilities } = client;
    const offered = new Map<string, number>(Object.entries(capabilities));
    const missing = Object.entries(hello.requires ?? {})
      .filter(([name, version]) => (offered.get(name) ?? 0) < version)
      .map(([name, version]) => `${name} ${version}`);
    if (missing.length > 0) {
      const message = `The Host (Troupe ${build.version}) lacks: ${missing.join(', ')}. Update it.`;
      throw new TroupeError('capability_missing', message, { missing });
    }
    if (client.greeting) throw new TroupeError('conflict', 'This connection has had its handshake.');
    const identity = clientIdOf(hello.clientInfo);
    client.greeting = {
      clientId: identity ?? client.id,
      isIdentified: identity !== undefined,
      env: hello.env,
    };
    const { deviceId, hostId } = host;
    return {
      protocolVersion,
      deviceId,
      deviceDisplayName: hostname(),
      hostId,
      clientId: client.id,
      capabilities,
      ...build,
    };
  },

  'host.status'(_, { host }) {
    const clients = [...host.clients].filter(({ greeting }) => greeting).length;
    return {
      deviceId: host.deviceId,
      hostId: host.hostId,
      pid: process.pid,
      busy: host.isBusy,
      clients,
      ...build,
    };
  },

  'host.shutdown'({ force }, { host }) {
    if (host.isBusy && !force) {
      throw new TroupeError(
        'host_busy',
        'The Host has a turn or a job at work. Wait for it, or stop it with `troupe daemon stop --force`.',
      );
    }
    host.close().catch((error) => host.services.log.error({ err: error }, 'Closing failed'));
    return {};
  },

  'host.diagnose': async ({ projectId }, { host, client }) =>
    (await import('../diagnose.ts')).diagnose(
      host,
      client.greeting?.env,
      projectId === undefined ? undefined : await storedProject(host, projectId),
    ),

  'leases.registerCredential': ({ providers, expiresAt }, { client }) => ({
    id: client.requireLeases().lendCredential(providers, expiresAt),
  }),
  'leases.registerTools': async ({ descriptors, expiresAt }, { client }) => ({
    id: await client.requireLeases().lendTools(descriptors, expiresAt),
  }),
  'leases.revoke'({ id }, { client }) {
    client.requireLeases().end(id);
    return {};
  },

  'lifecycle.requestExit': ({ requestId, shutdownHost }, { host, client }) =>
    host.exits.request(identityOf(client), requestId, shutdownHost),
  'lifecycle.readExit': ({ requestId }, { host, client }) => host.exits.read(identityOf(client), requestId),
  'lifecycle.listPendingExits': async (_, { host, client }) =>
    (await host.exits.list(identityOf(client))).filter(({ cleanup }) => cleanup.state !== 'succeeded'),
});

function identityOf({ greeting }: Client): string {
  if (greeting?.isIdentified) return greeting.clientId;
  throw new TroupeError(
    'unauthorized',
    'An Exit needs an identity. Connect with a `clientInfo` that has an `instanceId` and an `instanceSecret` of 32 characters or more. Over plain HTTP, they are the headers Troupe-Instance-Id and Troupe-Instance-Secret.',
  );
}
