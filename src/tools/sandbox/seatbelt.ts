import type { Env } from '../../contract/common.ts';
import { type Area, type Confinement, type Layout, outerFirst, pinnedFolders } from './layout.ts';

// The last rule that matches decides. Only a terminal made inside the sandbox has the pty extension.
// A plain `mktemp` and `xcrun` ignore TMPDIR, and get their names in the user's temp folder.
const base = `(version 1)
(deny default)
(allow process-exec process-fork file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (literal "/dev/tty")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
    "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/(tmp[.]|xcrun_db)"))`;

// Go and others have trustd check a certificate.
const loopback = `(allow mach-lookup (global-name "com.apple.trustd.agent"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const anyHost = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
    "com.apple.networkd" "com.apple.ocspd"))`;

const rulesFor: Record<Area['access'], (filter: string) => string> = {
  write: (filter) => `(allow file-read* file-write* ${filter})`,
  read: (filter) => `(allow file-read* ${filter}) (deny file-write* ${filter})`,
  // Its metadata stays, or no path through it to a Project inside could be resolved.
  hide: (filter) => `(deny file-read* file-write* ${filter}) (allow file-read-metadata ${filter})`,
  'deny-folder': (filter) => `(deny file-read* file-write* ${filter})`,
  'deny-file': (filter) => `(deny file-read* file-write* ${filter})`,
};

/** The options that follow `sandbox-exec`. */
export function seatbelt(
  { areas: given, tempDir, workDir, holdsHome }: Layout,
  env: Env,
  network: Confinement['network'],
): { argv: string[]; env: Env } {
  const areas = outerFirst(given);
  // Paths go in as parameters, so that none is ever read as part of the profile.
  const paths: string[] = [];
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const profile = [
    base,
    network === 'none' ? '' : loopback,
    network === 'open' ? anyHost : '',
    ...areas.map(({ path, access }) => rulesFor[access](`(subpath ${param(path)})`)),
    ...pinnedFolders(given).map((path) => `(deny file-write-unlink (literal ${param(path)}))`),
    '(allow system-socket (socket-domain AF_UNIX))',
    ...(holdsHome ? [tempDir] : [tempDir, workDir]).map(
      (path) => `(allow network* (subpath ${param(path)}))`,
    ),
  ].join('\n');
  return {
    argv: ['-p', profile, ...paths.map((path, index) => `-DP${index}=${path}`)],
    env: { ...env, TMPDIR: tempDir },
  };
}
