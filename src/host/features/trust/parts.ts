// What a Project's own files would set to work, read once, so that what is checked is also what is used.

import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { messageOf, TroupeError } from '../../../contract/errors.ts';
import { isRecord } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import { exists, statOf } from '../../../system/stat.ts';
import { isInside } from '../../../tools/real-path.ts';
import { parseConfig } from '../../config/parse.ts';
import { isSelfContained, modulesIn, script } from '../hooks/find.ts';
import { needingTrust, parseSettings, projectSettings, sharedSettings } from '../moving-in/settings-file.ts';
import { plainText } from '../prompts/file-cache.ts';
import type { PromptFolders } from '../prompts/folders.ts';
import type { Library } from '../prompts/library.ts';

export const configPart = '.troupe/config.json';
export const serversPart = '.mcp.json';
export const modulesPart = '.troupe/extensions';
/** Any other part is the `allowed-tools`, or the hooks, of one skill or command. */
export const fixedParts: readonly string[] = [configPart, serversPart, modulesPart, ...projectSettings];

/** After the path of a skill or command, it names the part that has its hooks. */
export const hooksSuffix = ' (hooks)';

/** Any change to such a part counts. Of `allowed-tools`, only a new entry does. */
export function countsWhole(name: string): boolean {
  return fixedParts.includes(name) || name.endsWith(hooksSuffix);
}

/** What is agreed to as one. With neither a value nor a fault, nothing is there. */
export interface Part {
  /** Of its name and its meaning, so that comments, spaces and the order of keys don't count. */
  digest: string;
  value?: unknown;
  fault?: { message: string; details?: TroupeError['details'] };
}

/** By their paths in the Project. */
export type Parts = Record<string, Part>;

/** The value of `modulesPart`. Its paths start at the extensions' folder. */
export interface Modules {
  modules: string[];
  /** `leadsTo` is set for a link, since its imports are looked for there. */
  files: Record<string, { hash: string; leadsTo?: string }>;
  /** Some script may need to lie where it does, for what it imports or reads. */
  needsPlace: boolean;
}

interface FileRead {
  bytes: Buffer;
  mode: number;
}

/** The files of each `modulesPart` that was read from a Project, as they were hashed. */
export const filesRead = new WeakMap<Part, Map<string, FileRead>>();

/** A Project's real folder, and the real home folders that may lie in it. */
export type TrustFolders = Pick<PromptFolders, 'projectDir' | 'homeDir' | 'userDir'>;

export function partOf(name: string, value: unknown): Part {
  return { digest: hashOf(JSON.stringify([name, sorted(value)])), value };
}

export function hashOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** The same, with every object's keys in order. */
export function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sorted(value[key])]));
}

export function realOf(path: string): string {
  return exists(path) ? realpathSync.native(path) : path;
}

export function readConfig(place: TrustFolders): Parts {
  return read(configPart, place, (path) => unlessEmpty(parseConfig(path, textOf(path, place))));
}

/** Only what could loosen or run something. The rest of such a file needs no trust. */
export function readClaudeSettings(name: string, place: TrustFolders): Parts {
  // In the user's home folder, the shared file is their own.
  const isUsers = name === sharedSettings && !!place.userDir && realOf(place.userDir) === place.projectDir;
  return read(name, place, (path) =>
    isUsers ? undefined : needingTrust(parseSettings(path, textOf(path, place))),
  );
}

/** With or without the usual `mcpServers` around them. */
export function readServers(place: TrustFolders): Parts {
  return read(serversPart, place, (path) => {
    const value = parseConfig(path, textOf(path, place), () => {});
    const servers = value?.mcpServers ?? value;
    if (isRecord(servers)) return unlessEmpty(servers) && { mcpServers: servers };
    throw new Error(`${path} must hold an object of servers by name, under "mcpServers".`);
  });
}

