import { type Access, writeAccess } from '../../transport/access.ts';
import type { ProfilePaths } from '../../transport/profile.ts';
import { type Listener, type ListenOptions, listen } from '../../transport/ws-server.ts';

const anyPort = /^([^/]*):0$/;

/**
 * Listens with the last Host's token, and on its port where any would do. If that port is taken,
 * whoever has it may have been shown the token, so the fresh one in `options` replaces it.
 */
export async function listenAsBefore(
  paths: ProfilePaths,
  before: Access | undefined,
  options: ListenOptions,
): Promise<Listener & { token: string }> {
  const open = async (given: ListenOptions) => ({ ...(await listen(given)), token: given.token });
  const address = options.address.trim().replace(anyPort, `$1:${before?.port ?? 0}`);
  const listener = await open({ ...options, address, token: before?.token ?? options.token }).catch(() =>
    open(options),
  );
  const now = { token: listener.token, port: Number(new URL(listener.endpoint).port) || undefined };
  try {
    if (now.token !== before?.token || now.port !== before.port) await writeAccess(paths, now);
  } catch (error) {
    await listener.close();
    throw error;
  }
  return listener;
}
