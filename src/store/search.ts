import { dirname, join } from 'node:path';
import PQueue from 'p-queue';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { storeFailure } from './failure.ts';
import { type FoundSession, findSessions, type SessionQuery } from './find-sessions.ts';
import { SearchIndex } from './search-index.ts';
import { findIn, type Query, type SearchHit } from './search-query.ts';
import { sqliteCode } from './sqlite.ts';

/** Full-text search. Its index is opened on first use, and follows the store in the background. */
export class Search {
  readonly #path: string;
  readonly #work = new PQueue({ concurrency: 1 });
  readonly #closing = new AbortController();
  #index: SearchIndex | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly storePath: string) {
    this.#path = join(dirname(storePath), 'search.db');
  }

  /** Something was committed. Indexing it soon spares the next search the wait; that search reports any failure. */
  follow(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (this.#work.size === 0) this.#use(async () => {}).catch(() => {});
    }, limits.indexDelayMs).unref();
  }

  find(query: Query): Promise<SearchHit[]> {
    return this.#use((index) => findIn(index.connection, query));
  }

  findSessions(query: SessionQuery): Promise<FoundSession[]> {
    return this.#use((index) => findSessions(index.connection, query));
  }

  /** For a Session that is hidden, and still has its entries. */
  forget(sessionId: string): Promise<void> {
    return this.#use((index) => index.forget(sessionId));
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#closing.abort(new TroupeError('host_unavailable', 'The Host has stopped.'));
    await this.#work.add(() => this.#letGo());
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
    const { signal } = this.#closing;
    signal.throwIfAborted();
    try {
      this.#index ??= await this.#open();
      await this.#index.catchUp(signal);
      return await task(this.#index);
    } catch (error) {
      // Closing rolls back whatever was left half done.
      await this.#letGo();
      throw error;
    }
  }

  #open(): Promise<SearchIndex> {
    return SearchIndex.open(this.#path, this.storePath).catch(async () => {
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
