// What one Input asks of its Run alone. No other Run of the Session gets any of it.
import { z } from 'zod';
import { jsonObject } from './common.ts';
import { limits } from './limits.ts';

const list = z.array(z.string().min(1).max(limits.jobRuleLength)).max(limits.jobRules).optional();

/** What a Run and its agents may do unasked. */
export const rights = {
  /** Rules in Claude Code's form, such as `Bash(npm test:*)`. */
  allow: list,
  /** Folders that file tools treat as the Project. A relative one starts at the Project. */
  addDirs: list,
};
export type Rights = z.infer<z.ZodObject<typeof rights>>;

export const terms = {
  ...rights,
  /** A JSON Schema that the final reply must meet. */
  outputSchema: jsonObject.optional(),
};
export type Terms = z.infer<z.ZodObject<typeof terms>>;
