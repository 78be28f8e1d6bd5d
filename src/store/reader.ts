import { TroupeError } from '../contract/errors.ts';
import { storeFailure } from './failure.ts';
import type { HostTables, SessionTables } from './rows.ts';
import { type Source, SqliteConnection, type Value } from './sqlite.ts';
import { hostTables, sessionTables } from './tables.ts';

/** A read-only connection, and the reads that every table shares. */
export class Reader {
  readonly #path: string;
  readonly #source: Source;
  readonly #connection: SqliteConnection;
  #slow: Promise<Reader> | undefined;
  #closed = false;

  private constructor(path: string, source: Source, connection: SqliteConnection) {
    this.#path = path;
    this.#source = source;
    this.#connection = connection;
  }

  static async open(path: string, source: Source = { name: path }): Promise<Reader> {
    return new Reader(path, source, await SqliteConnection.read(source));
  }

  /** A second connection, for reads that may take long and must hold up no Session. */
  slow(): Promise<Reader> {
    this.#slow ??= Reader.open(this.#path, this.#source).catch((error) => {
      this.#slow = undefined;
      throw storeFailure(error, this.#path);
    });
    return this.#slow;
  }

  async select<Columns>(sql: string, ...params: Value[]): Promise<Columns[]> {
    if (this.#closed) throw new TroupeError('host_unavailable', 'The Host has stopped.');
    try {
      return await this.#connection.all<Columns>(sql, ...params);
    } catch (error) {
      throw storeFailure(error, this.#path);
    }
  }

  /** The rows of a query that selects `data`. */
  async rows<Row>(sql: string, ...params: Value[]): Promise<Row[]> {
    return (await this.select<{ data: string }>(sql, ...params)).map(({ data }) => JSON.parse(data));
  }

  async first<Row>(sql: string, ...params: Value[]): Promise<Row | undefined> {
    return (await this.rows<Row>(sql, ...params))[0];
  }

  all<Name extends keyof HostTables>(table: Name): Promise<HostTables[Name][]> {
    return this.rows(`SELECT data FROM ${table} ORDER BY rowid`);
  }

  get<Name extends keyof HostTables>(table: Name, key: string): Promise<HostTables[Name] | undefined> {
    return this.first(`SELECT data FROM ${table} WHERE ${hostTables[table].key[0]} = ?`, key);
  }

  getFor<Name extends keyof SessionTables>(
    sessionId: string,
    table: Name,
    key: Value,
  ): Promise<SessionTables[Name] | undefined> {
    const column = sessionTables[table].key[0];
    return this.first(`SELECT data FROM ${table} WHERE session_id = ? AND ${column} = ?`, sessionId, key);
  }

  /** A Run, an Interaction or a workflow, whose ids are unique across Sessions. */
  find<Name extends 'runs' | 'interactions' | 'workflows'>(
    table: Name,
    id: string,
  ): Promise<SessionTables[Name] | undefined> {
    return this.first(`SELECT data FROM ${table} WHERE id = ?`, id);
  }

  /** A Session's numbered rows after `seq`, in order. */
  after<Name extends 'events' | 'requests' | 'tool_calls' | 'transitions' | 'drafts' | 'agents'>(
    sessionId: string,
    table: Name,
    seq: number,
    limit = -1,
  ): Promise<SessionTables[Name][]> {
    const sql = `SELECT data FROM ${table} WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ?`;
    return this.rows(sql, sessionId, seq, limit);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#slow?.then((reader) => reader.close()).catch(() => {});
    await this.#connection.close();
  }
}