/** Every file in the folder counts, since a module may import any of them. */
export function readModules(place: TrustFolders): Parts {
  const found = new Map<string, FileRead>();
  const parts = read(modulesPart, place, (folder): Modules | undefined => {
    const modules = modulesIn(folder).map((path) => relative(folder, path));
    if (modules.length === 0) return undefined;
    const files: [string, Modules['files'][string]][] = [];
    let [entries, bytes] = [0, 0];
    const visit = (path: string, above: string[]): void => {
      if (++entries > limits.trustedModuleFiles) {
        throw new Error(`${folder} has over ${limits.trustedModuleFiles} files (trustedModuleFiles).`);
      }
      const stats = statOf(path);
      if (!stats) return;
      const real = realpathSync.native(path);
      if (stats.isDirectory() && !above.includes(real)) {
        for (const name of readdirSync(path).sort()) visit(`${path}/${name}`, [...above, real]);
      }
      if (!stats.isFile()) return;
      bytes += stats.size;
      if (bytes > limits.trustedModuleBytes) {
        throw new Error(`${folder} holds over ${limits.trustedModuleBytes} bytes (trustedModuleBytes).`);
      }
      const [name, file] = [relative(folder, path), readPlain(path, limits.trustedModuleBytes, place)];
      const leadsTo = real === path ? undefined : relative(place.projectDir, real);
      files.push([name, { hash: hashOf(file.bytes), leadsTo }]);
      found.set(name, file);
    };
    visit(folder, []);
    const needsPlace = files.some(([name, { leadsTo }]) => {
      const text = script.test(name) ? String(found.get(name)?.bytes) : '';
      // What lies beside a link's target is not in the copy.
      return !isSelfContained(text) || (leadsTo !== undefined && text.includes('./'));
    });
    return { modules, files: Object.fromEntries(files), needsPlace };
  });
  const part = parts[modulesPart];
  if (part?.value) filesRead.set(part, found);
  return parts;
}

export function readAllowedTools(place: TrustFolders, library: Library): Parts {
  const { projectDir, homeDir } = place;
  const prompts = library.ofProject({ ...place, workDir: projectDir, isTrusted: true, learnedDir: homeDir });
  const parts: Parts = {};
  for (const { path, file } of prompts) {
    const name = relative(projectDir, path);
    if (file.allowedTools.length > 0) parts[name] = partOf(name, [...new Set(file.allowedTools)].sort());
    const hooks = file.hooks === undefined ? undefined : { hooks: file.hooks };
    parts[name + hooksSuffix] = partOf(name + hooksSuffix, hooks);
  }
  return parts;
}

function read(
  name: string,
  { projectDir, homeDir }: TrustFolders,
  valueAt: (path: string) => unknown,
): Parts {
  const path = `${projectDir}/${name}`;
  try {
    // In the user's home folder, `.troupe` is Troupe's own.
    const isTroupes = (): boolean =>
      name.startsWith('.troupe/') && realOf(path) === realOf(join(homeDir, basename(name)));
    return { [name]: partOf(name, statOf(path) && !isTroupes() ? valueAt(path) : undefined) };
  } catch (error) {
    const fault = {
      message: messageOf(error),
      details: error instanceof TroupeError ? error.details : undefined,
    };
    return { [name]: { digest: hashOf(`${name}\n${fault.message}`), fault } };
  }
}

function unlessEmpty(value: object): object | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function textOf(path: string, place: Pick<TrustFolders, 'homeDir'>): string {
  const { bytes } = readPlain(path, limits.mcpFileBytes, place);
  try {
    return plainText(bytes);
  } catch {
    throw new Error(`${path} can't be read as UTF-8 text.`);
  }
}

/** A command may put a pipe or a link in a file's place at any moment. */
function readPlain(path: string, most: number, { homeDir }: Pick<TrustFolders, 'homeDir'>): FileRead {
  const real = realpathSync.native(path);
  if (isInside(real, `${homeDir}/profiles`)) {
    throw new Error(`${path} leads into Troupe's profile folder, which is never read.`);
  }
  const file = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stats = fstatSync(file);
    if (stats.isFile() && stats.size <= most) return { bytes: readFileSync(file), mode: stats.mode };
    throw new Error(`${path} is not a plain file of at most ${most} bytes.`);
  } finally {
    closeSync(file);
  }
}
