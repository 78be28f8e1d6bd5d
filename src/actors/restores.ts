import { readFileSync } from 'node:fs';
import { emptyReport, type RestoreReport } from '../contract/changes.ts';
import type { Entry } from '../contract/entry.ts';
import type { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { counted } from '../contract/text.ts';
import type { SessionMachineEvent } from '../machines/session.ts';
import { markChanges } from '../store/changes.ts';
import type { RestoreRow } from '../store/checkpoint-rows.ts';
import type { SessionRow, SessionTables } from '../store/rows.ts';
import { hashOf } from '../tools/files/change.ts';
import { isFar, type Movable, moveHead, walkHead } from './head.ts';

/** The work of a Session's `restoring` state: an undo or a redo of its files, a far move of its head, or both. */
export class Restores {
  #waiting: { resolve(report: RestoreReport): void; reject(error: unknown): void }[] = [];

  constructor(private readonly session: Movable) {}

  /** The plan is stored before any file is touched, so that the next Host can finish it. */
  begin(plan: SessionTables['restores']): Promise<RestoreReport> {
    const ended = new Promise<RestoreReport>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    this.session.journal.put('restores', plan);
    this.session.send({ type: 'restore.planned' });
    return ended;
  }

  /** Leaves the files alone. A near move takes one commit, and needs no plan. */
  async moveOnlyHead(to: Entry | undefined): Promise<void> {
    const { session } = this;
    const onlyHead = to?.id ?? null;
    const needsPlan = await isFar(session, onlyHead);
    // An agent's turn may have been started meanwhile, which takes no lock.
    session.admit({ type: 'restore.planned' }, 'rewind or switch branches');
    await (needsPlan ? this.begin({ onlyHead }) : moveHead(session, to));
  }

  /** If the Session is lost meanwhile, its next load finishes the plan. */
  carryOut(): Promise<SessionMachineEvent | undefined> {
    const { journal, services } = this.session;
    return this.#carryOut().catch((error) => {
      if (journal.isClosed || services.checkpoints.signal.aborted) return undefined;
      throw error;
    });
  }

  async #carryOut(): Promise<SessionMachineEvent> {
    const { session } = this;
    const { id, journal, services } = session;
    await journal.stored();
    const plan = (await services.store.read.getFor(id, 'restores', 0)) as SessionTables['restores'];
    let report = emptyReport();
    if ('onlyHead' in plan) await walkHead(session, plan.onlyHead);
    else report = await this.#restoreFiles(plan);
    // In the commit that moves the head.
    journal.stage()?.execute('DELETE FROM restores WHERE session_id = ?', id);
    for (const { resolve } of this.#waiting.splice(0)) resolve(report);
    return { type: 'restore.ended' };
  }

  async #restoreFiles(plan: RestoreRow): Promise<RestoreReport> {
    const { session } = this;
    const { id, journal, project, services } = session;
    const { carryOut } = await import('../checkpoints/restore.ts');
    // It may bring back what a sandboxed command wrote, which no trusted root covers.
    const endWatch = await services.environment.watchCommand(project);
    const { report, marks } = await carryOut(services.checkpoints, project, plan).finally(endWatch);
    const seen = await this.#seenAnew(report);
    const { row } = journal;
    const from = row.head?.id;
    if (plan.move) await walkHead(session, plan.move.head);

    // All of this is in the commit that moves the head.
    const batch = journal.stage();
    if (batch) markChanges(batch, id, marks);
    for (const it of seen) journal.put('seen_files', it);
    if (plan.move) row.undos = undosAfter(row.undos ?? [], from, plan.move);
    const note = noteOf(report, project.workDir);
    if (note) row.fileNotes = [...(row.fileNotes ?? []).slice(-2), note];
    return report;
  }

  close(error: TroupeError): void {
    for (const { reject } of this.#waiting.splice(0)) reject(error);
  }

  /** Else `write` would take a restored file for one that somebody else has changed. A merged one is that. */
  async #seenAnew({ restored, merged }: RestoreReport): Promise<SessionTables['seen_files'][]> {
    const { id, services } = this.session;
    const seen = await services.store.read.rows<SessionTables['seen_files']>(
      'SELECT data FROM seen_files WHERE session_id = ?',
      id,
    );
    const paths = new Set(restored);
    for (const path of merged) paths.delete(path);
    return seen.flatMap((it) => {
      try {
        return paths.has(it.path) ? { ...it, hash: hashOf(readFileSync(it.path)) } : [];
      } catch {
        return [];
      }
    });
  }
}

/** Each undo that follows another can be redone in turn. */
function undosAfter(
  undos: NonNullable<SessionRow['undos']>,
  from: string | undefined,
  move: NonNullable<RestoreRow['move']>,
): SessionRow['undos'] {
  const last = undos.at(-1);
  const chain = last?.to === (from ?? null) ? undos : [];
  if (!move.isRewind) return last?.from === move.head ? chain.slice(0, -1) : [];
  return from && from !== move.head ? [...chain.slice(-limits.pageRecords), { from, to: move.head }] : chain;
}

function noteOf(
  { restored, removed, skipped, repository, commits }: RestoreReport,
  workDir: string,
): string | undefined {
  const list = (label: string, paths: string[]): string[] => {
    const names = paths.slice(0, limits.filesOnCard).map((path) => path.replace(`${workDir}/`, ''));
    const more = paths.length > names.length ? `, and ${counted(paths.length - names.length, 'other')}` : '';
    return paths.length > 0 ? [`${label}: ${names.join(', ')}${more}.`] : [];
  };
  const said = [
    ...list('Put back', restored),
    ...list('Removed', removed),
    ...list(
      'Left as they were',
      skipped.map(({ path }) => path),
    ),
    ...repository.slice(0, limits.filesOnCard),
    ...list(
      'These commits stay',
      commits.map(({ id }) => id.slice(0, 7)),
    ),
  ];
  return said.length > 0 ? said.join(' ') : undefined;
}
