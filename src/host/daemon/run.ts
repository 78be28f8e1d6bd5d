import { setFlagsFromString } from 'node:v8';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { type ProfileOptions, profilePaths } from '../../transport/profile.ts';
import { HostRuntime } from '../runtime.ts';
import { openLog } from './log.ts';

const stopSignals = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

/** Gives this process to a Host, and resolves once that has closed. The caller then exits. */
export async function runDaemon(options: ProfileOptions & { onReady?(): void } = {}): Promise<void> {
  // A turn is much code that runs once. Optimizing it as early as Node 20 would takes a second core from the work.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=250000');
  // Optimizing the bash grammar would take 30 MiB for good, and every command starts slower from a larger process.
  setFlagsFromString('--liftoff-only');
  const paths = profilePaths(options);
  const log = openLog(paths);
  // The launcher's folder may be deleted or unmounted, and no Session should depend on it.
  process.chdir('/');
  // One stray throw must not end every Session's work.
  process.on('uncaughtException', (error, origin) => log.error({ error }, origin));
  const signalled = new Promise<string>((resolve) => {
    // Each is heard once, so that a second Ctrl-C ends the process at once.
    for (const signal of stopSignals) process.once(signal, resolve);
  });

  try {
    const { homeDir, profile } = paths;
    const host = await HostRuntime.start({
      homeDir,
      profile,
      listen: true,
      isDaemon: true,
      keychain: true,
      env: process.env,
      log,
    });
    log.info({ hostId: host.hostId, endpoint: host.endpoint }, 'listening');
    options.onReady?.();
    const cause = await Promise.race([signalled, host.closed.then(() => 'shutdown')]);
    await host.close();
    host.services.store.lost.throwIfAborted();
    log.info({ cause }, 'stopped');
  } catch (error) {
    if (!(error instanceof TroupeError && error.details.reason === 'locked')) log.error({ error }, 'failed');
    if (error instanceof TroupeError) throw error;
    throw new TroupeError('internal', `The Host failed: ${messageOf(error)}. ${paths.log} may say more.`);
  } finally {
    await log.close();
  }
}
