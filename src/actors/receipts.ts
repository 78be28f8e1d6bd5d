import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import { anyNetChange, mostTelling, netChanges } from '../checkpoints/net-changes.ts';
import { limits } from '../contract/limits.ts';
import {
  type Denial,
  isFailure,
  latestChecks,
  type Receipt,
  type ReceiptCommand,
} from '../contract/receipt.ts';
import type { FileChangeRow } from '../store/checkpoint-rows.ts';
import type { ActiveWork } from '../store/queries.ts';
import type { CallEffects, SessionTables } from '../store/rows.ts';
import type { Journal } from './journal.ts';

type CallRow = SessionTables['tool_calls'];
type Call = CallRow & { effects: CallEffects };

/**
 * The rows of the calls and changes that a Session and its agents have made while their Runs are active. They are
 * kept in memory because a Run's receipt is staged in the same tick as its end.
 */
export class Receipts {
  readonly #runIds: Set<string>;
  readonly #calls = new Map<string, Call>();
  readonly #changes: Map<number, FileChangeRow>;

  constructor(
    private readonly journal: Journal,
    private readonly checkpoints: Checkpoints,
    stored: ActiveWork = { runIds: [], calls: [], changes: [] },
  ) {
    this.#runIds = new Set(stored.runIds);
    this.#changes = new Map(stored.changes.map((row) => [row.seq, row]));
    for (const row of stored.calls) this.noteCall(row);
    for (const { effects } of this.#calls.values()) {
      // The numbers of deleted changes are given again after a restart.
      effects.afterChange = Math.min(effects.afterChange, checkpoints.lastSeq);
      // Nobody is left to see the end of what was running.
      if (effects.command?.ending !== 'running') continue;
      effects.isUnseen = true;
      effects.command.ending = 'unknown';
    }
    if (this.#runIds.size > 0) this.#follow();
  }

  open(runId: string): void {
    this.#runIds.add(runId);
    this.#follow();
  }

  /** Gives an ended Run's receipt, and lets go of what no active Run needs. */
  close(runId: string): Receipt {
    const receipt = this.of(runId);
    const { row } = this.journal;
    row.unseenTurns &&= row.unseenTurns.filter((id) => id !== runId);
    delete row.denials?.[runId];
    this.#runIds.delete(runId);
    if (this.#runIds.size === 0) this.release();
    return receipt;
  }

  release(): void {
    const { id } = this.journal.row.session;
    if (this.checkpoints.followed.get(id) === this.#changes) this.checkpoints.followed.delete(id);
    this.#calls.clear();
    this.#changes.clear();
  }

  noteCall(row: CallRow): void {
    const { effects, record } = row;
    if (!effects || record.state === 'not_executed') this.#calls.delete(record.id);
    else this.#calls.set(record.id, { ...row, effects });
  }

  /** It is kept in the Session's row, since a Run that waits for a person outlives its Host. */
  noteDenial(runIds: string[], denial: Denial): void {
    const { row } = this.journal;
    for (const runId of runIds.filter((id) => this.#runIds.has(id))) {
      const { denied = [], moreDenied = 0 } = row.denials?.[runId] ?? {};
      // A command may try one connection many times.
      if (denied.some(({ itemId, reason }) => itemId === denial.itemId && reason === denial.reason)) continue;
      const isFull = denied.length >= limits.receiptDenials;
      const kept = isFull ? { denied, moreDenied: moreDenied + 1 } : { denied: [...denied, denial] };
      row.denials = { ...row.denials, [runId]: kept };
      this.journal.stage();
    }
  }

  /** Stores a call's effects again, as when its job has ended. */
  restage(callId: string): void {
    const call = this.#calls.get(callId);
    if (call) this.journal.put('tool_calls', call);
  }

  /** An outside agent's turn or a hook begins, in those Runs. Call the result once its changes have been looked for. */
  beginTurn(runIds: string[]): () => void {
    const { row } = this.journal;
    const active = runIds.filter((id) => this.#runIds.has(id));
    row.unseenTurns = [...(row.unseenTurns ?? []), ...active];
    this.journal.stage();
    return () => {
      const left = new Set(active);
      row.unseenTurns = row.unseenTurns?.filter((id) => !left.delete(id));
      this.journal.stage();
    };
  }

  /** Whether an active Run has changed files, or may have. With `callId`: by other calls, since that one began. */
  mayHaveChanged(runId: string, callId?: string): boolean {
    const since = callId && this.#calls.get(callId);
    if (since) return this.#staleness(runId, since, this.#standing()) !== undefined;
    return this.#hasUnseen(runId) || anyNetChange(this.#standing().filter(madeFor(runId)));
  }

  /** Of the command that a call ran, if that came to an exit. */
  exitCodeOf(callId: string): number | null {
    return this.#calls.get(callId)?.effects.command?.exitCode ?? null;
  }

  /** An active Run's, so far. */
  of(runId: string): Receipt {
    const standing = this.#standing();
    const changes = netChanges(standing.filter(madeFor(runId)));
    const files = mostTelling(changes, limits.receiptFiles).map(({ path, status, rows }) => ({
      path,
      status,
      ...(rows.every(({ doubt }) => doubt) && { unsure: true }),
    }));
    const all = new Map<ReceiptCommand, Call>();
    for (const call of this.#callsOf(runId)) {
      const { command, runIds } = call.effects;
      if (!command) continue;
      const { actorPath, ...own } = command;
      const isCutOff = command.ending === 'running' && call.record.state === 'unknown';
      const listed: ReceiptCommand = { ...(runIds[0] === runId ? own : command), stale: false };
      all.set(isCutOff ? { ...listed, ending: 'unknown' } : listed, call);
    }
    const kept = worthKeeping([...all.keys()]);
    const commands = [...all]
      .filter(([command]) => kept.has(command))
      .map(([command, call]) => ({ ...command, ...this.#staleness(runId, call, standing) }));
    return {
      files,
      ...(changes.length > files.length && { moreFiles: changes.length - files.length }),
      ...(this.#hasUnseen(runId) && { filesUnknown: true }),
      commands,
      ...(all.size > commands.length && { moreCommands: all.size - commands.length }),
      ...this.journal.row.denials?.[runId],
    };
  }

  #follow(): void {
    this.checkpoints.followed.set(this.journal.row.session.id, this.#changes);
  }

  #callsOf(runId: string): Call[] {
    return [...this.#calls.values()]
      .filter(({ effects }) => effects.runIds.includes(runId))
      .sort((a, b) => a.effects.order - b.effects.order);
  }

  #standing(): FileChangeRow[] {
    return [...this.#changes.values()].filter(({ undone, isByProduct, entryId }) => {
      const effects = this.#calls.get(entryId)?.effects;
      // An edit is recorded before it is made, so only its end shows that it was.
      return !undone && !isByProduct && !(effects?.isEdit && effects.isUnseen);
    });
  }

  #hasUnseenTurn(runId: string): boolean {
    return this.journal.row.unseenTurns?.includes(runId) ?? false;
  }

  #hasUnseen(runId: string): boolean {
    return this.#hasUnseenTurn(runId) || this.#callsOf(runId).some(({ effects }) => effects.isUnseen);
  }

  /** Any call of the Session counts, since an earlier Run's agent edits the same files. */
  #staleness(
    runId: string,
    { record, effects: { order, afterChange } }: Call,
    standing: FileChangeRow[],
  ): Partial<Pick<ReceiptCommand, 'stale' | 'mayBeStale'>> | undefined {
    const later: FileChangeRow[] = [];
    let isUnsure = this.#hasUnseenTurn(runId);
    for (const row of standing) {
      if (row.seq <= afterChange) continue;
      const other = this.#calls.get(row.entryId)?.effects;
      if (row.entryId === record.id) continue;
      // An outside agent's changes are all found at the end of its turn, and only its edits say which are theirs.
      if (!other?.isOutside || (other.order > order && !other.command)) later.push(row);
      else if (other.order > order) isUnsure = true;
    }
    if (anyNetChange(later)) return { stale: true };
    isUnsure ||= [...this.#calls.values()].some(({ effects }) => effects.isUnseen && effects.order > order);
    return isUnsure ? { mayBeStale: true } : undefined;
  }
}

function madeFor(runId: string): (row: FileChangeRow) => boolean {
  return (row) => row.runId === runId || (row.parentRunIds?.includes(runId) ?? false);
}

/** The latest commands, but no run of `ls` pushes out the last word of a check, and least of all a failed one. */
function worthKeeping(commands: ReceiptCommand[]): Set<ReceiptCommand> {
  const checks = latestChecks(commands).sort((a, b) => Number(isFailure(a)) - Number(isFailure(b)));
  const kept = new Set(checks.slice(-limits.receiptCommands / 2));
  for (const command of commands.toReversed()) if (kept.size < limits.receiptCommands) kept.add(command);
  return kept;
}
