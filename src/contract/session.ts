import { z } from 'zod';
import { id, stateValue, time } from './common.ts';

export const project = z.object({
  projectId: id,
  displayName: z.string(),
  workDir: z.string(),
  /** A person's answer on whether its own files count. They do so in the version that was agreed to. */
  trusted: z.boolean().optional(),
  /** Where it was before `projects.relocate`. */
  movedFrom: z.string().optional(),
  /** Set by `projects.list` where its folder was moved or deleted. */
  isGone: z.boolean().optional(),
  createdAt: time,
  updatedAt: time,
});
export type Project = z.infer<typeof project>;

export const worktree = z.object({
  branch: z.string(),
  /** The top of the checkout. */
  root: z.string(),
  /** The Project's folder in it, where the Session works. */
  workDir: z.string(),
});
export type Worktree = z.infer<typeof worktree>;

export const session = z.object({
  id,
  projectId: id,
  /** Until one is given, the start of the first Input. */
  title: z.string(),
  /** Of it and its agents together. `waiting` is for a person. */
  status: z.enum(['idle', 'working', 'waiting']),
  /** It is `working` only in that a workflow is paused. */
  isPaused: z.boolean().optional(),
  /** The state of `sessionMachine`. */
  state: stateValue,
  /** The active Run. */
  runId: id.optional(),
  archived: z.boolean(),
  /** Set where it is the context of another Session's agent. */
  agentOf: z.object({ sessionId: id, actorPath: z.string() }).optional(),
  forkedFrom: z.object({ sessionId: id, entryId: id }).optional(),
  /** Set where it works in a git worktree, and not in its Project's own folder. */
  worktree: worktree.optional(),
  createdAt: time,
  updatedAt: time,
});
export type Session = z.infer<typeof session>;
