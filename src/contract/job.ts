import { z } from 'zod';
import { id, time } from './common.ts';

/** A command that runs in the background. */
export const job = z.object({
  jobId: id,
  /** Its start, on one line. */
  command: z.string(),
  startedAt: time,
  /** How it ended, in a sentence. There is none while it runs. */
  ending: z.string().optional(),
});
export type JobSummary = z.infer<typeof job>;
