import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/**
 * Throws why a child was not spawned. Call it as `if (!child.pid) await notSpawned(child)`, before its streams
 * are touched: with too few file descriptors it has none, and its error comes a tick later.
 */
export async function notSpawned(child: ChildProcess): Promise<never> {
  throw (await once(child, 'error'))[0];
}
