// A change to a file that another program runs is taken back as `undoFiles` would, so that a redo brings it back.
import { changesOf, markChanges, patchChanges } from '../../store/changes.ts';
import type { Author, Doubt, FileChangeRow, RestoreStep } from '../../store/checkpoint-rows.ts';
import { isInside } from '../../tools/real-path.ts';
import { applySteps } from '../apply.ts';
import { withDiffs } from '../changed-files.ts';
import { isBehindLink, readState } from '../disk.ts';
import { isFolderChange, isSameState } from '../known-files.ts';
import { netChanges } from '../net-changes.ts';
import { onDisk, parentOf } from '../paths.ts';
import { namesOrNone } from '../repository.ts';
import type { Folder } from '../trees.ts';
import { bytesOf } from './copies.ts';
import { newVersions, type Version } from './held-before.ts';
import type { GuardHost } from './host.ts';
import type { Snapshot } from './snapshot.ts';

export interface Subject {
  folder: Folder;
  author: Author;
  /** By the Host's clock. */
  since: number;
  snapshot: Snapshot;
  /** What a job that has ended left in place, for the Session's next command to ask about. */
  due?: string[];
}

export async function rowsOf({ store }: GuardHost, sessionId: string): Promise<FileChangeRow[]> {
  await store.settled();
  return changesOf(store.read, sessionId);
}

/** The call's changes to those paths that need a person's answer. It records those that the checkpoint has missed. */
export function changesToAsk(
  host: GuardHost,
  subject: Subject,
  paths: string[],
  doubt?: Doubt,
): Promise<FileChangeRow[]> {
  const { folder, author, since, snapshot } = subject;
  const project = host.projectOf(folder.projectId);
  return project.use(async () => {
    const rows = await rowsOf(host, author.sessionId);
    const isOpen = (row: FileChangeRow): boolean => row.entryId === author.entryId && !row.isKept;
    const standing = (path: string): FileChangeRow[] =>
      rows.filter((it) => it.path === path && !it.undone && it.at >= since);
    const versions: Version[] = [];
    for (const path of paths) {
      if (isBehindLink(folder.workDir, path)) continue;
      const { state, bytes } = readState(onDisk(folder.workDir, path));
      if (!state || state.kind === 'folder') continue;
      const [last, copy] = [standing(path).at(-1), snapshot.files[path]];
      const before = last ? last.after : (copy?.state ?? null);
      if (!isSameState(before, state)) {
        // The job is gone, so this version is somebody else's.
        if (subject.due) continue;
        if (!last && copy?.base64 !== undefined) await project.blobs.put(bytesOf(copy));
        if (bytes) await project.blobs.put(bytes);
        rows.push(host.record(author, { path, before, after: state, doubt: last?.doubt ?? doubt }));
        await host.store.batch.done;
      }
      if (standing(path).slice(-1).some(isOpen)) versions.push({ path, state, bytes });
    }
    const own = (await newVersions(host, folder, author, rows, versions)).flatMap(({ path }) => {
      const all = standing(path);
      return all.slice(all.findLastIndex((row) => !isOpen(row)) + 1);
    });
    // What was in a folder that a link has replaced comes back with it.
    const inner = rows.filter(
      (row) =>
        isOpen(row) &&
        !row.undone &&
        !row.after &&
        own.some(({ path }) => row.path !== path && isInside(row.path, path)),
    );
    return [...own, ...inner];
  });
}

/** It is stored before a file is touched, so that the next Host knows what was under way. */
export async function markAsked(
  { store }: GuardHost,
  { sessionId, entryId }: Author,
  rows: FileChangeRow[],
): Promise<void> {
  for (const row of rows) row.askedIn = entryId;
  patchChanges(
    store.batch,
    sessionId,
    rows.map(({ seq }) => seq),
    { askedIn: entryId },
  );
  await store.batch.done;
}

/** Gives a sentence for each that is still in place. The folders that were made for them alone go too. */
export async function takeBack(
  host: GuardHost,
  folder: Folder,
  sessionId: string,
  rows: FileChangeRow[],
): Promise<string[]> {
  const all = await rowsOf(host, sessionId);
  const gone = new Set(stepsOf(rows).flatMap(({ path, from }) => (from ? [] : path)));
  const made = all.filter(
    (it) =>
      !it.before && !it.undone && isFolderChange(it) && rows.some(({ entryId }) => entryId === it.entryId),
  );
  const parents = (): Set<string> => new Set([...gone].map(parentOf));
  const emptied: FileChangeRow[] = [];
  for (const row of made
    .filter(({ path }) => rows.some((it) => isInside(it.path, path)))
    .sort((a, b) => b.path.length - a.path.length)) {
    const names = namesOrNone(`${folder.workDir}/${row.path}`);
    if (!parents().has(row.path) || !names.every((name) => gone.has(`${row.path}/${name}`))) continue;
    gone.add(row.path);
    emptied.push(row);
  }
  const askedIn = rows[0]?.askedIn;
  if (askedIn)
    patchChanges(
      host.store.batch,
      sessionId,
      emptied.map(({ seq }) => seq),
      { askedIn },
    );
  const steps = stepsOf([...rows, ...emptied]).map(({ path, from, to }) => ({
    path,
    from: to,
    to: from?.kind === 'unkept' ? null : from,
  }));
  return apply(host, folder, sessionId, [...rows, ...emptied], steps, 'file');
}

/** Gives a sentence for each that could not be. */
export function putInPlace(
  host: GuardHost,
  folder: Folder,
  sessionId: string,
  rows: FileChangeRow[],
): Promise<string[]> {
  const steps = stepsOf(rows).map((step) => (step.from?.kind === 'unkept' ? { ...step, from: null } : step));
  return apply(host, folder, sessionId, rows, steps, null);
}

export async function diffOf(
  host: GuardHost,
  { projectId }: Folder,
  rows: FileChangeRow[],
  hide: (text: string) => string,
): Promise<string> {
  const files = await withDiffs(netChanges(rows), host.projectOf(projectId).blobs, hide);
  return files.map(({ path, diff }) => (diff.startsWith('[') ? `${path}: ${diff}` : diff)).join('');
}

function stepsOf(rows: FileChangeRow[]): RestoreStep[] {
  const steps = new Map<string, RestoreStep>();
  for (const { path, before, after } of rows.toSorted((a, b) => a.seq - b.seq))
    steps.set(path, { path, from: steps.has(path) ? (steps.get(path)?.from ?? null) : before, to: after });
  return [...steps.values()];
}

async function apply(
  host: GuardHost,
  folder: Folder,
  sessionId: string,
  rows: FileChangeRow[],
  steps: RestoreStep[],
  undone: 'file' | null,
): Promise<string[]> {
  const failed = await applySteps(host, folder, steps);
  host.signal.throwIfAborted();
  const done = rows.filter(({ path }) => !failed.some((it) => it.path === path));
  markChanges(
    host.store.batch,
    sessionId,
    done.map(({ seq, path }) => ({ seq, path, undone })),
  );
  for (const { seq } of done) {
    const followed = host.followed.get(sessionId)?.get(seq);
    if (followed) followed.undone = undone ?? undefined;
  }
  await host.store.batch.done;
  return failed.map(
    ({ path, reason }) => `${path} could not be ${undone ? 'undone' : 'put in place'}: ${reason}`,
  );
}
