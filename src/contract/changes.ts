import { z } from 'zod';
import { count, id } from './common.ts';

export const fileStatus = z.enum(['added', 'modified', 'deleted']);
export type FileStatus = z.infer<typeof fileStatus>;

/** A file that a Session changed. Its path is relative to the Session's folder, or absolute outside it. */
export const changedFile = z.object({
  path: z.string(),
  status: fileStatus,
  /** A unified diff, or a line in brackets that says why there is none. */
  diff: z.string(),
  /** The diff is cut. Ask for this `path` alone to get more. */
  truncated: z.boolean().optional(),
  /** The calls that changed it, oldest first. `actorPath` is set on an agent's. */
  calls: z.array(z.object({ itemId: id, runId: id, label: z.string(), actorPath: z.string().optional() })),
  /** Why somebody else may have made the change. It is undone only if it is chosen. */
  unsure: z.string().optional(),
});
export type ChangedFile = z.infer<typeof changedFile>;

export const commit = z.object({ id: z.string(), subject: z.string() });
export type Commit = z.infer<typeof commit>;

export const sessionChanges = z.object({
  files: z.array(changedFile),
  /** Of all of them, where `files` has only the first. */
  totalFiles: count,
  /** Those that `undoFiles` has undone, and `redoFiles` can bring back. */
  undone: z.array(z.string()),
  /** The commits that it made, the newest first. */
  commits: z.array(commit),
});
export type SessionChanges = z.infer<typeof sessionChanges>;

/** What an undo or a redo does to the files. Paths are real and absolute. */
export const restoreReport = z.object({
  restored: z.array(z.string()),
  removed: z.array(z.string()),
  /** Those of `restored` that also keep what somebody else changed in them. */
  merged: z.array(z.string()),
  /** With `choosable`, it is not known who made the change, and naming the path in `choose` undoes it. */
  skipped: z.array(z.object({ path: z.string(), reason: z.string(), choosable: z.boolean().optional() })),
  /** A sentence for each thing that comes back in git, such as a branch or a stash. */
  repository: z.array(z.string()),
  /** The commits that were made in what is undone. They stay. */
  commits: z.array(commit),
});
export type RestoreReport = z.infer<typeof restoreReport>;

export function emptyReport(): RestoreReport {
  return { restored: [], removed: [], merged: [], skipped: [], repository: [], commits: [] };
}
