// Carries out a plan's steps. Each is all or nothing, and harmless to repeat, so a plan can be finished after a crash.
import { chmod, mkdir, rmdir, symlink, unlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../contract/errors.ts';
import type { FileState, RestoreRow, RestoreStep } from '../store/checkpoint-rows.ts';
import { replaceFile } from '../system/replace-file.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { changing } from '../tools/files/change.ts';
import { isBehindLink, linkInPath, look, readState } from './disk.ts';
import { idOf, isSameContent, isSameState } from './known-files.ts';
import { onDisk, parentOf } from './paths.ts';
import { changedByOthers } from './plan.ts';
import type { ProjectStore } from './project-store.ts';
import type { Folder } from './trees.ts';

/** What steps need of the Host's checkpoints. */
export interface Applier {
  readonly signal: AbortSignal;
  projectOf(projectId: string): ProjectStore;
  expect(target: string, before: FileState | null, after: FileState | null): (hasLanded: boolean) => void;
}

/** Blobs are read from git, and held, about this much at a time. */
const bytesAtOnce = 32 * 2 ** 20;
const filesAtOnce = 500;

/** Gives the steps that could not be made. */
export async function applySteps(
  checkpoints: Applier,
  { projectId, workDir }: Folder,
  steps: RestoreStep[],
): Promise<RestoreRow['skipped']> {
  const { blobs } = checkpoints.projectOf(projectId);
  const failed = new Map<string, string>();
  const attempt = async (
    step: RestoreStep,
    change: (file: string | Buffer) => Promise<unknown>,
  ): Promise<void> => {
    const { path, from, to } = step;
    checkpoints.signal.throwIfAborted();
    if (failed.has(path)) return;
    await changing(resolve(workDir, path), async () => {
      checkpoints.signal.throwIfAborted();
      const file = onDisk(workDir, path);
      const isHidden = isBehindLink(workDir, path);
      if (isHidden && to) throw new Error(linkInPath);
      const { state } = isHidden ? { state: null } : readState(file);
      if (isSameState(state, to)) return;
      const isHalfDone = state ? state.kind === 'folder' && to?.kind === 'folder' : isReplaced(step);
      if (!isSameState(state, from) && !isHalfDone) throw new Error(changedByOthers);
      await change(file);
    }).catch((error) => failed.set(path, messageOf(error)));
  };

  const tell = steps.map(
    ({ path, from, to }) => [path, checkpoints.expect(resolve(workDir, path), from, to)] as const,
  );
  const shallowFirst = steps.toSorted((a, b) => a.path.length - b.path.length);
  const folders = shallowFirst.filter(({ to }) => to?.kind === 'folder');
  try {
    // A folder is open to its owner until all in it is done.
    for (const step of folders.filter(({ from }) => from?.kind === 'folder'))
      await attempt(step, (file) => chmod(file, 0o700));
    for (const step of shallowFirst.toReversed().filter(isReplaced)) {
      await attempt(
        step,
        async (file) => look(file) && (step.from?.kind === 'folder' ? rmdir(file) : unlink(file)),
      );
    }
    for (const step of folders) await attempt(step, (file) => mkdir(file, { recursive: true }));
    for (const some of inPortions(steps.filter(({ to }) => idOf(to)))) {
      const contents = await blobs.readAll(some.flatMap(({ to }) => idOf(to) ?? [])).catch(() => undefined);
      const write = (step: RestoreStep) => () =>
        attempt(step, (file) =>
          put(step, file, onDisk(workDir, parentOf(step.path)), contents?.get(String(idOf(step.to)))),
        );
      await new TaskQueue(4).addAll(some.map(write));
    }
    for (const step of folders.toReversed()) {
      const mode = step.to?.kind === 'folder' && step.to.mode;
      if (mode) await attempt(step, (file) => chmod(file, mode));
    }
  } finally {
    for (const [path, told] of tell) told(!failed.has(path));
  }
  return [...failed].map(([path, reason]) => ({ path, reason }));
}

/** What is there must go first, where a rename can't put the new thing in its place. */
function isReplaced({ from, to }: RestoreStep): boolean {
  return from !== null && (from.kind !== to?.kind || from.kind === 'link');
}

async function put(
  { from, to }: RestoreStep,
  file: string | Buffer,
  parent: string | Buffer,
  bytes: Buffer | undefined,
): Promise<void> {
  if (!bytes) throw new Error("Its checkpoint can't be read.");
  await mkdir(parent, { recursive: true });
  if (to?.kind !== 'file') return symlink(bytes, file);
  if (isSameContent(from, to) && to.mode !== undefined) return chmod(file, to.mode);
  await replaceFile(file, bytes, to.mode);
}

function* inPortions(steps: RestoreStep[]): Generator<RestoreStep[]> {
  let [portion, bytes]: [RestoreStep[], number] = [[], 0];
  for (const step of steps) {
    portion.push(step);
    bytes += step.to && 'size' in step.to ? step.to.size : 0;
    if (bytes < bytesAtOnce && portion.length < filesAtOnce) continue;
    yield portion;
    [portion, bytes] = [[], 0];
  }
  if (portion.length > 0) yield portion;
}
