import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { TroupeError } from '../contract/errors.ts';
import { variableKeys, variableOf } from '../contract/variables.ts';
import type { ProfilePaths, StartReport } from '../transport/profile.ts';

/** Spawns a daemon that outlives this process. Resolves once it listens, and rejects with its own error. */
export function launch(paths: ProfilePaths, keepChoices: boolean, deadline: AbortSignal): Promise<void> {
  const script = fileURLToPath(new URL('daemon.js', import.meta.url));
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    TROUPE_HOME: paths.homeDir,
    TROUPE_PROFILE: paths.profile,
  };
  // They are one client's choices, which a Host that it happens to start must not make for everyone.
  if (!keepChoices) for (const key of variableKeys) delete env[variableOf(key)];
  const child = spawn(process.execPath, [script], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return new Promise<void>((resolve, reject) => {
    const fail = (what: string): void => {
      const message = `The Host ${what}. \`troupe daemon start --foreground\` shows why.`;
      reject(new TroupeError('host_unavailable', message, { script }));
    };
    child.on('message', ({ error }: StartReport) =>
      error ? reject(new TroupeError(error.code, error.message, error.details)) : resolve(),
    );
    child.on('error', (error) => fail(`could not be spawned (${error.message})`));
    child.on('close', (code, signal) => fail(`ended as it started (${signal ?? `exit code ${code}`})`));
    deadline.onabort = () => fail('did not start in time');
  }).finally(() => {
    deadline.onabort = null;
    if (child.connected) child.disconnect();
    child.unref();
  });
}
