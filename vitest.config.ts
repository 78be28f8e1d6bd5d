import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const root = import.meta.dirname;
/** A mocked module or a new global would outlive its file, so such a file gets a process of its own. */
const changesItsProcess = /vi\.(mock|doMock|stubGlobal)\(|fake-indexeddb\/auto/;
const alone = readdirSync(join(root, 'tests'), { recursive: true, encoding: 'utf8' })
  .map((path) => `tests/${path}`)
  .filter((path) => /\.test\.tsx?$/.test(path))
  .filter((path) => changesItsProcess.test(readFileSync(join(root, path), 'utf8')));

const common = {
  setupFiles: 'tests/support/clean-up.ts',
  // As the daemon has it. Optimizing the bash grammar would take each worker seconds.
  execArgv: ['--liftoff-only'],
  experimental: { fsModuleCache: true },
  testTimeout: 60_000,
  hookTimeout: 30_000,
};

export default defineConfig({
  test: {
    globalSetup: 'tests/support/build-first.ts',
    // The extra worker has the core of one that waits for a timer or the disk.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { ...common, name: 'alone', include: alone } },
      // Loading the Host and warming it up takes longer than most files' tests, so a worker does it once.
      {
        test: {
          ...common,
          name: 'shared',
          include: ['tests/**/*.test.{ts,tsx}'],
          exclude: alone,
          isolate: false,
        },
      },
    ],
  },
});
