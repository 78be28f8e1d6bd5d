import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

/**
 * A copy of the built package, for one test file that needs real processes. Call it at the top of the file.
 * The folder is private, so a test may change it, and under node_modules, so imports resolve.
 */
export function useBuild() {
  const cache = join(root, 'node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const built = { dir: '', cli: '' };
  let folder: string;
  beforeAll(() => {
    folder = mkdtempSync(join(cache, 'troupe-'));
    built.dir = join(folder, 'dist');
    built.cli = join(built.dir, 'cli.js');
    for (const name of ['package.json', 'dist'])
      cpSync(join(root, name), join(folder, name), { recursive: true });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return built;
}
