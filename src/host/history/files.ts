// A Session's changes to files, as its methods read and undo them.
import { entryOf, lastKept } from '../../actors/head.ts';
import type { SessionActor } from '../../actors/session.ts';
import { secretsOf } from '../../actors/tool-call/secrets.ts';
import { withDiffs } from '../../checkpoints/changed-files.ts';
import { mostTelling, netChanges } from '../../checkpoints/net-changes.ts';
import { changePath, rootPath } from '../../checkpoints/paths.ts';
import type { Move } from '../../checkpoints/plan.ts';
import { movesAcross, movesOfFiles, plan, preview } from '../../checkpoints/restore.ts';
import { commitsMade } from '../../checkpoints/restore-repository.ts';
import type { RestoreReport, SessionChanges } from '../../contract/changes.ts';
import type { Env } from '../../contract/common.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { changesOf, entriesCrossed } from '../../store/changes.ts';
import type { FileChangeRow, RestoreRow } from '../../store/checkpoint-rows.ts';
import { requireFolder } from '../../tools/project-folder.ts';

/** What to undo or redo: all across a move of the head, or some files. */
export type Target = Omit<ValidParams<'sessions.previewRestore'>, 'sessionId'> & { isRedo?: boolean };

export async function readChanges(
  session: SessionActor,
  { runId, path }: ValidParams<'sessions.changes'>,
  env: Env | undefined,
): Promise<SessionChanges> {
  const { root, project, services } = session;
  if (runId && !(await services.store.read.find('runs', runId))) throw notFound('turn', runId);
  const wanted = path && changePath(project.workDir, path);
  await services.checkpoints.settle(project);
  const rows = (await rowsOf(session)).filter(
    (row) =>
      (session === root || row.actorPath === session.actorPath) &&
      (!runId || row.runId === runId || row.parentRunIds?.includes(runId)) &&
      (!wanted || row.path === wanted),
  );
  const standing = rows.filter(({ undone }) => !undone);
  const changes = netChanges(standing);
  const store = services.checkpoints.projectOf(project.projectId);
  const secrets = secretsOf(services.environment, project.workDir, env).refresh();
  return {
    files: await withDiffs(mostTelling(changes), store.blobs, (text) => secrets.strike(text)),
    totalFiles: changes.length,
    undone: netChanges(rows.filter(({ undone }) => undone === 'file')).map((it) => it.path),
    commits: await commitsMade(store, project.workDir, standing),
  };
}

export async function previewRestore(session: SessionActor, target: Target): Promise<RestoreReport> {
  const { checkpoints } = session.services;
  if (session.isRestoring) await session.restored();
  return preview(checkpoints, session.project, await planFor(session, target, (planned) => planned));
}

export async function restore(session: SessionActor, target: Target): Promise<RestoreReport> {
  const { root } = session;
  if (session !== root) {
    throw new TroupeError('invalid_params', "That is an agent's context. Restore the files in its Session.");
  }
  const requireIdle = (): void => {
    session.admit({ type: 'restore.planned' }, 'restore files');
    const [agent] = session.agents.active;
    if (agent)
      throw new TroupeError(
        'conflict',
        `Can't restore files while ${agent.actorPath} is at work. Wait for it, or interrupt it.`,
      );
  };
  requireIdle();
  const { ended } = await planFor(session, target, (planned) => {
    requireIdle();
    return { ended: session.restores.begin(planned) };
  });
  return ended;
}

async function planFor<Result>(
  session: SessionActor,
  target: Target,
  take: (planned: RestoreRow) => Result,
): Promise<Result> {
  const { project, services } = session;
  const { checkpoints } = services;
  const problem = await checkpoints.settle(project);
  const { moves, move } = await movesFor(session, await rowsOf(session), target);
  // A worktree's repository is in the Project's folder, which restoring it would make anew.
  if (project.worktree && moves.some(({ row }) => row.path === '.git'))
    requireFolder(project.worktree.projectDir);
  // To name a file is to choose it.
  const chosen = [...(target.choose ?? []), ...(target.paths ?? [])];
  const wasCutOff = cutOffEdits(session);
  const known = moves.map((it) => ({ ...it, wasCutOff: () => wasCutOff(it.row) }));
  return checkpoints.projectOf(project.projectId).use(async () => {
    const planned = await plan(checkpoints, project, known, chosen);
    const reason = `What the latest commands changed is not known, since no checkpoint could be made: ${problem}.`;
    if (problem) planned.skipped.unshift({ path: rootPath, reason });
    return take({ ...planned, move });
  });
}

/** It reads each call once, however many files that changed. */
function cutOffEdits({ root, services }: SessionActor): (row: FileChangeRow) => Promise<boolean> {
  const found = new Map<string, boolean>();
  return async ({ entryId, actorPath = '' }) => {
    if (!found.has(entryId)) {
      const sessionId = root.agents.find(actorPath)?.sessionId ?? root.id;
      const entry = await services.store.read.getFor(sessionId, 'entries', entryId);
      const tool = entry?.type === 'tool' ? entry.tool : undefined;
      found.set(entryId, tool?.status === 'unknown' && /^(write|edit|apply_patch)$/.test(tool.name));
    }
    return found.get(entryId) === true;
  };
}

async function movesFor(
  session: SessionActor,
  rows: FileChangeRow[],
  target: Target,
): Promise<{ moves: Move[]; move?: RestoreRow['move'] }> {
  const { historyBoundary, before, leafId, paths, isRedo } = target;
  if ([historyBoundary, leafId, paths].filter(Boolean).length !== 1) {
    throw new TroupeError('invalid_params', 'Give one of `historyBoundary`, `leafId` and `paths`.');
  }
  if (paths) return { moves: movesOfFiles(rows, session.project.workDir, paths, isRedo ? 'redo' : 'undo') };

  const to = historyBoundary
    ? await lastKept(session, historyBoundary, before)
    : await entryOf(session, String(leafId));
  const [from, head] = [session.journal.row.head?.id, to?.id ?? null];
  const { left, entered } = await entriesCrossed(session.services.store.read, session.id, head);
  // What an agent did while its Session was idle came after the entry that it belongs to.
  const isJustAfter = (row: FileChangeRow, entryId: unknown): boolean =>
    row.isAfterAnchor === true && row.anchorId === entryId;
  const moves = movesAcross(
    rows,
    (row) => left.has(row.anchorId) || (historyBoundary !== undefined && !before && isJustAfter(row, head)),
    (row) => entered.has(row.anchorId) || (leafId !== undefined && left.size === 0 && isJustAfter(row, from)),
  );
  return { moves, move: { head, isRewind: historyBoundary !== undefined } };
}

async function rowsOf({ root, services }: SessionActor): Promise<FileChangeRow[]> {
  return changesOf(await services.store.read.slow(), root.id);
}
