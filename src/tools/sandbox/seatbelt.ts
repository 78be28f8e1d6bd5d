import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { type Area, type Confinement, layOut, outerFirst, pinnedFolders } from './layout.ts';
import type { PreparedCommand } from './sandbox.ts';

// The last rule that matches decides.
const base = `(version 1)
(deny default)
(allow process-exec process-fork file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
    "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const network = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
    "com.apple.networkd" "com.apple.trustd.agent" "com.apple.ocspd"))`;

const rulesFor: Record<Area['access'], (filter: string) => string> = {
  write: (filter) => `(allow file-read* file-write* ${filter})`,
  read: (filter) => `(allow file-read* ${filter}) (deny file-write* ${filter})`,
  // Its metadata stays, or no path through it to a Project inside could be resolved.
  hide: (filter) => `(deny file-read* file-write* ${filter}) (allow file-read-metadata ${filter})`,
};

/** The arguments that follow `sandbox-exec`. Seatbelt judges by path, so a guard need not exist. */
export async function seatbelt(confinement: Confinement, argv: string[], env: Env): Promise<PreparedCommand> {
  const layout = await layOut(confinement);
  const temp = await realpath(await mkdtemp(join(tmpdir(), 'troupe-sandbox-')));
  const areas = outerFirst<Area>([
    { path: temp, access: 'write' },
    ...layout.areas,
    ...layout.guards.map(({ path }) => ({ path, access: 'read' }) as const),
  ]);

  // Paths go in as parameters, so that none is ever read as part of the profile.
  const paths: string[] = [];
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const profile = [
    base,
    confinement.network ? network : '',
    ...areas.map(({ path, access }) => rulesFor[access](`(subpath ${param(path)})`)),
    ...pinnedFolders(layout).map((path) => `(deny file-write-unlink (literal ${param(path)}))`),
    `(allow system-socket (socket-domain AF_UNIX)) (allow network* (subpath ${param(temp)}))`,
  ].join('\n');
  return {
    argv: ['-p', profile, ...paths.map((path, index) => `-DP${index}=${path}`), '--', ...argv],
    env: { ...env, TMPDIR: temp },
    dispose: () => rm(temp, { recursive: true, force: true }),
  };
}
