// Installs the peers outside the project, then runs the comparison where only loopback can be reached.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const packages = ['@opencode/cli@2.2.5', '@earendil-works/pi-coding-agent@1.10.0'];

export function comparePeers(args) {
  const {
    PATH,
    TROUPE_BENCH_DIST,
    TROUPE_BENCH_PEERS,
    TROUPE_BENCH_PI_NODE = process.execPath,
  } = process.env;
  if (Number.parseInt(execFileSync(TROUPE_BENCH_PI_NODE, ['-p', 'process.versions.node']), 10) < 22) {
    console.error('pi needs Node 22 or later. Run the bench with one, or name one in TROUPE_BENCH_PI_NODE.');
    return 2;
  }
  const folder = TROUPE_BENCH_PEERS ?? mkdtempSync(join(tmpdir(), 'troupe-peers-'));
  try {
    if (!existsSync(join(folder, 'node_modules'))) {
      const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
      execFileSync('npm', ['install', '--prefix', folder, ...flags, ...packages], { stdio: 'inherit' });
    }
    // Their defaults call out.
    const namespace = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user'];
    const script = fileURLToPath(new URL('compare.mjs', import.meta.url));
    const command = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath, script, ...args];
    const env = {
      PATH: `${PATH}:/usr/sbin:/sbin`,
      TROUPE_BENCH_DIST,
      TROUPE_BENCH_PEERS: folder,
      TROUPE_BENCH_PI_NODE,
    };
    return spawnSync('unshare', [...namespace, ...command], { env, stdio: 'inherit' }).status ?? 1;
  } finally {
    if (!TROUPE_BENCH_PEERS) rmSync(folder, { recursive: true });
  }
}
