import { z } from 'zod';
import { count, id, time } from './common.ts';
import { interaction } from './interaction.ts';
import { receipt } from './receipt.ts';
import { run } from './run.ts';
import { project, session } from './session.ts';
import { cost } from './statistics.ts';

/** A Session that waits for a person, has ended with nobody looking, or works. */
export const inboxEntry = z.object({
  session,
  /** Its `displayName` tells it from every other Project of this Host. */
  project: project.pick({ projectId: true, displayName: true, workDir: true }),
  /** Set where the Session is idle: the Run that nobody saw end. It may be an agent's or a workflow's. */
  ended: z
    .object({
      runId: id,
      phase: run.shape.phase,
      at: time,
      /** The start of its error, or else of its last reply. */
      text: z.string(),
    })
    .optional(),
  /** Of that Run or, so far, of the one at work. */
  receipt: receipt.optional(),
  /** Of the whole Session, with its agents. */
  cost,
  /** What waits for an answer, its agents' and workflows' too, the oldest first. */
  prompts: z.array(interaction),
  /** How many more did not fit. `interactions.list` has them. */
  morePrompts: count,
});
export type InboxEntry = z.infer<typeof inboxEntry>;

export const inbox = z.object({
  /** For `sessions.awaitChange`. */
  version: id,
  /** Those that wait, the longest first; those that ended, the latest first; and those that work. */
  entries: z.array(inboxEntry),
  /** How many older ones ended unseen. */
  moreUnseen: count,
});
export type Inbox = z.infer<typeof inbox>;
