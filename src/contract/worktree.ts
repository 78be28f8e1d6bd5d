import { z } from 'zod';
import { count } from './common.ts';
import { limits } from './limits.ts';
import type { Project, Worktree } from './session.ts';
import { counted } from './text.ts';

/** What a worktree holds that would go with it. Each list of paths is from the top of the repository. */
export const worktreeStatus = z.object({
  /** How many of its commits no other branch has. */
  commits: count,
  /** Files with changes that are not committed. */
  loose: z.array(z.string()),
  /** What no merge takes: ignored files and folders, and repositories inside it. */
  left: z.array(z.string()),
  /** Why git can't tell what it holds, where it can't. */
  problem: z.string().optional(),
  /** The other Sessions that work in it. It stays until the last is deleted. */
  sharedWith: z.array(z.string()),
});
export type WorktreeStatus = z.infer<typeof worktreeStatus>;

export const mergeReport = z.object({
  /** The Project's branch, or `HEAD` where that is detached. */
  into: z.string(),
  /** How many commits it gained, the one made of loose changes included and a merge commit not. */
  commits: count,
  /** The files that changed there, from the top of the repository. */
  files: z.array(z.string()),
  /** What stays behind: ignored files and folders, and repositories inside the worktree. */
  left: z.array(z.string()),
});
export type MergeReport = z.infer<typeof mergeReport>;

/** A Project as one Session sees it. In a worktree, `workDir` is there and `projectDir` is the Project's own. */
export type SessionProject = Project & { worktree?: Worktree & { projectDir: string } };

export function inWorktree(project: Project, worktree: Worktree | undefined): SessionProject {
  if (!worktree) return project;
  return { ...project, workDir: worktree.workDir, worktree: { ...worktree, projectDir: project.workDir } };
}

/** The Project as it is stored. */
export function withoutWorktree({ worktree, ...project }: SessionProject): Project {
  return { ...project, workDir: worktree?.projectDir ?? project.workDir };
}

/** The folder that trust is about, and that config, MCP servers, extensions and skills are read from. */
export function projectDirOf({ worktree, workDir }: SessionProject): string {
  return worktree?.projectDir ?? workDir;
}

/** A line for each kind of work that deleting the worktree would lose. */
export function unmergedWork({ commits, loose, left, problem }: WorktreeStatus): string[] {
  return [
    ...(commits > 0 ? [`${counted(commits, 'commit')} that no other branch has`] : []),
    ...(loose.length > 0 ? [`Changes that are not committed: ${somePaths(loose)}`] : []),
    ...(left.length > 0 ? [`Files that no merge takes: ${somePaths(left)}`] : []),
    ...(problem ? [`Files that git can't look at. ${problem}`] : []),
  ];
}

/** What a person must know before a merge, where it would commit something for them. */
export function committedByMerge({ loose }: WorktreeStatus): string | undefined {
  if (loose.length === 0) return undefined;
  return `Merging first commits all that is uncommitted in the worktree, whoever changed it, with no git hook run and no signature. That is ${counted(loose.length, 'file')}: ${somePaths(loose)}`;
}

export function describeMerge({ into, commits, files, left }: MergeReport): string[] {
  const changed = files.length > 0 ? `Changed: ${somePaths(files)}` : 'No file changed.';
  return [
    ...(commits > 0
      ? [`Merged ${counted(commits, 'commit')} into ${into}.`, changed]
      : [`There is nothing to merge: ${into} has it all.`]),
    ...(left.length > 0 ? [`Left in the worktree, since git does not track them: ${somePaths(left)}`] : []),
  ];
}

export function somePaths(paths: string[]): string {
  const more = paths.length - limits.worktreePathsNamed;
  return (
    paths.slice(0, limits.worktreePathsNamed).join(', ') + (more > 0 ? `, and ${counted(more, 'other')}` : '')
  );
}
