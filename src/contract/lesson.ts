import { z } from 'zod';
import { id, time } from './common.ts';
import { transition } from './methods/inspection.ts';

const lessonState = z.enum(['drafting', 'ready', 'active', 'promoted', 'disabled', 'rejected', 'failed']);
export type LessonState = z.infer<typeof lessonState>;

/** What the model wrote. It never changes. */
const draft = z.object({
  name: z.string(),
  description: z.string(),
  /** The whole SKILL.md, byte for byte as it is used. */
  text: z.string(),
  /** Of `text`. `learning.trust` takes it. */
  fingerprint: id,
});
export type Draft = z.infer<typeof draft>;

const lessonContext = z.object({
  lessonId: id,
  projectId: id,
  /** The Session that it was learned from, which it outlives. */
  sessionId: id,
  /** The turn of the agent that drafts it. */
  runId: id,
  createdAt: time,
  draft: draft.optional(),
  /** Why it failed, or why its file is stuck. */
  error: z.string().optional(),
});
export type LessonContext = z.infer<typeof lessonContext>;

/** A skill that the model drafted. */
export const lessonSummary = lessonContext.extend({
  draft: draft.pick({ name: true, description: true }).optional(),
  state: lessonState,
  /** Its state in `lessonMachine`, as `active.settled`. */
  statePath: z.string(),
  /** Its SKILL.md on the Host's machine, while it has one. */
  path: z.string().optional(),
  /** The skill of its name that counts in its place, in its Project. */
  hiddenBy: z.string().optional(),
  updatedAt: time,
});
export type LessonSummary = z.infer<typeof lessonSummary>;

export const lesson = lessonSummary.extend({ draft: draft.optional(), transitions: z.array(transition) });
export type Lesson = z.infer<typeof lesson>;
