import type { BigIntStats } from 'node:fs';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { fileIdOf, isDisplaced, lookAt } from '../system/file-id.ts';
import { thisProcess } from '../system/process-identity.ts';
import { type Claimant, isAtWork, type Owner, owned, ownerInFile, ownerSql } from './owner.ts';
import { type SqliteConnection, type Statement, sqliteCode } from './sqlite.ts';

const notOwner = 'not the owner';
const fence: Statement = { sql: 'INSERT INTO fence VALUES (NULL)', params: [] };
const swapSql = `INSERT INTO meta VALUES ('owner', ?1) ON CONFLICT DO UPDATE SET data = ?1 WHERE data = ?2`;

/**
 * A Host's right to write its database. Each transaction is refused by the database unless that still names this
 * Host, and counts only if its files are still the ones at their paths. One caller at a time.
 */
export class Claim {
  readonly #loss = new AbortController();
  /** The database's files, and their ids. */
  readonly #files = new Map<string, string | undefined>();
  #owner: Owner;
  /** The row as it is stored, and what is yet to replace it. */
  #row: { stored: string | null; due?: string };
  /** Of the database, when it was last seen to name this Host without the help of its log. */
  #stamp: string | undefined;
  #wasOverwritten = false;

  private constructor(
    private readonly writer: SqliteConnection,
    private readonly path: string,
    claimant: Claimant,
    stored: string | null,
  ) {
    this.#owner = { ...claimant, ...thisProcess(), file: fileIdOf(lookAt(path)) };
    this.#row = { stored, due: rowOf(this.#owner) };
  }

  /** Refuses a database whose owner is at work. It writes nothing, so it may come before a migration. */
  static async ask(writer: SqliteConnection, path: string, claimant: Claimant): Promise<Claim> {
    // One with no such table is new, or will be refused for what it is.
    const [row] = await writer.all<{ data: string }>(ownerSql).catch((error) => {
      if (sqliteCode(error) !== 'SQLITE_ERROR') throw error;
      return [];
    });
    const last: Owner | undefined = row && JSON.parse(row.data);
    // Whoever held the very lock that we hold has let go, though its process may live on.
    const hasLetGo = claimant.lock !== undefined && last?.lock === claimant.lock;
    if (!hasLetGo && isAtWork(last, path)) throw owned(last);
    return new Claim(writer, path, claimant, row?.data ?? null);
  }

