// The process that `ensureClient` spawns. Its profile comes from TROUPE_HOME and TROUPE_PROFILE.
import { fileURLToPath } from 'node:url';
import { TroupeError } from '../../contract/errors.ts';
import { markInUse } from '../../system/in-use.ts';
import { explained } from '../../system/own-fault.ts';
import type { StartReport } from '../../transport/profile.ts';

/** The launcher may be gone by now, which is no fault. */
function tellLauncher(report: StartReport): Promise<unknown> {
  return new Promise((done) => (process.connected ? process.send?.(report, done) : done(undefined)));
}

markInUse(fileURLToPath(new URL('..', import.meta.url)));

try {
  // Imported here, so that the launcher also hears of a native module that does not load.
  const { runDaemon } = await import('./run.ts');
  await runDaemon({ onReady: () => void tellLauncher({}) });
  process.exit(0);
} catch (error) {
  const { code, message, details } =
    error instanceof TroupeError
      ? error
      : new TroupeError('internal', `The Host can't start: ${explained(error)}`);
  console.error(message);
  await tellLauncher({ error: { code, message, details } });
  process.exit(1);
}
