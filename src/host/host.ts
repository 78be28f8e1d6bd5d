import { access, constants, stat } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { TroupeError } from '../contract/errors.ts';
import { requireKnownOptions } from '../contract/unknown-keys.ts';
import type { Transport } from '../transport/channel.ts';
import { inProcessTransport } from '../transport/in-process.ts';
import type { HostOptions } from './options.ts';
import { HostRuntime } from './runtime.ts';

export interface Host {
  readonly hostId: string;
  readonly deviceId: string;
  /** Set where it listens. */
  readonly endpoint: string | undefined;
  /** Resolves once it has closed, whoever asked. */
  readonly closed: Promise<void>;
  /** Stops its work in order, and lets go of the profile. */
  close(): Promise<void>;
}

/** Starts a Host in this process. It is a `conflict` if another owns the profile. */
export async function createHost(options: HostOptions = {}): Promise<Host> {
  requireKnownOptions('createHost', options, {
    homeDir: true,
    profile: true,
    listen: true,
    env: true,
    keychain: true,
    config: true,
    providers: true,
    tools: true,
    hooks: true,
    execPolicy: true,
    trustedProjectRoots: true,
    shell: true,
    log: true,
  });
  return HostRuntime.start(options);
}

/** A way to a Host in this process, for `connectClient({ transport })`. */
export function createEmbeddedTransport(host: Host): Transport {
  return inProcessTransport(runtimeOf(host).accept);
}

/**
 * Has a Session, its agents and its later forks run commands in that shell, or with `null` in the config's again.
 * It is stored with the Session. No method does this, since a client could then choose what every command runs.
 */
export async function setSessionShell(host: Host, sessionId: string, shell: string | null): Promise<void> {
  const runtime = runtimeOf(host);
  runtime.requireOpen();
  if (shell !== null && !(await isProgram(shell, runtime.environment.hostEnv.PATH))) {
    const message = `${JSON.stringify(shell)} is no program. Give a shell's absolute path, or its name on the PATH.`;
    throw new TroupeError('invalid_params', message);
  }
  await runtime.sessions.use(sessionId, ({ journal }) => {
    if (journal.row.session.agentOf) {
      throw new TroupeError('invalid_params', "An agent uses its Session's shell. Set it there.");
    }
    journal.row.shell = shell ?? undefined;
    journal.stage();
  });
}

function runtimeOf(host: Host): HostRuntime {
  if (!(host instanceof HostRuntime)) throw new TypeError('Give a Host that createHost made.');
  return host;
}

/** A relative path is none: it would lead into the Project, where the model writes. */
async function isProgram(name: string, path = ''): Promise<boolean> {
  if (typeof name !== 'string') return false;
  const files = name.includes('/') ? [name] : path.split(delimiter).map((folder) => join(folder, name));
  const checks = files.filter(isAbsolute).map(async (file) => {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  });
  return (await Promise.allSettled(checks)).some((check) => check.status === 'fulfilled' && check.value);
}
