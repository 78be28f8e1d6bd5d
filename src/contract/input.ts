import { z } from 'zod';
import { attachment, count, id } from './common.ts';

export const delivery = z.enum(['after_turn', 'after_run', 'immediate', 'steer', 'redirect']);
export type Delivery = z.infer<typeof delivery>;

/** Says that an Input is stored, and where it stands. Not that it is done. */
export const inputReceipt = z.object({
  sessionId: id,
  inputId: id,
  delivery,
  state: z.enum(['queued', 'submitted', 'withdrawn', 'dropped']),
  /** A parked Input waits for `inputs.resume`. */
  parked: z.boolean().optional(),
  /** Once `submitted`: the Run that took it, and its entry. */
  runId: id.optional(),
  entryId: id.optional(),
});
export type InputReceipt = z.infer<typeof inputReceipt>;

/** An Input as a view's queue shows it. `text` is only its start. */
export const inputSummary = inputReceipt.extend({
  text: z.string(),
  totalLength: count,
  attachments: z.array(attachment).optional(),
  /** The command that must pass before its Run completes. */
  until: z.string().optional(),
});
export type InputSummary = z.infer<typeof inputSummary>;
