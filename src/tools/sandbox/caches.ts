import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { exists, type Survey, survey } from '../../system/stat.ts';
import { isInside } from '../real-path.ts';
import { hiddenPaths } from '../secrets/hidden-paths.ts';
import { cargo } from './caches/cargo.ts';
import type { CacheContext, Seed } from './caches/context.ts';
import { downloads } from './caches/downloads.ts';
import { go } from './caches/go.ts';
import { gradle, maven } from './caches/java.ts';
import { bun, corepack, npm, pnpm, yarn } from './caches/javascript.ts';
import { python } from './caches/python.ts';
import { isMissing, planter } from './caches/seeds.ts';
import { type Area, type Confinement, layOut } from './layout.ts';
import type { Backend } from './probe.ts';
import { real } from './repository.ts';
import { runProgram } from './run-program.ts';

interface Given {
  backend: Backend;
  command: string;
  env: Env;
  tempDir: string;
  proxyUrl: string | undefined;
}

interface Caches {
  areas: Area[];
  env: Env;
}

const tools = [downloads, npm, corepack, pnpm, yarn, bun, python, cargo, go, maven, gradle];

/** Most commands find everything as an earlier one did. */
const recent = new Map<string, Survey<Caches> & { seeded: Promise<void> }>();
const recentCount = 32;

/**
 * Caches for package managers. Each Project has its own, so that a command can poison no other's, nor the user's.
 * They are given what the user has already downloaded.
 */
export async function cachesIn(confinement: Confinement, given: Given): Promise<Caches> {
  const { session, workDir, writable } = confinement;
  const named = [...new Set(given.command.match(/\b(cargo|go|p?np[mx])\b/g))].sort();
  const key = JSON.stringify([
    session.cacheDir,
    workDir,
    writable,
    named,
    given.tempDir,
    given.proxyUrl,
    given.env,
  ]);
  let known = recent.get(key);
  if (!known?.holds()) {
    const { value, holds } = survey(() => arrange(confinement, given, named));
    // What is not planted can still be downloaded.
    const seeded = seed(value.seeds, value.caches, confinement, given).catch(() => {});
    known = { value: value.caches, holds, seeded };
    if (recent.size >= recentCount) recent.clear();
    recent.set(key, known);
  }
  await known.seeded;
  return known.value;
}

function arrange(confinement: Confinement, given: Given, named: string[]): { caches: Caches; seeds: Seed[] } {
  const { session, workDir, homeDir, writable } = confinement;
  const hasMounts = given.backend.backend === 'bubblewrap';
  const isPlanning = writable.length === 0;
  // Not `cacheDir` itself, where a command could swap a cover for a link to any folder.
  const projectDir = join(session.cacheDir, 'files');
  const tempDir = hasMounts ? '/tmp' : given.tempDir;
  const home = given.env.HOME || homedir();
  const open = writable
    .map((path) => resolve(workDir, path.replace(/^~(?=\/|$)/, homedir)))
    .flatMap((path) => [path, real(path) ?? path]);
  const isWritable = (path: string): boolean =>
    open.some((folder) => isInside(resolve(workDir, path), folder));
  const areas: Area[] = [];
  if (!isPlanning) areas.push({ path: made(projectDir), access: 'write' });
  else if (exists(session.cacheDir)) areas.push({ path: session.cacheDir, access: 'read' });

  const setting: CacheContext = {
    dir: isPlanning ? join(tempDir, '.caches') : projectDir,
    earlier: isPlanning ? { dir: projectDir, covers: session.cacheDir } : undefined,
    env: given.env,
    home,
    workDir,
    proxy: given.proxyUrl ? new URL(given.proxyUrl) : undefined,
    named,
    isWritable,
    cover(folder, name) {
      if (!hasMounts || isPlanning || isWritable(folder)) return undefined;
      const path = mountPoint(folder);
      // Where a command can write, it could swap the mount point for a link.
      const isOpen = (it: string): boolean =>
        isWritable(it) || it.includes('/.git/') || [homeDir, given.tempDir].some((own) => isInside(it, own));
      if (!path || isOpen(path) || isInside(workDir, path)) return undefined;
      const source = made(join(session.cacheDir, name));
      areas.push({ path, access: 'write', source });
      return source;
    },
  };
  const parts = tools.map((tool) => tool(setting));
  const env: Env = Object.assign({}, ...parts.map((part) => part.env));
  const onHost = (path: string): string => (isPlanning ? given.tempDir + path.slice(tempDir.length) : path);
  const seeds = parts.flatMap((part) => part.seeds ?? []).filter(({ to }) => isMissing(onHost(to)));
  return { caches: { areas, env }, seeds };
}

function made(folder: string): string {
  if (!exists(folder)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** If it is not there yet, it is made empty, as its program would on its first run. */
function mountPoint(folder: string): string | undefined {
  try {
    return real(made(folder));
  } catch {
    return undefined;
  }
}

/** In the command's own sandbox, but for the covers, under which the originals lie. */
async function seed(seeds: Seed[], { areas }: Caches, confinement: Confinement, given: Given): Promise<void> {
  if (seeds.length === 0) return;
  const caches = areas.map(({ path, access, source = path }): Area => ({ path: source, access }));
  const { tempDir, env, backend } = given;
  const hidden = await hiddenPaths({ ...confinement, env });
  const layout = layOut(confinement, { tempDir, hidden, caches, isGitReadOnly: true });
  await runProgram(planter, seeds, { backend, layout, timeout: limits.sandboxProbeMs });
}
