// A worktree as its Sessions' methods use it. Loaded only for a Session that has one.
import { existsSync } from 'node:fs';
import type { SessionActor } from '../../../actors/session.ts';
import { requireDeletable } from '../../../actors/session-deletion.ts';
import { messageOf, TroupeError } from '../../../contract/errors.ts';
import {
  type MergeReport,
  type SessionProject,
  unmergedWork,
  type WorktreeStatus,
} from '../../../contract/worktree.ts';
import type { HostCore } from '../../core.ts';
import { openMain, refusal } from './checkout.ts';
import { statusOf } from './contents.ts';
import { mend, remove } from './folder.ts';
import { merge } from './merge.ts';

export { nameWorktree } from './folder.ts';

type WorktreeLocation = NonNullable<SessionProject['worktree']>;

export function mendWorktree(
  { locks, services }: Pick<HostCore, 'locks' | 'services'>,
  place: WorktreeLocation,
): Promise<string | undefined> {
  // Agents and forks may start side by side.
  return locks.hold(`mend\n${place.root}`, () => mend(place, place.projectDir, services));
}

export async function readWorktree(host: HostCore, session: SessionActor): Promise<WorktreeStatus> {
  const place = placeOf(session);
  const sharedWith = await sharers(host, session.root, place);
  try {
    return { ...(await statusOf(await openMain(place.projectDir, host.services), place)), sharedWith };
  } catch (error) {
    // With no folder and no repository, there is nothing left to lose.
    const isGone = !existsSync(place.root) && error instanceof TroupeError && error.code === 'conflict';
    return { commits: 0, loose: [], left: [], problem: isGone ? undefined : messageOf(error), sharedWith };
  }
}

/** Call it under the Session's lock. */
export async function mergeWorktree(host: HostCore, session: SessionActor): Promise<MergeReport> {
  const { sessions, services } = host;
  const place = placeOf(session);
  if (session.root !== session)
    throw new TroupeError('invalid_params', "That is an agent's context. Merge the worktree in its Session.");
  const others = await sharers(host, session, place);
  const busy = others.find((id) => (sessions.find(id)?.info.status ?? 'idle') !== 'idle');
  const worker = session.agents.active[0]?.actorPath ?? (busy && 'another Session');
  if (worker)
    throw refusal(
      `Can't merge the worktree while ${worker} is at work in it. Wait for it, or stop it.`,
      busy ? { sessionId: busy } : {},
    );
  return session.merges.begin(async (signal) => {
    const main = await openMain(place.projectDir, services);
    const source = { worktree: place, title: session.info.title };
    return host.locks.hold(`merge\n${main.commonDir}`, async () => {
      // It brings what sandboxed commands wrote, which no trusted root covers.
      const ended = host.environment.trust.watch([place.projectDir]);
      return merge(main, source, services, signal).finally(ended);
    });
  });
}

/** The worktree goes first, so that a crash leaves a Session to delete again and never a folder that nothing names. */
export function deleteWithWorktree(
  host: HostCore,
  id: string,
  root: string,
  mayDiscard: boolean,
): Promise<void> {
  const { sessions, services } = host;
  const requireMerged = async (session: SessionActor): Promise<void> => {
    requireDeletable(session);
    const status = mayDiscard ? undefined : await readWorktree(host, session);
    const work = status?.sharedWith.length === 0 ? unmergedWork(status) : [];
    if (work.length === 0) return;
    const ways = `Merge it with \`troupe sessions merge ${id}\`, or give it up with \`troupe sessions delete --discard-worktree ${id}\`.`;
    const lines = [
      `The Session was not deleted, since its worktree ${root} holds:`,
      ...work.map((it) => `- ${it}`),
      ways,
    ];
    throw refusal(lines.join('\n'), { reason: 'unmerged', ...status });
  };
  // One at a time, or the last two Sessions of a worktree would each leave it to the other.
  return host.locks.hold(`delete\n${root}`, async () => {
    // Once before its jobs are ended, so that a refusal leaves them running, and again for what they wrote last.
    await sessions.use(id, requireMerged);
    await sessions.delete(id, async (session) => {
      await requireMerged(session);
      const place = placeOf(session);
      if ((await sharers(host, session, place)).length > 0) return;
      await remove(await openMain(place.projectDir, services).catch(() => undefined), place);
    });
  });
}

function placeOf({ project }: SessionActor): WorktreeLocation {
  if (project.worktree) return project.worktree;
  throw new TroupeError(
    'invalid_params',
    "This Session has no worktree: it works in its Project's own folder.",
  );
}

/** A fork goes on in its source's worktree. */
async function sharers(
  { services: { store } }: HostCore,
  session: SessionActor,
  { root }: WorktreeLocation,
): Promise<string[]> {
  await store.settled();
  const rows = await store.read.select<{ id: string }>(
    "SELECT id FROM sessions WHERE project_id = ? AND id != ? AND data ->> '$.session.worktree.root' = ?",
    session.info.projectId,
    session.id,
    root,
  );
  return rows.map(({ id }) => id);
}
