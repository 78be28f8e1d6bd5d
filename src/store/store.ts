import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { Batch, batchViewSql } from './batch.ts';
import { Claim } from './claim.ts';
import { dropStaleFormats } from './copies.ts';
import { isDiskFull, storeFailure } from './failure.ts';
import { migrate } from './migrations.ts';
import type { Claimant } from './owner.ts';
import { Reader } from './reader.ts';
import { Reserve } from './reserve.ts';
import { foldIfItFits, isTight, makeShrinkable, shrink, withoutZeroing } from './room.ts';
import { Search } from './search.ts';
import { SqliteConnection, type Statement } from './sqlite.ts';

/** Wraps every commit. Tests use it to lose the Host, or fail the disk, at a chosen one. */
export type CommitHook = (commit: () => Promise<unknown>, writer: SqliteConnection) => Promise<unknown>;

/** The profile's database. Changes are staged at once, and one queue commits them in batches. */
export class Store {
  /** Sees what is committed, and nothing else. */
  readonly read: Reader;
  readonly search: Search;
  readonly path: string;
  readonly reserve: Reserve;
  readonly #writer: SqliteConnection;
  readonly #claim: Claim;
  readonly #hook: CommitHook;
  readonly #commits = new TaskQueue();
  #open: Batch | undefined;
  #closed = false;

  private constructor(
    path: string,
    writer: SqliteConnection,
    claim: Claim,
    hook: CommitHook,
    { read, search, reserve }: Pick<Store, 'read' | 'search' | 'reserve'>,
  ) {
    this.path = path;
    this.#writer = writer;
    this.#claim = claim;
    this.read = read;
    this.search = search;
    this.reserve = reserve;
    this.#hook = hook;
    this.#commits.add(() => claim.publish()).catch(() => {});
  }

  static async open(
    path: string,
    hook: CommitHook = (commit) => commit(),
    claimant: Claimant = { hostId: randomUUID() },
    reserve = new Reserve(path),
  ): Promise<Store> {
    let writer: SqliteConnection | undefined;
    try {
      // The Host of a deleted database may still have the index of its log open.
      if (!existsSync(path)) await rm(`${path}-shm`, { force: true });
      writer = await SqliteConnection.open(path, 'write');
      // macOS syncs to the drive's cache only, unless it is told otherwise.
      await writer.script(
        `PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = ${limits.logBytes}`,
      );
      const claim = await Claim.ask(writer, path, claimant);
      await migrate(writer, path);
      await claim.take();
      await Promise.all([makeShrinkable(writer, path), dropStaleFormats(path)]);
      // Only now, since writing the file anew would take as much memory as it is long.
      await writer.script(`PRAGMA temp_store = MEMORY; ${batchViewSql}; ${claim.fenceSql}`);
      return new Store(path, writer, claim, hook, {
        read: await Reader.open(path),
        search: new Search(path),
        reserve,
      });
    } catch (error) {
      if (writer) await closeUntouched(writer, path);
      throw storeFailure(error, path);
    }
  }

  /** For where no file can be written. Every commit fails with `cause`. */
  static async openReadOnly(path: string, cause: TroupeError): Promise<Store> {
    try {
      const { source, holder } = await (await import('./read-only.ts')).openReadOnly(path);
      // Its claim is on a database of its own, so that it writes to no other as it opens or closes.
      const writer = await SqliteConnection.open(':memory:', 'write');
      const claim = await Claim.ask(writer, ':memory:', { hostId: randomUUID() });
      const parts = {
        read: await Reader.open(path, source),
        search: new Search(path, source),
        reserve: new Reserve(path),
      };
      await holder.close();
      return new Store(path, writer, claim, () => Promise.reject(cause), parts);
    } catch (error) {
      throw existsSync(path) ? storeFailure(error, path) : cause;
    }
  }

