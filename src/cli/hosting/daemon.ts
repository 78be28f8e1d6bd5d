import { existsSync, readFileSync } from 'node:fs';
import { hostStatus, startHost, stopHost } from '../../client/daemon-control.ts';
import type { HostStatus, Search } from '../../client/profile-transport.ts';
import { TroupeError } from '../../contract/errors.ts';
import { renewToken } from '../../transport/access.ts';
import { profilePaths, readDescriptor } from '../../transport/profile.ts';
import type { CommonOptions } from '../connect.ts';
import { exitCodes } from '../exit.ts';
import { note, safe, safeLine, write, writeJson, writeTable } from '../output.ts';

/** Loaded only when no Host answers. */
const ownerOf: Search['ownerOf'] = async (database) =>
  existsSync(database) ? (await import('../../host/daemon/owner.ts')).liveOwner(database) : undefined;

export async function start({
  profile,
  foreground,
}: CommonOptions & { foreground?: boolean }): Promise<void> {
  if (foreground) {
    // Resolved now, since the Host leaves the current directory.
    const paths = profilePaths({ profile });
    const { runDaemon } = await import('../../host/daemon/run.ts');
    const onReady = (): void =>
      note(safeLine(`The Host is listening at ${readDescriptor(paths)?.endpoint}. Ctrl-C stops it.`));
    return runDaemon({ ...paths, onReady });
  }
  // Whoever starts the Host by hand means their variables for it.
  const { status, started } = await startHost({ profile, keepChoices: true });
  await write(`The Host ${started ? 'started' : 'is already running'} (pid ${status.pid}).\n`);
}

export async function stop({ profile, force }: CommonOptions & { force?: boolean }): Promise<void> {
  const stopped = await stopHost({ profile, force, ownerOf });
  if (stopped?.wasKilled) {
    const left = 'Commands that it left running are ended when the next one starts.';
    await write(`The Host did not answer, and was killed (pid ${stopped.pid}). ${left}\n`);
  } else await write(stopped ? `The Host stopped (pid ${stopped.pid}).\n` : 'No Host is running.\n');
}

export async function restart(
  options: CommonOptions & { force?: boolean; newToken?: boolean },
): Promise<void> {
  // First, so that no Host that another client starts meanwhile takes over the old token.
  if (options.newToken) await renewToken(profilePaths(options));
  await stop(options);
  await start(options);
}

export async function status({ profile, json }: CommonOptions): Promise<void> {
  const paths = profilePaths({ profile });
  let host: HostStatus | undefined;
  try {
    host = await hostStatus({ ...paths, ownerOf });
  } catch (error) {
    if (!(error instanceof TroupeError && error.details.reason === 'unanswering')) throw error;
    process.exitCode = exitCodes.failed;
    const { pid, paused } = error.details as { pid: number; paused: boolean };
    if (json) await writeJson({ running: true, answering: false, paused, pid, profile: paths.profile });
    else await write(`${safeLine(error.message)}\n`);
    return;
  }
  const endpoint = host && readDescriptor(paths)?.endpoint;
  if (!host) process.exitCode = exitCodes.failed;
  if (json)
    await writeJson({
      running: Boolean(host),

      profile: paths.profile,
      endpoint,
      ...host,
    });
  else if (host)
    await writeTable([...describe(host), ['endpoint', endpoint ?? ''], ['profile', paths.profileDir]]);
  else await write('No Host is running. One starts when a command needs it.\n');
}

export async function logs({ profile }: CommonOptions): Promise<void> {
  const { log } = profilePaths({ profile });
  const files = [`${log}.1`, log].filter((file) => existsSync(file));
  if (files.length === 0) note(safeLine(`There is no log yet at ${log}`));
  for (const file of files) await write(safe(readFileSync(file, 'utf8')));
}

function describe({ busy, pid, version, clients }: HostStatus): string[][] {
  return [
    ['running', busy ? 'busy' : 'idle'],
    ['pid', `${pid}`],
    ['version', version],
    ['clients', `${clients}`],
  ];
}