  /** Aborts, with the error to give, once nothing more can be written. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  get wasOverwritten(): boolean {
    return this.#wasOverwritten;
  }

  /** Where that can't be stored now, as on a full disk, it goes with the first write that can. */
  async take(): Promise<void> {
    const { due = '', stored } = this.#row;
    const isStored = await this.#unsynced(due, stored).then(
      () => true,
      (error) => (sqliteCode(error) === 'SQLITE_CORRUPT' ? Promise.reject(error) : false),
    );
    for (const file of [this.path, `${this.path}-wal`, `${this.path}-shm`])
      this.#files.set(file, fileIdOf(lookAt(file)));
    if (!isStored) return;
    const [now] = await this.writer.all<{ data: string }>(ownerSql);
    if (now?.data !== due) throw owned();
    this.#row = { stored: due };
  }

  /** Makes the `batch` view test the owner itself, so that a usual commit stays one statement. */
  get fenceSql(): string {
    const test = `SELECT RAISE(ABORT, '${notOwner}') WHERE NOT EXISTS (
      SELECT 1 FROM meta WHERE key = 'owner' AND data ->> 'hostId' = '${this.#owner.hostId.replaceAll("'", "''")}')`;
    return `CREATE TEMP VIEW fence AS SELECT NULL AS nothing_written;
      CREATE TEMP TRIGGER fence_alone INSTEAD OF INSERT ON fence BEGIN ${test}; END;
      CREATE TEMP TRIGGER fence_batch INSTEAD OF INSERT ON batch BEGIN ${test}; END`;
  }

  /** Moves the row from the log into the database, where it is found even if the log is deleted. */
  async publish(): Promise<void> {
    const [moved] = await this.writer.all<{ log: number; checkpointed: number }>(
      'PRAGMA main.wal_checkpoint',
    );
    const found = lookAt(this.path);
    if (found && !this.#row.due && moved && moved.log >= 0 && moved.log === moved.checkpointed)
      this.#stamp = stampOf(found);
  }

  /** All or nothing, and only as the owner. */
  async write(statements: Statement[]): Promise<void> {
    this.lost.throwIfAborted();
    const { due, stored } = this.#row;
    const first: Statement[] = due ? [{ sql: swapSql, params: [due, stored] }] : [];
    if (!statements.some(({ sql }) => sql.startsWith('INSERT INTO batch '))) first.push(fence);
    try {
      await this.writer.transaction([...first, ...statements]);
    } catch (error) {
      if (messageOf(error).endsWith(notOwner)) this.#lose(`Another Host has taken over ${this.path}`);
      await this.check();
      throw error;
    }
    if (due) this.#row = { stored: due };
    await this.check();
  }

  /** Tests that it is still the owner, and notes the lock file that it holds by now. */
  renew(lock: string | undefined): Promise<void> {
    if (lock !== this.#owner.lock) {
      this.#owner = { ...this.#owner, lock };
      this.#row.due = rowOf(this.#owner);
    }
    return this.write([]);
  }

  /** Throws if what is written now would be found by no later Host. */
  async check(): Promise<void> {
    let stamp = this.#stamp;
    for (const [file, id] of this.#files) {
      const found = lookAt(file);
      if (isDisplaced(id, found)) this.#lose(`${file} was deleted, moved or replaced`);
      else if (found && stamp && file === this.path) stamp = stampOf(found);
    }
    this.lost.throwIfAborted();
    // It changes whenever the log is folded into it, and also when a backup is copied over it.
    if (stamp === this.#stamp) return;
    const isOurs = await this.#isOurs();
    if (isOurs) this.#stamp = stamp;
    if (isOurs !== false) return;
    this.#wasOverwritten = true;
    this.#lose(`${this.path} was overwritten`);
    this.lost.throwIfAborted();
  }

  /** The last thing before the writer closes. It never fails: a row that is left names a Host that has let go. */
  async release(): Promise<void> {
    await this.check().catch(() => {});
    // A log is dropped only on a second look.
    if (this.#wasOverwritten) this.#wasOverwritten = (await this.#isOurs()) !== true;
    if (this.#wasOverwritten) return;
    const { stored } = this.#row;
    const { hostId } = this.#owner;
    if (stored?.includes(JSON.stringify(hostId)))
      await this.#unsynced(rowOf({ hostId }), stored).catch(() => {});
    // Saves what is only in a deleted log, completes a moved database, and leaves no log to spoil its replacement.
    if (this.lost.aborted) await this.writer.script('PRAGMA main.wal_checkpoint(TRUNCATE)').catch(() => {});
  }

  /** Undefined while it can't be read, as in the middle of a copy. */
  async #isOurs(): Promise<boolean | undefined> {
    if (lookAt(this.path)?.size === 0n) return false;
    return ownerInFile(this.path).then(
      (owner) => owner?.hostId === this.#owner.hostId,
      () => undefined,
    );
  }

  /** No power cut leaves an owner alive, so this row need not wait for the disk. */
  async #unsynced(row: string, inPlaceOf: string | null): Promise<void> {
    const { writer } = this;
    await Promise.all([
      writer.script('PRAGMA synchronous = NORMAL'),
      writer.all(swapSql, row, inPlaceOf),
      writer.script('PRAGMA synchronous = FULL'),
    ]);
  }

  #lose(what: string): void {
    const message = `${what} while this Host ran, so it stores nothing more, and stops. Try again.`;
    this.#loss.abort(new TroupeError('store_failed', message, { path: this.path, reason: 'displaced' }));
  }
}

function rowOf(owner: Owner): string {
  return JSON.stringify({ key: 'owner', ...owner });
}

function stampOf({ mtimeNs, size }: BigIntStats): string {
  return `${mtimeNs}:${size}`;
}
