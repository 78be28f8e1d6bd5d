import { type Dirent, readdirSync, type Stats } from 'node:fs';
import { isSettled, statNow } from '../../system/stat.ts';

/** What programs fill with other people's files, or with copies. */
export const generated =
  /^(node_modules|\.git|\.?venv|__pycache__|vendor|target|dist|build|coverage|\.(next|nuxt|cache|tox|gradle|yarn|turbo))$/;

/** Differs once a file or a folder's entries have changed. There is none while a change could still go unseen. */
export function stampOf(stats: Stats): string | undefined {
  return isSettled(stats) ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What the Host can't list, no command of the same user can.
    return [];
  }
}

/** Keeps what `sift` makes of each folder's entries, so that a later walk costs one stat a folder. */
export class Listings<Sifted> {
  readonly #kept = new Map<string, { stamp?: string; sifted: Sifted }>();

  constructor(
    private readonly capacity: number,
    private readonly sift: (folder: string, entries: Dirent[]) => Sifted,
  ) {}

  of(folder: string): Sifted {
    const stats = statNow(folder);
    const stamp = stats && stampOf(stats);
    const kept = this.#kept.get(folder);
    if (stamp && kept?.stamp === stamp) return kept.sifted;
    const sifted = this.sift(folder, stats ? entriesOf(folder) : []);
    if (this.#kept.size >= this.capacity * 2) this.#kept.clear();
    this.#kept.set(folder, { stamp, sifted });
    return sifted;
  }

  /** Of a folder and those down to `depth` below it, the nearest first, and `most` in all. */
  below(top: string, depth: number, most: number, foldersOf: (sifted: Sifted) => string[]): Sifted[] {
    const all: Sifted[] = [];
    let level = [top];
    for (let down = 0; down <= depth; down++) {
      const listings = level.slice(0, most - all.length).map((folder) => this.of(folder));
      all.push(...listings);
      level = listings.flatMap(foldersOf);
    }
    return all;
  }
}

/** The value for a key, in a map that keeps only the `most` last used. */
export function recent<Value>(map: Map<string, Value>, key: string, most: number, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.delete(key);
  map.set(key, value);
  for (const oldest of map.keys()) {
    if (map.size <= most) break;
    map.delete(oldest);
  }
  return value;
}
