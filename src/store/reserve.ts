import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { appendFile, rm, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { limits } from '../contract/limits.ts';
import { freeBytes } from '../system/disk.ts';
import { TaskQueue } from '../system/task-queue.ts';

const pieceBytes = 2 ** 20;

/**
 * Room that is set aside in a file, since even a delete must write before it frees anything. On a full disk it is
 * drawn on by the work that it is lent to, and then taken back, so that no other work uses it up.
 */
export class Reserve {
  readonly #path: string;
  readonly #changes = new TaskQueue();
  #borrowers = 0;
  /** What was drawn, and is yet to be taken back. */
  #owed: number | undefined;

  /** One that is not `kept` only lends what an earlier Host has left. */
  constructor(
    private readonly database: string,
    private readonly isKept = false,
  ) {
    this.#path = join(dirname(database), 'host.reserve');
  }

  get isLent(): boolean {
    return this.#borrowers > 0;
  }

  get isDrawn(): boolean {
    return this.#owed !== undefined;
  }

  async lend<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#borrowers++;
    try {
      return await work();
    } finally {
      this.#borrowers--;
      if (this.isDrawn) await this.#changes.add(() => this.#resize());
    }
  }

  /** Frees it, and says whether that freed anything. */
  draw(): Promise<boolean> {
    return this.#changes.add(async () => {
      const bytes = sizeOf(this.#path);
      this.#owed = (this.#owed ?? 0) + bytes;
      await rm(this.#path, { force: true });
      return bytes > 0;
    });
  }

  /** Call it when the log may have grown: folding that into the database can take as much room again. */
  follow(): void {
    if (this.isKept && this.#changes.size === 0 && sizeOf(this.#path) !== this.#needed)
      void this.#changes.add(() => this.#resize());
  }

  settled(): Promise<void> {
    return this.#changes.onIdle();
  }

  get #needed(): number {
    const logBytes = Math.min(sizeOf(`${this.database}-wal`), limits.logBytes);
    return limits.reserveBytes + logBytes - (logBytes % pieceBytes);
  }

  /** It never fails: a reserve that falls short grows once there is room. */
  async #resize(): Promise<void> {
    if (this.isLent && this.isDrawn) return;
    const [bytes, needed, owed = 0] = [sizeOf(this.#path), this.#needed, this.#owed];
    this.#owed = undefined;
    // Most of the room that a person has just made is left for their work.
    const share = this.isKept ? Math.floor((bytes + freeBytes(dirname(this.#path))) / 4) : 0;
    const wanted = Math.min(needed, Math.max(bytes + owed, share));
    try {
      if (wanted < bytes) await truncate(this.#path, wanted);
      if (wanted <= bytes) return;
      // Zeros would take no room where the file system compresses.
      const piece = randomBytes(Math.min(pieceBytes, wanted - bytes));
      for (let left = wanted - bytes; left > 0; left -= piece.length)
        await appendFile(this.#path, piece.subarray(0, left), { mode: 0o600 });
    } catch {
      // It keeps what it got.
    }
  }
}

export function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}
