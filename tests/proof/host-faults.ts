// What befalls a real daemon under load, besides the kill that ends each round.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { type ProfilePaths, readDescriptor } from '../../src/transport/profile.ts';
import type { createCli } from '../support/cli.ts';
import type { startDaemon } from './daemon.ts';
import { until } from './settle.ts';
import { whileUnread } from './stored.ts';

/** The timeout of every quick command, and of a reply that has begun. A pause is longer. */
export const timeoutMs = 3000;

interface Scene {
  cli: ReturnType<typeof createCli>;
  built: { dir: string };
  paths: ProfilePaths;
  daemon: Awaited<ReturnType<typeof startDaemon>>;
  /** Has the users go on for that long. */
  workFor(ms: number): Promise<void>;
  seed: number;
}

async function expectNoSecondHost({ cli, built, daemon }: Scene) {
  const second = cli.launch(process.execPath, [join(built.dir, 'daemon.js')]);
  await until('A second Host is refused', () => second.child.exitCode !== null);
  expect((await second.done).stderr).toContain(`Another Host (pid ${daemon.child.pid})`);
}

function deleteOwnFiles({ paths }: Scene) {
  for (const file of [paths.descriptor, paths.lock]) rmSync(file);
}

function filesAreBack({ paths, daemon }: Scene) {
  const isBack = () => readDescriptor(paths)?.pid === daemon.child.pid && existsSync(paths.lock);
  return until('The Host puts its files back', isBack);
}

interface Fault {
  name: string;
  strike(scene: Scene): Promise<unknown>;
  isPause?: boolean;
  /** Set where the Host has stopped by itself before the kill. */
  exitCode?: number;
}

/** A round's seed picks one. */
export const faults: Fault[] = [
  { name: 'rounds with only a kill', strike: async () => {} },
  {
    name: 'rounds with host.json and the lock deleted',
    async strike(scene) {
      deleteOwnFiles(scene);
      await Promise.all([expectNoSecondHost(scene), scene.workFor(200)]);
      await filesAreBack(scene);
    },
  },
  {
    name: 'rounds with a pause',
    isPause: true,
    async strike(scene) {
      scene.daemon.child.kill('SIGSTOP');
      const isBare = scene.seed % (2 * faults.length) >= faults.length;
      if (isBare) deleteOwnFiles(scene);
      await Promise.all([sleep(timeoutMs + 100), scene.workFor(100), isBare && expectNoSecondHost(scene)]);
      scene.daemon.child.kill('SIGCONT');
      await filesAreBack(scene);
    },
  },
  {
    name: "rounds with the database's log deleted",
    exitCode: 1,
    strike: ({ paths, daemon, workFor }) =>
      whileUnread(async () => {
        rmSync(`${paths.database}-wal`);
        await Promise.all([until('The Host stops', () => daemon.child.exitCode !== null), workFor(200)]);
      }),
  },
];
