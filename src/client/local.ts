import { TroupeError } from '../contract/errors.ts';
import { requireKnownOptions } from '../contract/unknown-keys.ts';
import { readVariable, variableKeys, variableOf } from '../contract/variables.ts';
import { type ProfileOptions, profilePaths } from '../transport/profile.ts';
import {
  connectOptions,
  connectClient as connectRemote,
  type ConnectOptions as RemoteOptions,
} from './connect.ts';
import { type ClientOptions, clientOptions } from './core.ts';
import { isOlder, startHost } from './daemon-control.ts';
import { openClient, type ProductClient } from './product-client.ts';
import { profileTransport } from './profile-transport.ts';

export type ConnectOptions = RemoteOptions & ProfileOptions;
export type EnsureOptions = ClientOptions & ProfileOptions;

const profileOptions = { homeDir: true, profile: true } as const;

/** Connects to a running Host, by default this Device's, and starts none. */
export async function connectClient(options: ConnectOptions = {}): Promise<ProductClient> {
  requireKnownOptions('connectClient', options, { ...connectOptions, ...profileOptions });
  const { homeDir: _, profile: __, ...remote } = options;
  if (options.transport || options.endpoint !== undefined) return connectRemote(remote);
  return openClient(profileTransport(profilePaths(options)), options);
}

/** Connects to this Device's Host. It starts one if none runs, and replaces an idle one of an older build. */
export async function ensureClient(options: EnsureOptions = {}): Promise<ProductClient> {
  requireKnownOptions('ensureClient', options, { ...clientOptions, ...profileOptions });
  return startAndConnect(options, () => {
    const names = variableKeys.filter((key) => readVariable(key, process.env) !== undefined).map(variableOf);
    if (names.length === 0) return;
    process.emitWarning(
      `The Host that was started for this program does not take ${names.join(', ')}. Give a Session its own settings, or set them for \`troupe daemon restart\`.`,
    );
  });
}

/** For a caller that deals with the `TROUPE_` variables itself. */
export async function startAndConnect(
  options: EnsureOptions,
  onStarted?: () => void,
): Promise<ProductClient> {
  const paths = profilePaths(options);
  for (let tries = 1; ; tries++) {
    const { status, started } = await startHost(paths);
    if (started) onStarted?.();
    try {
      return await openClient(profileTransport(paths), options);
    } catch (error) {
      const code = error instanceof TroupeError && error.code;
      // Another client may stop or replace the Host between the two steps.
      if (code === 'host_unavailable' && tries < 3) continue;
      if (!isOlder(status) || (code !== 'protocol_mismatch' && code !== 'capability_missing')) throw error;
      throw new TroupeError(
        'host_busy',
        `An older Host (${status.version}) can't serve this client, and is too busy to be replaced. ` +
          'Wait for its work to end, or stop it with `troupe daemon stop --force`.',
        { version: status.version, cause: code },
      );
    }
  }
}
