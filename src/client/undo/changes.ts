// What `/diff` and Changes show: a Session's own changes, and then the rest of the working tree.
import type { ChangedFile, SessionChanges } from '../../contract/changes.ts';
import { diffsByFile } from '../../contract/diffs.ts';
import { messageOf, notFound } from '../../contract/errors.ts';
import { counted } from '../../contract/text.ts';
import type { SessionHandle } from './restores.ts';

export interface OtherChange extends Pick<ChangedFile, 'path' | 'status' | 'diff'> {
  /** The Session changed it too, and this diff against the last commit has both. */
  isShared: boolean;
}

/** A file that differs from the last commit, with all that a commit of it would hold. */
export interface Uncommitted extends Pick<ChangedFile, 'path' | 'status' | 'diff'> {
  version?: string;
}

export interface AllChanges {
  own: SessionChanges;
  others: OtherChange[];
  /** Why `others` is empty or incomplete, where it is. */
  othersNote?: string;
  /** Missing where git can't tell. */
  uncommitted?: Uncommitted[];
}

/** The folder that the Session works in. */
export async function folderOf({ client, sessionId }: SessionHandle): Promise<string> {
  const [{ projectId, worktree }, projects] = await Promise.all([
    client.sessions.read(sessionId),
    client.projects.list(),
  ]);
  const project = projects.find((it) => it.projectId === projectId);
  if (!project) throw notFound('Project', projectId);
  return worktree?.workDir ?? project.workDir;
}

export async function readAllChanges(
  { client, sessionId }: SessionHandle,
  projectId: string,
  path?: string,
): Promise<AllChanges> {
  const [own, tree] = await Promise.all([
    client.sessions.changes(sessionId, { path }),
    // The Session's own changes need no working git.
    client.projects.diff(projectId, { sessionId }).catch(messageOf),
  ]);
  if (typeof tree === 'string')
    return { own, others: [], othersNote: `Other changes can't be read: ${tree}` };
  if (!tree.isRepository)
    return {
      own,
      others: [],
      othersNote: "The folder is not in a git repository, so only the Session's changes are known.",
    };

  const ownDiffs = new Map(own.files.map((file) => [file.path, file.truncated ? '' : file.diff]));
  const diffs = diffsByFile(tree.diff);
  const uncommitted = tree.files.map((file, at) => ({ ...file, diff: diffs[at] ?? '' }));
  const others = uncommitted.flatMap((file): OtherChange[] => {
    const ownDiff = ownDiffs.get(file.path);
    if (path !== undefined && file.path !== (own.files[0]?.path ?? path.replace(/^\.\//, ''))) return [];
    if (ownDiff !== undefined && !hasMore(file.diff, ownDiff)) return [];
    return [{ ...file, isShared: ownDiff !== undefined }];
  });
  const isCut = tree.truncated && others.length > 0;
  const othersNote = isCut ? 'Some diffs are cut. `git diff HEAD` has the rest.' : undefined;
  return { own, others, othersNote, uncommitted };
}

export function ownTitle({ files, totalFiles }: SessionChanges): string {
  if (totalFiles === 0) return 'No file has a change by this Session';
  const cut = files.length < totalFiles ? `. These are the first ${files.length.toLocaleString('en')}` : '';
  return `This Session changed ${counted(totalFiles, 'file')}${cut}`;
}

export function othersTitle(others: OtherChange[]): string {
  if (others.length === 0) return 'Nothing else has changed since the last commit';
  return `${counted(others.length, 'file has', 'files have')} other changes since the last commit`;
}

export function commitsTitle({ commits }: SessionChanges): string {
  return `This Session made ${counted(commits.length, 'commit')}`;
}

export const sharedNote = "This diff has the Session's changes in it too.";

/** Whether git's diff changes a line that the Session's does not. One that is cut or missing can't tell. */
function hasMore(gitDiff: string, ownDiff: string): boolean {
  const changed = (diff: string): string[] => diff.slice(diff.search(/^@@ /m)).match(/^[-+].*/gm) ?? [];
  if (!/^@@ /m.test(ownDiff) || /^\[… /m.test(ownDiff)) return false;
  const known = new Set(changed(ownDiff));
  return changed(gitDiff).some((line) => !known.has(line));
}
