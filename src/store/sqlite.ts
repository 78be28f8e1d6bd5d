import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { quote } from 'shlex';
// biome-ignore lint/style/noRestrictedImports: this file alone, so that the driver can be swapped here.
import type sqlite3 from 'sqlite3';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { TaskQueue } from '../system/task-queue.ts';

/** sqlite3 binds a BigInt as NULL and an object as "[object Object]", so only these are taken. */
export type Value = string | number | null;

export interface Statement {
  sql: string;
  params: Value[];
}

/** How to get at a database: its path or URI, and what must be said before anything is read. */
export interface Source {
  name: string;
  first?: string;
}

/** One connection. Its statements would interleave and reorder, so they go through a queue. */
export class SqliteConnection {
  readonly #database: sqlite3.Database;
  readonly #queue = new TaskQueue();
  readonly #prepared = new Map<string, sqlite3.Statement>();

  private constructor(database: sqlite3.Database) {
    this.#database = database;
  }

  /** `peek` reads the file as it lies: it takes no lock, and ignores the log. */
  static async open(path: string, access: 'read' | 'write' | 'peek'): Promise<SqliteConnection> {
    const driver = loadDriver();
    const mode = access === 'write' ? driver.OPEN_READWRITE | driver.OPEN_CREATE : driver.OPEN_READONLY;
    const name = access === 'peek' ? `${pathToFileURL(path)}?immutable=1` : path;
    return new Promise((resolve, reject) => {
      const database = new driver.Database(name, mode | driver.OPEN_URI | driver.OPEN_FULLMUTEX, (error) =>
        error ? reject(error) : resolve(new SqliteConnection(database)),
      );
    });
  }

  static async read({ name, first }: Source): Promise<SqliteConnection> {
    const connection = await SqliteConnection.open(name, 'read');
    if (first) await connection.script(first);
    return connection;
  }

  /** Runs any number of statements, without params. */
  script(sql: string): Promise<void> {
    return this.#queue.add(() => promisify(this.#database.exec).call(this.#database, sql));
  }

  all<Row>(sql: string, ...params: Value[]): Promise<Row[]> {
    return this.#queue.add(() => this.#run<Row>({ sql, params }));
  }

  /** All or nothing. */
  transaction(statements: Statement[]): Promise<unknown> {
    const [only] = statements;
    // A lone statement is atomic as it is, which saves two trips to the thread pool.
    if (only && statements.length === 1) return this.all(only.sql, ...only.params);
    return this.#queue.add(async () => {
      await this.#run({ sql: 'BEGIN IMMEDIATE', params: [] });
      try {
        for (const statement of statements) await this.#run(statement);
        await this.#run({ sql: 'COMMIT', params: [] });
      } catch (error) {
        // After some errors SQLite has rolled back by itself, and this fails.
        await this.#run({ sql: 'ROLLBACK', params: [] }).catch(() => {});
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.#queue.add(async () => {
      for (const statement of this.#prepared.values()) await promisify(statement.finalize).call(statement);
      this.#prepared.clear();
      await promisify(this.#database.close).call(this.#database);
    });
  }

  // `all` steps a statement to its end, so none is left open to block a checkpoint.
  async #run<Row>({ sql, params }: Statement): Promise<Row[]> {
    const statement = this.#prepared.get(sql) ?? (await this.#prepare(sql));
    return new Promise((resolve, reject) => {
      statement.all(params, (error: Error | null, rows: Row[]) => (error ? reject(error) : resolve(rows)));
    });
  }

  #prepare(sql: string): Promise<sqlite3.Statement> {
    return new Promise((resolve, reject) => {
      const statement = this.#database.prepare(sql, (error: Error | null) => {
        if (error) return reject(error);
        this.#prepared.set(sql, statement);
        resolve(statement);
      });
    });
  }
}

/** A static import would end in a stack trace where the addon was not built, or was built for a newer glibc. */
function loadDriver(): typeof sqlite3 {
  try {
    return createRequire(import.meta.url)('sqlite3');
  } catch (error) {
    const folder = dirname(createRequire(import.meta.url).resolve('sqlite3/package.json'));
    const cause = messageOf(error).replace(/\.? Tried:.*|\n.*/s, '');
    if (/\/unpacked\/[^/]+\/node_modules\/sqlite3$/.test(folder))
      throw new TroupeError(
        'store_failed',
        `sqlite3 does not load here (${cause}). This executable was made for a newer system: run \`npm run build:binary\` in a clone on this one.`,
      );
    // `npm rebuild` would fetch the same binary again. This script deletes it, and then compiles.
    const command = `npm run rebuild --prefix ${quote(folder)}`;
    throw new TroupeError(
      'store_failed',
      `sqlite3 does not load here (${cause}). Compile it, which needs python3, make and a C++ compiler: ${command}`,
    );
  }
}

export function sqliteCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' && code.startsWith('SQLITE_') ? code : undefined;
}
