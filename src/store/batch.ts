import type { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { HostTables, SessionTables } from './rows.ts';
import type { Statement, Value } from './sqlite.ts';
import { keyOf, type TableName, tableNames, upsertSql, valuesOf } from './tables.ts';

/**
 * A view with a column for each table, whose trigger writes them all. A batch of rows is then one
 * statement, and one trip to the thread pool, however many tables it touches.
 */
export const batchViewSql = `
  CREATE TEMP VIEW batch AS SELECT ${tableNames.map((name) => `NULL AS ${name}`).join(', ')};
  CREATE TEMP TRIGGER write_batch INSTEAD OF INSERT ON batch BEGIN
    ${tableNames.map((name) => `${upsertSql(name, `new.${name}`)};`).join('\n')}
  END`;
const writeRowsSql = `INSERT INTO batch VALUES (${tableNames.map(() => '?').join(', ')})`;
/** Inside a JSON array a row is copied a dozen times on its way, so one longer than this gets its own statement. */
const longRow = 65_536;

/** Whoever must act at the very moment that a batch is committed or lost. */
export interface Member {
  committed(): void;
  failed(error: TroupeError): void;
}

type Rows = Map<TableName, Map<string, { row: unknown; sessionId?: string }>>;

/** Changes that are committed together. A row is read at the commit, and only its last version is written. */
export class Batch {
  readonly members = new Set<Member>();
  isCommitted = false;
  readonly #steps: (Rows | Statement)[] = [];
  readonly #done: Promise<void>;
  #pace: 'usual' | 'lingering' | 'hurried' = 'usual';
  #wake: (() => void) | undefined;
  #settle: (error?: TroupeError) => void = () => {};

  constructor() {
    this.#done = new Promise((resolve, reject) => {
      this.#settle = (error) => (error ? reject(error) : resolve());
    });
    // Members hear of a failure, whether or not anyone awaits it.
    this.#done.catch(() => {});
  }

  /** Settles with the commit. Whoever asks for it is waiting, so the batch lingers no more. */
  get done(): Promise<void> {
    this.hurry();
    return this.#done;
  }

  /** One Session's lingering must not hold up another. */
  join(member: Member): void {
    if (this.members.add(member).size > 1) this.hurry();
  }

  /** Says that more rows are about to follow, which may as well share its commit. */
  linger(): void {
    if (this.#pace === 'usual' && limits.lingerMs > 0) this.#pace = 'lingering';
  }

  hurry(): void {
    this.#pace = 'hurried';
    this.#wake?.();
  }

  /** Nothing, unless it lingers. */
  lingered(): Promise<void> | undefined {
    if (this.#pace !== 'lingering') return undefined;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, limits.lingerMs);
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }

  put<Name extends keyof HostTables>(table: Name, row: HostTables[Name]): this {
    return this.#put(table, row);
  }

  putFor<Name extends keyof SessionTables>(sessionId: string, table: Name, row: SessionTables[Name]): this {
    return this.#put(table, row, sessionId);
  }

  /** Deleting a Session deletes all its rows. */
  delete(table: keyof HostTables, id: string): this {
    return this.execute(`DELETE FROM ${table} WHERE id = ?`, id);
  }

  deleteDrafts(sessionId: string): this {
    return this.execute('DELETE FROM drafts WHERE session_id = ?', sessionId);
  }

  /** Runs after the rows that were put before it, and before those put later. */
  execute(sql: string, ...params: Value[]): this {
    this.#steps.push({ sql, params });
    return this;
  }

  statements(): Statement[] {
    return this.#steps.flatMap((step) => (step instanceof Map ? writesOf(step) : step));
  }

  settle(error?: TroupeError): void {
    this.isCommitted = !error;
    for (const member of this.members) {
      if (error) member.failed(error);
      else member.committed();
    }
    this.#settle(error);
    // A Session keeps its last batch, which must not keep the rows or the other Sessions.
    this.#steps.length = 0;
    this.members.clear();
  }

  #put(table: TableName, row: unknown, sessionId?: string): this {
    let step = this.#steps.at(-1);
    if (!(step instanceof Map)) {
      step = new Map();
      this.#steps.push(step);
    }
    const rows = step.get(table) ?? new Map();
    step.set(table, rows.set(`${sessionId}\n${keyOf(table, row)}`, { row, sessionId }));
    return this;
  }
}

/** In the order of the tables, and of each one's rows. */
function writesOf(rows: Rows): Statement[] {
  const statements: Statement[] = [];
  const short = new Map<TableName, Value[][]>();
  const writeShort = (): void => {
    const params = tableNames.map((name) => (short.has(name) ? JSON.stringify(short.get(name)) : null));
    if (short.size > 0) statements.push({ sql: writeRowsSql, params });
    short.clear();
  };
  for (const name of tableNames) {
    for (const { row, sessionId } of rows.get(name)?.values() ?? []) {
      const params = valuesOf(name, row, sessionId);
      if (String(params.at(-1)).length > longRow) {
        writeShort();
        statements.push({ sql: upsertSql(name), params });
      } else {
        const ofTable = short.get(name) ?? [];
        ofTable.push(params);
        short.set(name, ofTable);
      }
    }
  }
  writeShort();
  return statements;
}
