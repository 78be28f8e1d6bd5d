// Works out what an undo or a redo would do to each file as it is now. It changes no file of the Project.
import { messageOf } from '../contract/errors.ts';
import type { FileChangeRow, FileState, RestoreRow, RestoreStep } from '../store/checkpoint-rows.ts';
import type { Blobs } from './blobs.ts';
import { isBehindLink, linkInPath, type OnDisk, pacer, readState } from './disk.ts';
import { holdBack } from './hold-back.ts';
import { isFolderChange, isSameContent, isSameState, modeOf, type Span } from './known-files.ts';
import { joined } from './net-changes.ts';
import { onDisk } from './paths.ts';
import { doubts } from './recording.ts';

/** One change, to be taken back or made again. */
export interface Move {
  row: FileChangeRow;
  /** What `undone` becomes, which is `null` for a redo. */
  undone: RestoreRow['marks'][number]['undone'];
  /** Whether it is a file tool's whose end was not seen. Those are recorded first, so it may never have been made. */
  wasCutOff?(): Promise<boolean>;
}

export const changedByOthers = 'Something else has changed it since.';

const notKept: Record<Extract<FileState, { kind: 'unkept' }>['why'], string> = {
  ignored: 'Git ignores this folder, so no checkpoint has it.',
  large: 'It is too large for a checkpoint.',
  unreadable: "It can't be read, so no checkpoint has it.",
  special: 'It is no regular file, so no checkpoint has it.',
  expired: 'Its checkpoint has expired.',
};

/** `moves` come in the order in which they are made. `chosen` has the paths to take although their author is in doubt. */
export async function planRestore(
  workDir: string,
  blobs: Blobs,
  moves: Move[],
  chosen: ReadonlySet<string>,
): Promise<RestoreRow> {
  const plan: RestoreRow = { steps: [], repositories: [], marks: [], skipped: [], commits: [] };
  const pause = pacer();
  for (const [path, all] of groupedByPath(moves)) {
    await pause();
    const isFolder = all.every(({ row }) => isFolderChange(row));
    // A folder is only ever made, or removed once it is empty, so a doubt about one costs nothing.
    const isDoubted = ({ row, undone }: Move): unknown =>
      undone && row.doubt && !chosen.has(path) && !isFolder;
    const sure = all.filter((move) => !isDoubted(move));
    // Joined to the changes before it, one that was never made could cancel them out.
    const [latest] = sure;
    if (latest && sure.length > 1 && (await wasNeverMade(workDir, latest))) {
      sure.shift();
      plan.marks.push({ seq: latest.row.seq, path, undone: 'others' });
    }
    const spans = joined(sure.map(spanOf));
    const doubt = all.find(isDoubted)?.row.doubt;
    const isRepository = all.some(({ row }) => row.since !== undefined);
    const what = isRepository ? "The repository's branches, tags, stashes or settings changed. " : '';
    if (doubt) plan.skipped.push({ path, reason: what + doubts[doubt], choosable: true });
    try {
      const steps = isRepository ? [] : await stepFor(workDir, path, spans, blobs);
      plan.steps.push(...steps);
      if (isRepository) plan.repositories.push(...spans.map((span) => ({ path, ...span })));
      const isDoneByOthers = !isRepository && spans.length > 0 && steps.length === 0;
      for (const { row, undone } of sure) {
        if (!isDoneByOthers) plan.marks.push({ seq: row.seq, path, undone });
        else if (undone) plan.marks.push({ seq: row.seq, path, undone: 'others' });
      }
    } catch (error) {
      if (!doubt) plan.skipped.push({ path, reason: messageOf(error) });
    }
  }
  const files = moves.filter(({ row }) => row.since === undefined);
  return holdBack(
    workDir,
    plan,
    files.map((move) => ({ path: move.row.path, ...spanOf(move) })),
    chosen,
  );
}

async function wasNeverMade(workDir: string, { row, undone, wasCutOff }: Move): Promise<boolean> {
  if (!undone || !(await wasCutOff?.()) || isBehindLink(workDir, row.path)) return false;
  return isSameContent(readState(onDisk(workDir, row.path)).state, row.before);
}

function spanOf({ row, undone }: Move): Span {
  return undone ? { from: row.after, to: row.before } : { from: row.before, to: row.after };
}

function groupedByPath(moves: Move[]): Map<string, Move[]> {
  const byPath = new Map<string, Move[]>();
  for (const move of moves) {
    const all = byPath.get(move.row.path) ?? [];
    all.push(move);
    byPath.set(move.row.path, all);
  }
  return byPath;
}

/** Throws the reason, where the file must stay as it is. */
async function stepFor(workDir: string, path: string, spans: Span[], blobs: Blobs): Promise<RestoreStep[]> {
  if (spans.length === 0) return [];
  const found: OnDisk = isBehindLink(workDir, path) ? { state: null } : readState(onDisk(workDir, path));
  let { state } = found;
  let isMerged = false;
  // A person who put it back as it was has left nothing to do.
  if (state?.kind !== 'unkept' && isSameState(state, spans.at(-1)?.to ?? null)) return [];
  for (const { from, to } of spans) {
    const unkept = [to, from].find((it) => it?.kind === 'unkept');
    if (unkept) throw new Error(notKept[unkept.why]);
    // A mode that somebody else has set stays.
    const mode =
      isSameMode(state, from) || state?.kind !== to?.kind
        ? (modeOf(to) ?? modeOf(state?.kind === to?.kind ? state : null))
        : modeOf(state);
    if (isSameContent(state, from) && (to || isSameState(state, from))) state = to && withMode(to, mode);
    else if (isSameContent(state, to) || (isSameContent(from, to) && state?.kind === to?.kind))
      state = state && withMode(state, mode);
    else if (state?.kind === 'file' && from?.kind === 'file' && to?.kind === 'file') {
      const ours = isSameContent(state, found.state) ? (found.bytes as Buffer) : await blobs.read(state.id);
      const merged = await blobs.merge(ours, await blobs.read(from.id), await blobs.read(to.id));
      if (!merged) throw new Error('Something else has changed the same lines since.');
      state = { kind: 'file', ...(await blobs.put(merged)), mode };
      isMerged = true;
    } else if (isFolderChange({ before: from, after: to }) && !to) return [];
    else throw new Error(state?.kind === 'link' ? linkInPath : changedByOthers);
  }
  return isSameState(state, found.state)
    ? []
    : [{ path, from: found.state, to: state, ...(isMerged && { isMerged }) }];
}

function isSameMode(a: FileState | null, b: FileState | null): boolean {
  return modeOf(b) === undefined || modeOf(a) === modeOf(b);
}

function withMode(state: FileState, mode: number | undefined): FileState {
  return state.kind === 'file' || state.kind === 'folder' ? { ...state, mode } : state;
}
