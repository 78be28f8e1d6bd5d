import type { TroupeError } from '../contract/errors.ts';
import type { Batch, Member } from '../store/batch.ts';
import type { SessionRow, SessionTables } from '../store/rows.ts';
import type { Store } from '../store/store.ts';

type Totals = SessionRow['totals'];

/** Stages one Session's rows, and tells when they are stored. Once closed, it stages nothing. */
export class Journal {
  #last: Batch | undefined;
  #closedBy: TroupeError | undefined;

  /**
   * `row` is changed in place, and written with every batch that the Session joins. An agent's journal has its
   * Session's as `root`, which joins each of its batches, so that the two are stored or lost together.
   */
  constructor(
    readonly row: SessionRow,
    private readonly store: Store,
    private readonly member: Member,
    private readonly root?: Journal,
  ) {}

  get isClosed(): boolean {
    return this.#closedBy !== undefined;
  }

  get isStored(): boolean {
    return this.#last?.isCommitted ?? true;
  }

  /** Joins the store's open batch and returns it. A closed journal returns nothing. */
  stage(): Batch | undefined {
    if (this.#closedBy) return undefined;
    this.root?.stage();
    const { batch } = this.store;
    if (batch !== this.#last) {
      this.#last = batch;
      batch.join(this.member);
      batch.put('sessions', this.row);
    }
    return batch;
  }

  put<Name extends keyof SessionTables>(table: Name, row: SessionTables[Name]): Batch | undefined {
    return this.stage()?.putFor(this.row.session.id, table, row);
  }

  /** An agent's requests and tool calls are also counted in its Session's statistics. */
  count<Name extends 'requests' | 'tool_calls'>(
    table: Name,
    row: SessionTables[Name],
    add?: (totals: Totals) => void,
  ): void {
    if (!this.put(table, row)) return;
    add?.(this.row.totals);
    this.root?.count(table, row, add);
  }

  /** The next number for ordering rows. A Session and all its agents share one series. */
  nextSeq(): number {
    this.row.recordSeq = this.root?.nextSeq() ?? this.row.recordSeq + 1;
    return this.row.recordSeq;
  }

  /** More rows are about to follow those that are staged, if any are. */
  linger(): void {
    this.#last?.linger();
  }

  /** The commit barrier. Everything that leaves the Host first awaits this. */
  async stored(): Promise<void> {
    await this.#last?.done;
    this.requireOpen();
  }

  requireOpen(): void {
    if (this.#closedBy) throw this.#closedBy;
  }

  close(reason: TroupeError): void {
    this.#closedBy ??= reason;
  }
}
