import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { startRelay } from '../../relay/relay.ts';
import { profilePaths } from '../../transport/profile.ts';
import { noteError, safeLine, write } from '../output.ts';

interface RelayFlags {
  listen: string;
  data?: string;
  nats?: string;
  maxConnections?: string;
}

export async function relay({ listen, data, ...flags }: RelayFlags): Promise<void> {
  const nats = flags.nats ?? (data ? undefined : process.env.TROUPE_NATS_URL);
  if (nats && data)
    throw new TroupeError('invalid_params', 'With --nats, NATS keeps the bindings. Leave --data out.');
  if (flags.maxConnections !== undefined && !/^[1-9]\d*$/.test(flags.maxConnections)) {
    throw new TroupeError('invalid_params', '--max-connections takes a whole number above 0.');
  }
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  const node = await startRelay({
    listen,
    store: nats ? { nats } : { file: data ? resolve(data) : join(profilePaths().homeDir, 'relay.db') },
    token: process.env.TROUPE_RELAY_TOKEN?.trim(),
    maxConnections: Number(flags.maxConnections) || undefined,
    onError: (error) => noteError(messageOf(error)),
  });
  await write(`The relay is listening at ${safeLine(node.url)}\n`);
  await stopped;
  await node.close();
}
