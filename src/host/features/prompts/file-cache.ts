import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats } from 'node:fs';
import { limits } from '../../../contract/limits.ts';
import { isSame, isSettled, statOf } from '../../../system/stat.ts';

/** About what an entry takes, beyond its file's text. */
const entryBytes = 1024;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Keeps what `make` gives for a path, until what is at that path changes. */
export class FileCache<Value> {
  readonly #kept = new Map<string, { stats: Stats; real: string; value?: Value }>();
  #bytes = 0;

  constructor(private readonly make: (real: string, stats: Stats) => Value) {}

  /** `undefined` where nothing is there. `admit` is shown the real path before anything is opened, and may throw. */
  get(path: string, admit?: (real: string) => void): Value | undefined {
    const stats = statOf(path);
    if (!stats) return undefined;
    let entry = this.#kept.get(path);
    if (!entry || !isSame(entry.stats, stats)) {
      entry = { stats, real: realpathSync.native(path) };
      if (isSettled(stats)) {
        this.#makeRoom(entryBytes + Math.min(stats.size, limits.promptFileBytes));
        this.#kept.set(path, entry);
      }
    }
    admit?.(entry.real);
    entry.value ??= this.make(entry.real, stats);
    return entry.value;
  }

  #makeRoom(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= limits.promptCacheBytes) return;
    this.#kept.clear();
    this.#bytes = bytes;
  }
}

/** A file's text, with no byte order mark and with plain line ends. */
export function readPromptText(real: string, stats: Stats): string {
  if (!stats.isFile()) throw new Error('It is not a regular file.');
  if (stats.size > limits.promptFileBytes) {
    throw new Error(`It is larger than ${limits.promptFileBytes / 1024} KiB (promptFileBytes). Shorten it.`);
  }
  return plainText(readFileSync(real));
}

export function plainText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new Error('It is not UTF-8 text. Save it as UTF-8.');
  }
}

/** A folder's entries but the hidden ones, in the same order everywhere. A file has none. */
export function readEntries(real: string, stats: Stats): Dirent[] {
  if (!stats.isDirectory()) return [];
  return readdirSync(real, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort(byName);
}

export function leadsNowhere(): never {
  throw new Error('It is a link that leads nowhere.');
}

export function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
