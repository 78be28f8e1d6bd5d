import { createHash } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { limits } from '../contract/limits.ts';
import { replaceFile } from '../system/replace-file.ts';

/** What a small file counts as, so that the bound on bytes is one on files too. */
const leastBytes = 16 * 1024;

/**
 * Text that the model was not shown whole, in files that it can open. A Session and its agents share one
 * folder, which sandboxed commands can only read. The files outlast the Host.
 */
export class KeptOutputs {
  /** By path, the oldest first. It is read from the disk at the first use. */
  #sizes: Promise<Map<string, number>> | undefined;

  /** `root` is a real path outside the profile's folder, which no tool may open. */
  constructor(
    private readonly root: string,
    private readonly maxBytes: number = limits.keptOutputBytes,
  ) {}

  folderOf(rootSessionId: string): string {
    return join(this.root, shortHash(rootSessionId));
  }

  /** A sandbox shows only a folder that exists as it starts, and a job may outlast the first long result. */
  prepareForJob(rootSessionId: string): void {
    try {
      makeFolder(this.folderOf(rootSessionId));
    } catch {
      // The job can do without, and `keep` says what is wrong.
    }
  }

  /** Keeps text whose secrets are already struck, and gives its path. The same text gets the same path. */
  async keep(rootSessionId: string, text: string): Promise<string> {
    const folder = this.folderOf(rootSessionId);
    const path = join(folder, `${shortHash(text)}.txt`);
    const sizes = await this.#load();
    makeFolder(folder);
    // Also where it exists, since a command outside the sandbox may have changed it or left a link there.
    await replaceFile(path, text, 0o600);
    sizes.delete(path);
    sizes.set(path, Math.max(Buffer.byteLength(text), leastBytes));
    await this.#prune(sizes);
    return path;
  }

  async remove(rootSessionId: string): Promise<void> {
    const folder = this.folderOf(rootSessionId);
    await rm(folder, { recursive: true, force: true });
    const sizes = await this.#sizes;
    for (const path of sizes?.keys() ?? []) if (dirname(path) === folder) sizes?.delete(path);
  }

  async #prune(sizes: Map<string, number>): Promise<void> {
    let total = [...sizes.values()].reduce((sum, size) => sum + size, 0);
    const oldest: string[] = [];
    for (const [path, size] of sizes) {
      if (total <= this.maxBytes) break;
      total -= size;
      sizes.delete(path);
      oldest.push(path);
    }
    for (const path of oldest) if (isRealFolder(dirname(path))) await rm(path, { force: true });
  }

  #load(): Promise<Map<string, number>> {
    this.#sizes ??= this.#list();
    return this.#sizes;
  }

  async #list(): Promise<Map<string, number>> {
    const entries = await readdir(this.root, { recursive: true, withFileTypes: true }).catch(() => []);
    const files: { path: string; size: number; mtimeMs: number }[] = [];
    for (const entry of entries.filter((it) => it.isFile())) {
      const path = join(entry.parentPath, entry.name);
      const stats = await lstat(path).catch(() => undefined);
      if (stats) files.push({ path, size: Math.max(stats.size, leastBytes), mtimeMs: stats.mtimeMs });
    }
    return new Map(files.sort((a, b) => a.mtimeMs - b.mtimeMs).map(({ path, size }) => [path, size]));
  }
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** One level at a time, so that nothing is made behind a link. */
function makeFolder(folder: string): void {
  if (isRealFolder(folder)) return;
  makeFolder(dirname(folder));
  mkdirSync(folder, { mode: 0o700 });
}

function isRealFolder(folder: string): boolean {
  try {
    return realpathSync.native(folder) === folder;
  } catch {
    return false;
  }
}
