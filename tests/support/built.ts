import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'tsup';
import { afterAll, beforeAll } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Builds the product for one test file that needs real processes. Call it at the top of the file.
 * The folder is private, so concurrent runs never share one, and under node_modules, so imports resolve.
 */
export function useBuild() {
  const cache = join(root, 'node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const built = { dir: '', cli: '' };
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(cache, 'troupe-'));
    built.dir = join(folder, 'dist');
    built.cli = join(built.dir, 'cli.js');
    copyFileSync(join(root, 'package.json'), join(folder, 'package.json'));
    await build({ outDir: built.dir, dts: false, silent: true });
  }, 120_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return built;
}