  /** The open batch. Stage in it at once: it closes when this turn of the event loop is over. */
  get batch(): Batch {
    if (this.#open) return this.#open;
    const batch = new Batch();
    this.#open = batch;
    void this.#commits.add(() => this.#commit(batch));
    return batch;
  }

  /** Aborts once the database is deleted, replaced or another Host's. Every write then fails with its reason. */
  get lost(): AbortSignal {
    return this.#claim.lost;
  }

  /** Rejects if the files that it has open are no longer the profile's. */
  check(): Promise<void> {
    return this.#inTurn(() => this.#claim.check());
  }

  /** Rejects unless it may still write. `lock` is the id of the lock file that its Host holds by now. */
  renewClaim(lock: string | undefined): Promise<void> {
    return this.#inTurn(() => this.#claim.renew(lock));
  }

  /** Resolves when all that is staged by now has been committed or lost. */
  async settled(): Promise<void> {
    this.#open?.hurry();
    await this.#commits.add(() => {});
  }

  /** Gives the room of deleted rows back. Until then, the write-ahead log keeps copies of them. */
  async shrink(): Promise<void> {
    const write = (sql: string): Promise<void> => this.#inTurn(() => this.#write([{ sql, params: [] }]));
    const fold = (task: () => Promise<void>): Promise<void> =>
      this.#inTurn(() => this.#claim.check().then(() => this.#withRoom(task)));
    const stepBytes = isTight(this.path) ? limits.stepBytes : limits.shrinkStepBytes;
    await shrink(this.#writer, write, fold, stepBytes).catch((error) => {
      throw storeFailure(error, this.path);
    });
    this.reserve.follow();
  }

  /** Commits what is staged, unless `discard` drops it as a crash would. */
  async close({ discard = false } = {}): Promise<void> {
    if (!discard) await this.settled();
    this.#closed = true;
    await this.search.close();
    await this.reserve.settled();
    await this.#claim.release();
    // The last to close folds the log in, unless it can only read. Here the log is of what was overwritten.
    const { wasOverwritten } = this.#claim;
    if (wasOverwritten) {
      await this.read.select('PRAGMA user_version').catch(() => {});
      await this.#writer.close();
    }
    await this.read.close();
    if (!wasOverwritten) return this.#writer.close();
    for (const suffix of ['-wal', '-shm']) await rm(this.path + suffix, { force: true });
  }

  /** Between two commits. */
  #inTurn(task: () => Promise<void>): Promise<void> {
    return this.#commits.add(async () => {
      this.#requireOpen();
      await task().catch((error) => Promise.reject(storeFailure(error, this.path)));
    });
  }

  async #commit(batch: Batch): Promise<void> {
    // The batch stays open for this turn of the event loop, so all rows caused by one event commit together.
    await nextTurn();
    const lingering = batch.lingered();
    if (lingering) await lingering.then(() => nextTurn());
    if (this.#open !== batch) return;
    this.#open = undefined;
    try {
      // Rows are changed in place, so they are read as the batch closes, however long the disk then takes.
      const statements = batch.statements();
      await this.#hook(() => this.#write(statements), this.#writer);
    } catch (cause) {
      return this.#fail(batch, storeFailure(cause, this.path));
    }
    batch.settle();
    this.search.follow();
    this.reserve.follow();
  }

  #write(statements: Statement[]): Promise<void> {
    this.#requireOpen();
    return this.#withRoom(() => this.#claim.write(statements));
  }

  /** While the reserve is lent, a write that finds the disk full is given room, and a second try. */
  async #withRoom(write: () => Promise<void>): Promise<void> {
    try {
      return await write();
    } catch (error) {
      if (!this.reserve.isLent || !isDiskFull(error, this.path)) throw error;
    }
    if (!(await this.reserve.draw())) await this.search.discard();
    await foldIfItFits(this.#writer, this.path);
    await withoutZeroing(this.#writer, write);
  }

  #requireOpen(): void {
    if (this.#closed) throw new TroupeError('host_unavailable', 'The Host has stopped.');
  }

  #fail(batch: Batch, error: TroupeError): void {
    const next = this.#open;
    // The open batch fails too if it shares a Session with this one, since it builds on rows that are lost.
    const tainted = next && [...next.members].some((member) => batch.members.has(member));
    if (tainted) this.#open = undefined;
    batch.settle(error);
    if (tainted) next.settle(error);
  }
}

/** The last connection to close folds the write-ahead log into the file, unless it is one that can only read. */
async function closeUntouched(writer: SqliteConnection, path: string): Promise<void> {
  const reader = await SqliteConnection.open(path, 'read').catch(() => undefined);
  await reader?.script('PRAGMA user_version').catch(() => {});
  await writer.close();
  await reader?.close();
}
