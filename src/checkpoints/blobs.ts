import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { deflate, inflate } from 'node:zlib';
import { limits } from '../contract/limits.ts';
import { replaceFile } from '../system/replace-file.ts';
import { TaskQueue } from '../system/task-queue.ts';
import type { Git } from './git.ts';

export interface Blob {
  id: string;
  size: number;
}

export function blobOf(bytes: Buffer): Blob {
  return { id: createHash('sha1').update(headerOf(bytes)).update(bytes).digest('hex'), size: bytes.length };
}

function headerOf(bytes: Buffer): Buffer {
  return Buffer.from(`blob ${bytes.length}\0`);
}

/**
 * The contents of one Project's checkpoints: a private git repository that has blobs and no refs. A few blobs
 * are written and read here as git's loose objects, since starting git would cost a command more than they do.
 */
export class Blobs {
  readonly #objects: string;
  /** Packing and deleting take turns. */
  readonly #upkeep = new TaskQueue();
  #looseBytes = 0;

  constructor(
    readonly folder: string,
    private readonly git: Git,
    private readonly onPacked: (error?: unknown) => void,
  ) {
    this.#objects = join(folder, 'objects');
  }

  /** It is on disk when this resolves. */
  async put(bytes: Buffer): Promise<Blob> {
    const blob = blobOf(bytes);
    const file = this.#looseFile(blob.id);
    this.#create();
    const packed = await promisify(deflate)(Buffer.concat([headerOf(bytes), bytes]), { level: 1 });
    await replaceFile(file, packed, 0o400);
    // A file takes a block of the disk, however small it is.
    this.#looseBytes += Math.max(packed.length, 4096);
    if (this.#looseBytes > limits.looseVersionBytes && this.git.program) this.#pack();
    return blob;
  }

  /** Many at once, in one pack. */
  async putAll(contents: AsyncIterable<Buffer>): Promise<void> {
    async function* stream(): AsyncGenerator<Buffer | string> {
      for await (const bytes of contents) yield* [`blob\ndata ${bytes.length}\n`, bytes];
      yield 'done\n';
    }
    this.#create();
    await this.git.run(this.folder, ['fast-import', '--quiet', '--depth=0', '--done'], { input: stream() });
  }

  async read(id: string): Promise<Buffer> {
    return (await this.readAll([id])).get(id) ?? Promise.reject(new Error('Its checkpoint is damaged.'));
  }

  /** Those that are there. */
  async readAll(ids: string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    const packed: string[] = [];
    for (const id of new Set(ids)) {
      const loose = await readFile(this.#looseFile(id))
        .then(promisify(inflate))
        .catch(() => undefined);
      if (loose) found.set(id, loose.subarray(loose.indexOf(0) + 1));
      else packed.push(id);
    }
    if (packed.length === 0) return found;
    this.#create();
    const output = await this.git.run(this.folder, ['cat-file', '--batch'], {
      input: `${packed.join('\n')}\n`,
    });
    for (let at = 0; at < output.length; ) {
      const start = output.indexOf('\n', at) + 1;
      const [id = '', type, size] = output.toString('latin1', at, start - 1).split(' ');
      at = type === 'blob' ? start + Number(size) + 1 : start;
      if (type === 'blob') found.set(id, output.subarray(start, at - 1));
    }
    return found;
  }

  /** `ours`, with what was changed from `base` to `theirs`. Nothing, where the two touch the same lines. */
  async merge(ours: Buffer, base: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
    const folder = await mkdtemp(join(this.folder, 'merge-'));
    try {
      const files = [ours, base, theirs].map((bytes) => ({ bytes, path: join(folder, randomUUID()) }));
      await Promise.all(files.map(({ path, bytes }) => writeFile(path, bytes)));
      const args = ['merge-file', '--stdout', ...files.map(({ path }) => path)];
      return await this.git.run(this.folder, args).catch(() => undefined);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Deletes every other blob. Nothing may be put meanwhile. */
  keepOnly(ids: ReadonlySet<string>): Promise<void> {
    return this.#upkeep.add(async () => {
      this.#create();
      const before = await filesIn(this.#objects);
      const packs = join(this.#objects, 'pack');
      let kept: string[] = [...ids].map((id) => this.#looseFile(id));
      if (ids.size > 0 && before.some((file) => dirname(file) === packs)) {
        const list = { input: `${[...ids].join('\n')}\n` };
        const checked = await this.git.lines(this.folder, ['cat-file', '--batch-check=%(objectname)'], list);
        const input = `${checked.filter((line) => ids.has(line)).join('\n')}\n`;
        const made = await this.git.lines(this.folder, ['pack-objects', '-q', join(packs, 'pack')], {
          input,
        });
        kept = made.flatMap((hash) =>
          ['pack', 'idx', 'rev'].map((end) => join(packs, `pack-${hash}.${end}`)),
        );
      }
      const stays = new Set(kept);
      for (const file of before) if (!stays.has(file)) await rm(file, { force: true });
    });
  }

  async size(): Promise<number> {
    return sizeOf(this.#objects);
  }

  withoutUpkeep(task: () => Promise<void>): Promise<void> {
    return this.#upkeep.add(task);
  }

  /** Resolves when no packing is under way. */
  idle(): Promise<void> {
    return this.#upkeep.onIdle();
  }

  /** Small packs are joined as they come, so that versions of one file meet in the same pack. */
  #pack(): void {
    this.#looseBytes = 0;
    if (this.#upkeep.size > 0) return;
    const args = ['repack', '-q', '-d', '-n', '--geometric=2', '--no-write-bitmap-index'];
    this.#upkeep.add(() => this.git.run(this.folder, args)).then(() => this.onPacked(), this.onPacked);
  }

  #create(): void {
    if (existsSync(join(this.folder, 'refs'))) return;
    mkdirSync(this.#objects, { recursive: true });
    writeFileSync(join(this.folder, 'HEAD'), 'ref: refs/heads/none\n');
    writeFileSync(join(this.folder, 'config'), config);
    mkdirSync(join(this.folder, 'refs'));
  }

  #looseFile(id: string): string {
    return join(this.#objects, id.slice(0, 2), id.slice(2));
  }
}

const config = `[core]
  bare = true
[pack]
  compression = 1
  threads = 1
  windowMemory = 128m
[fastimport]
  unpackLimit = 0
`;

export async function filesIn(folder: string): Promise<string[]> {
  const found = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  return found.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
}

export async function sizeOf(folder: string): Promise<number> {
  let total = 0;
  for (const file of await filesIn(folder)) total += (await stat(file).catch(() => undefined))?.size ?? 0;
  return total;
}
