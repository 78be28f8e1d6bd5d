import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statfsSync,
} from 'node:fs';
import { join } from 'node:path';
import type { createCli } from '../support/cli.ts';

/**
 * Makes a test's home a small tmpfs, in a mount namespace that ends with the test. No other process has it at that
 * path: commands enter the namespace, and the test looks in through `/proc`.
 */
export async function onSmallDisk(
  cli: ReturnType<typeof createCli>,
  built: { cli: string },
  megabytes: number,
) {
  const script = `mount -t tmpfs -o size=${megabytes}m small "$0" && echo mounted && exec cat`;
  const holder = cli.launch('unshare', ['-rm', 'sh', '-c', script, cli.homeDir], { stdin: null });
  await holder.shows('mounted');
  const inside = `/proc/${holder.child.pid}/root${cli.homeDir}`;
  const { blocks, bsize } = statfsSync(inside);
  if (blocks * bsize !== megabytes * 2 ** 20)
    throw new Error('That is not the small disk, so it is not filled.');
  copyFileSync(join(cli.homeDir, 'config.json'), join(inside, 'config.json'));

  const enter = [
    `--target=${holder.child.pid}`,
    '--user',
    '--mount',
    '--preserve-credentials',
    `--wdns=${cli.workDir}`,
  ];
  const launch = (program: string, args: string[]) => cli.launch('nsenter', [...enter, program, ...args]);
  const profileDir = join(inside, 'profiles/default');
  const filler = join(inside, 'filler');
  return {
    /** The home, as this process can reach it. */
    inside,
    profileDir,
    launch,
    run: (...args: string[]) => launch(process.execPath, [built.cli, ...args]).done,
    free: () => statfsSync(inside).bavail * bsize,
    fill() {
      try {
        for (const piece = Buffer.alloc(2 ** 20, 1); ; ) appendFileSync(filler, piece);
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    makeRoom: () => rmSync(filler),
    remount: (mode: 'ro' | 'rw') =>
      execFileSync('nsenter', [...enter, 'mount', '-o', `remount,bind,${mode}`, cli.homeDir]),
    /** A home with a copy of the store. SQLite would follow the link in `/proc` to the path outside. */
    copyOfHome() {
      const home = mkdtempSync(join(cli.root, 'copy-'));
      mkdirSync(join(home, 'profiles/default'), { recursive: true });
      for (const name of ['troupe.db', 'troupe.db-wal'].filter((it) => existsSync(join(profileDir, it))))
        copyFileSync(join(profileDir, name), join(home, 'profiles/default', name));
      return home;
    },
  };
}
