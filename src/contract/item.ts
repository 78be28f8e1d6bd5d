import { z } from 'zod';
import { fileStatus } from './changes.ts';
import { attachment, count, id, time } from './common.ts';
import { receipt } from './receipt.ts';
import { toolState } from './statistics.ts';

/** An entry as a screen shows it. Its `id` is the entry's. */
export const item = z.object({
  id,
  type: z.enum(['user', 'assistant', 'thinking', 'tool', 'notice', 'error', 'summary']),
  /** Only the start, where `totalLength` is greater. For a tool, its result. */
  text: z.string(),
  totalLength: count,
  at: time,
  runId: id.optional(),
  inputId: id.optional(),
  /** The check that its Input came with. */
  until: z.string().optional(),
  /** On a `user` item that is no Input but a message: the sender's `actorPath`, or `client`. */
  from: z.string().optional(),
  /** On a `user` item that names a skill or command. `readItem` has what the model got as the part `input`. */
  expanded: z.boolean().optional(),
  /** On a `notice` that a person can act on: where. */
  about: z.enum(['memory', 'lesson', 'workflow']).optional(),
  /** On a `notice`: the next reply is the rest of the one before it, which the output limit cut. */
  joinsReplies: z.boolean().optional(),
  /** On the `notice` of a workflow's end, whose Run is not in this Session's view. */
  receipt: receipt.optional(),
  /** On that `notice` too: the workflow's place among the Session's agents. */
  actorPath: z.string().optional(),
  streaming: z.boolean().optional(),
  /** The model did not get to finish it. */
  partial: z.boolean().optional(),
  attachments: z.array(attachment).optional(),
  tool: z
    .object({
      name: z.string(),
      status: toolState,
      /** One line on what it acts on: a command, a path, a pattern. */
      title: z.string(),
      /** Left out where it is long: `readItem` has it as the part `input`. */
      input: z.unknown().optional(),
      isError: z.boolean().optional(),
      /** An outside agent made this call by itself, and all of this is its own report. */
      outside: z.boolean().optional(),
      /** The Host made this call, as its Run's check. */
      check: z.boolean().optional(),
      /** The start of a unified diff. `readItem` has the whole as the part `diff`. */
      diff: z.string().optional(),
      /** The first of the files that it changed, and how many those are. */
      files: z.array(z.object({ path: z.string(), status: fileStatus })).optional(),
      fileCount: count.optional(),
      /** The end of its output so far, while it executes. */
      progress: z.string().optional(),
      /** Set where more output is kept than the model saw. `readItem` has it as the part `output`. */
      outputLength: count.optional(),
    })
    .optional(),
});
export type Item = z.infer<typeof item>;

export const textPage = z.object({
  text: z.string(),
  offset: count,
  totalLength: count,
  /** Changes when the text does, so that pages of two versions are never joined. */
  revision: z.string(),
  nextOffset: count.optional(),
});
export type TextPage = z.infer<typeof textPage>;
