// OpenCode's config files, which hold its servers, permissions, agents, commands and instructions.
import { join } from 'node:path';
import type { Env } from '../../../contract/common.ts';
import { messageOf } from '../../../contract/errors.ts';
import { isRecord } from '../../../contract/json.ts';
import { mayExist } from '../../../system/stat.ts';
import { parseConfig } from '../../config/parse.ts';
import { textOf } from '../trust/parts.ts';

/** Another agent's config file that is there. */
export interface ConfigFound {
  path: string;
  /** Otherwise it is the Project's. */
  isUsers: boolean;
  /** As written, with no variable filled in. It is empty where the file is broken. */
  value: Record<string, unknown>;
  /** A sentence, with the place and the cause. It is reported with the settings. */
  fault?: string;
}

export interface ConfigPlace {
  projectDir: string | undefined;
  /** The real path of Troupe's home. */
  homeDir: string;
  hostEnv: Env;
}

const names = ['opencode.json', 'opencode.jsonc'];

/** Where they may be: the user's and then the Project's. The later one has the last word. */
export function openCodePaths({
  projectDir,
  hostEnv,
}: Omit<ConfigPlace, 'homeDir'>): Pick<ConfigFound, 'path' | 'isUsers'>[] {
  const configHome = hostEnv.XDG_CONFIG_HOME || (hostEnv.HOME && join(hostEnv.HOME, '.config'));
  const own = configHome && join(configHome, 'opencode');
  const folders = new Set([own || [], projectDir ? [projectDir, join(projectDir, '.opencode')] : []].flat());
  return [...folders].flatMap((folder) =>
    names.map((name) => ({ path: join(folder, name), isUsers: folder === own })),
  );
}

/** Those that are there. Call it in a `survey` to read them only once. */
export function openCodeFiles(place: ConfigPlace): ConfigFound[] {
  return openCodePaths(place)
    .filter(({ path }) => mayExist(path))
    .map((file) => ({ ...file, ...read(file.path, place) }));
}

function read(path: string, place: ConfigPlace): Pick<ConfigFound, 'value' | 'fault'> {
  try {
    const value = parseConfig(path, textOf(path, place), (whole, fault) => {
      if (!isRecord(whole)) throw fault({ path: [], inKey: false, cause: 'Expected an object' });
    });
    return { value };
  } catch (error) {
    return { value: {}, fault: messageOf(error).replace(/\.?$/, '.') };
  }
}
