import { dirname, join } from 'node:path';
import { isUnwritable, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { isDiskFull, storeFailure } from './failure.ts';
import { type FoundSession, findSessions, type SessionQuery } from './find-sessions.ts';
import { isTight } from './room.ts';
import { SearchIndex } from './search-index.ts';
import { findIn, type Query, type SearchHit } from './search-query.ts';
import { type Source, sqliteCode } from './sqlite.ts';

function indexPathOf(storePath: string): string {
  return join(dirname(storePath), 'search.db');
}

/** For a store that is not open. */
export function discardIndex(storePath: string): Promise<void> {
  return SearchIndex.discard(indexPathOf(storePath));
}

/** Full-text search. Its index is opened on first use, and follows the store in the background. */
export class Search {
  readonly #path: string;
  readonly #work = new TaskQueue();
  readonly #closing = new AbortController();
  #index: SearchIndex | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** With a `readOnly` way to the store, the index on the disk is left alone. */
  constructor(
    private readonly storePath: string,
    private readonly readOnly?: Source,
  ) {
    this.#path = indexPathOf(storePath);
  }

  /** Something was committed. Indexing it soon spares the next search the wait; that search reports any failure. */
  follow(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (this.#work.size === 0) this.#use(async () => {}).catch(() => {});
    }, limits.indexDelayMs).unref();
  }

  find(query: Query): Promise<SearchHit[]> {
    return this.#find([query.query], (index) => findIn(index.connection, query));
  }

  findSessions(query: SessionQuery): Promise<FoundSession[]> {
    return this.#find(query.words, (index) => findSessions(index.connection, query));
  }

  /** For a Session that is hidden, and still has its entries. */
  forget(sessionId: string): Promise<void> {
    return this.#use((index) => index.forget(sessionId)).catch((error) => {
      if (!isDiskFull(error, this.storePath)) throw error;
      return this.discard();
    });
  }

  /** Frees the index's room. It is made anew once there is enough. */
  discard(): Promise<void> {
    return this.#work.add(async () => {
      await this.#letGo();
      await SearchIndex.discard(this.#path);
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#closing.abort(new TroupeError('host_unavailable', 'The Host has stopped.'));
    await this.#work.add(() => this.#letGo());
  }

  async #find<Result>(words: string[], task: (index: SearchIndex) => Promise<Result>): Promise<Result> {
    try {
      if (!this.readOnly) return await this.#use(task);
    } catch (error) {
      if (!isUnwritable(error)) throw error;
    }
    return this.#work
      .add(async () => {
        const index = await SearchIndex.ofWords(words, this.readOnly ?? { name: this.storePath });
        try {
          await index.catchUp(() => this.#closing.signal.throwIfAborted());
          return await task(index);
        } finally {
          await index.connection.close();
        }
      })
      .catch((error) => Promise.reject(storeFailure(error, this.storePath)));
  }

  /** Runs `task` alone, on an index that is up to date. A damaged one is made anew. */
  #use<Result>(task: (index: SearchIndex) => Promise<Result>): Promise<Result> {
    return this.#work.add(() =>
      this.#attempt(task)
        .catch(async (error) => {
          if (sqliteCode(error) !== 'SQLITE_CORRUPT') throw error;
          await SearchIndex.discard(this.#path);
          return this.#attempt(task);
        })
        .catch((error) => Promise.reject(storeFailure(error, this.storePath))),
    );
  }

  async #attempt<Result>(task: (index: SearchIndex) => Promise<Result>): Promise<Result> {
    const beforeStep = (room = 0): void => {
      this.#closing.signal.throwIfAborted();
      // The last of the room is for the work itself.
      if (isTight(this.#path, room))
        throw new TroupeError('store_failed', 'There is no room for the search index.', {
          reason: 'disk_full',
        });
    };
    try {
      beforeStep();
      this.#index ??= await this.#open();
      await this.#index.catchUp(beforeStep);
      return await task(this.#index);
    } catch (error) {
      // Closing rolls back whatever was left half done.
      await this.#letGo();
      throw error;
    }
  }

  #open(): Promise<SearchIndex> {
    return SearchIndex.open(this.#path, this.storePath).catch(async (error) => {
      // It is none the worse for a fault of the machine.
      if (storeFailure(error, this.#path).details.reason) throw error;
      await SearchIndex.discard(this.#path);
      return SearchIndex.open(this.#path, this.storePath);
    });
  }

  async #letGo(): Promise<void> {
    const index = this.#index;
    this.#index = undefined;
    await index?.connection.close();
  }
}
