import { z } from 'zod';

/** A file that was left out, and why. */
export const fileIssue = z.object({ path: z.string(), message: z.string() });
export type FileIssue = z.infer<typeof fileIssue>;

const summary = z.object({
  /** What follows the slash. */
  name: z.string(),
  description: z.string(),
  argumentHint: z.string().optional(),
  /** The `allowed-tools` that count: of a Project's file, only those that were agreed to. */
  allowedTools: z.array(z.string()),
});

export const skillSummary = summary.extend({
  source: z.enum(['project', 'user', 'learned']),
  path: z.string(),
  /** Whether `/name` calls it. */
  userInvocable: z.boolean(),
  /** Whether the model is told of it, and may load it. */
  modelInvocable: z.boolean(),
});
export type SkillSummary = z.infer<typeof skillSummary>;

export const commandSummary = summary.extend({
  source: z.enum(['project', 'user', 'extension', 'builtin', 'mcp']),
  /** Its prompt file, or its extension module. */
  path: z.string().optional(),
});
export type CommandSummary = z.infer<typeof commandSummary>;
