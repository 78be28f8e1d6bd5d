import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { exists } from '../../system/stat.ts';

const script = /\.[cm]?[jt]s$/i;
const notModules = /^[._]|^node_modules$|\.d\.[cm]?ts$/i;

/** The extension modules in a folder, by name: each script, and each subfolder's `index`. */
export function modulesIn(folder: string): string[] {
  if (!exists(folder)) return [];
  const names = readdirSync(folder).filter((name) => !notModules.test(name));
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    if (script.test(name)) return path;
    return ['mjs', 'js', 'cjs', 'ts'].map((end) => join(path, `index.${end}`)).find(exists) ?? [];
  });
}
