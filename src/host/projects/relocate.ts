import { link, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { look } from '../../checkpoints/disk.ts';
import { onDisk } from '../../checkpoints/paths.ts';
import { keyOf } from '../../checkpoints/trees.ts';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import type { Result } from '../../contract/methods/table.ts';
import type { Project } from '../../contract/session.ts';
import { projectAt } from '../../store/queries.ts';
import {
  deletionsWithFolder,
  dropChanges,
  mergeProjectRows,
  moveProjectRows,
  type RestatedChange,
  restateChanges,
  sessionIdsOf,
  worktreeSessionsOf,
} from '../../store/relocation.ts';
import { codeOf } from '../../system/system-error.ts';
import { isGone } from '../../tools/project-folder.ts';
import { learnedSkillsDir, notesDir } from '../features/profile-folders.ts';
import type { HostParts } from '../host-parts.ts';

/** Points a Project at a real directory. One that is registered there already becomes part of it. */
export async function relocate(
  host: HostParts,
  old: Project,
  workDir: string,
): Promise<Result<'projects.relocate'>> {
  const { store, clock, checkpoints } = host.services;
  if (workDir === old.workDir) return { project: old, endedJobs: [] };
  const other = await projectAt(store.read, workDir);
  // Joining can't be taken back, so a slip of the hand must not join two Projects that are both in use.
  if (other && !isGone(old.workDir)) {
    throw new TroupeError(
      'conflict',
      `${old.workDir} is still there, and ${workDir} is a Project of its own. To join them, move the first away.`,
    );
  }
  const project: Project = {
    ...old,
    workDir,
    displayName: basename(workDir) || workDir,
    movedFrom: old.workDir,
    // Trust was given to what lay in the old folder, and nothing shows that this is the same. A no still holds.
    trusted: other?.trusted ?? (old.trusted === false ? false : undefined),
    updatedAt: clock.now(),
  };
  const both = other ? [old, other] : [old];
  const ids = both.map(({ projectId }) => projectId);
  const own = checkpoints.projectOf(old.projectId);

  return host.sessions.cache.whileUnloaded(ids, async () => {
    if (other) await joinWritings(host, other.projectId, old.projectId);
    const endedJobs = await endJobs(host, await sessionIdsOf(store.read, ids));
    for (const id of ids) await host.features.mcp.dropProject(id);
    // While each grant can still be held against its own Project's entries.
    await host.features.mcp.grants.followAll();
    checkpoints.keepOnly(host.sessions.loaded.map((session) => session.project));
    // No sweep may take the other's blobs before its rows are this Project's.
    await own.use(async () => {
      if (other) await joinCheckpoints(host, other.projectId, old.projectId);
      await store.settled();
      const restated = await moveWorktrees(host, project);
      // To a job that was running, the move looked like the deletion of every file.
      const deletions = await deletionsWithFolder(await store.read.slow(), old.projectId);
      const onlyMoved = deletions.filter(({ path }) => look(onDisk(workDir, path)));
      const batch = restateChanges(dropChanges(store.batch, onlyMoved), restated);
      if (other) mergeProjectRows(batch, other.projectId, old.projectId);
      await moveProjectRows(batch, project, old.workDir).done;
    });
    host.environment.trust.move(old, project);
    await dropLeftovers(host, old, other).catch((error) => checkpoints.report(error));
    return { project, mergedProjectId: other?.projectId, endedJobs };
  });
}

async function moveWorktrees({ services }: HostParts, project: Project): Promise<RestatedChange[]> {
  const sessions = await worktreeSessionsOf(services.store.read, project.projectId);
  if (sessions.length === 0) return [];
  return (await import('../features/worktrees/follow.ts')).followProject(project, sessions, services);
}

/** A job's changes are recorded under the folder and the Project that it began in. Gives their commands. */
async function endJobs({ services }: HostParts, sessionIds: string[]): Promise<string[]> {
  const { processes, checkpoints } = services;
  const ids = new Set(sessionIds);
  const jobs = processes.list().filter(({ sessionId }) => ids.has(sessionId));
  await processes.end(({ sessionId }) => ids.has(sessionId));
  for (const id of ids) await checkpoints.release(id);
  return jobs.map(({ command }) => command);
}

/** Notes and learned skills, which a person may have written in. */
async function joinWritings({ paths }: HostParts, fromId: string, intoId: string): Promise<void> {
  const pairs: [string, string][] = [];
  for (const dirOf of [notesDir, learnedSkillsDir])
    pairs.push(...(await pairsOf(dirOf(paths.profileDir, fromId), dirOf(paths.profileDir, intoId))));
  for (const [from, to] of pairs) {
    const there = await readFile(to).catch(() => undefined);
    if (!there || there.equals(await readFile(from))) continue;
    throw new TroupeError(
      'conflict',
      `The two Projects each have a file of one name: ${from} and ${to}. Rename or delete one, and try again.`,
    );
  }
  await linkAll(pairs);
}

async function joinCheckpoints({ services }: HostParts, fromId: string, intoId: string): Promise<void> {
  const [from, into] = [services.checkpoints.projectOf(fromId), services.checkpoints.projectOf(intoId)];
  await Promise.all([from.idle(), into.blobs.idle()]);
  // Objects are named by their content, so two of one name are the same.
  for (const part of ['objects', 'history'])
    await linkAll(await pairsOf(join(from.blobs.folder, part), join(into.blobs.folder, part)));
}

async function dropLeftovers(host: HostParts, old: Project, other: Project | undefined): Promise<void> {
  const own = host.services.checkpoints.projectOf(old.projectId);
  await own.dropTrees(keyOf(old));
  if (!other) return;
  await host.services.checkpoints.projectOf(other.projectId).delete();
  for (const dirOf of [notesDir, learnedSkillsDir])
    await rm(dirOf(host.paths.profileDir, other.projectId), { recursive: true, force: true });
}

/** Each file or link below `from`, and its place below `to`. */
async function pairsOf(from: string, to: string): Promise<[string, string][]> {
  const found = await readdir(from, { recursive: true, withFileTypes: true }).catch((error) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  });
  const files = found.filter((it) => !it.isDirectory()).map((it) => join(it.parentPath, it.name));
  return files.map((file) => [file, join(to, relative(from, file))]);
}

/** The old names stay until the rows have moved, so a crash at any moment loses nothing. */
async function linkAll(pairs: [string, string][]): Promise<void> {
  for (const [from, to] of pairs) {
    await mkdir(dirname(to), { recursive: true });
    await link(from, to).catch((error) => {
      if (codeOf(error) === 'EEXIST') return;
      throw new TroupeError('store_failed', `The Project was not moved: ${messageOf(error)}`);
    });
  }
}
