import { z } from 'zod';
import { type Config, config } from '../../contract/config.ts';
import type { TroupeError } from '../../contract/errors.ts';
import { plainIssue } from '../../contract/invalid.ts';

export type Json = Record<string, unknown>;

/** What is wrong, and where. It names keys but never a value, which could be a secret. */
export interface Fault {
  path: (string | number)[];
  /** The key at the path is wrong, not its value. */
  inKey: boolean;
  cause: string;
}

/** Fills in the defaults, or throws what `blame` makes of the first fault. */
export function validate(value: unknown, blame: (fault: Fault) => TroupeError): Config {
  const { data, error } = config.safeParse(value, { error: explain });
  if (data) return data;
  const issue = error.issues[0] as z.core.$ZodIssue;
  const path = issue.path as Fault['path'];
  const cause = path.length ? `${z.core.toDotPath(path)}: ${issue.message}` : issue.message;
  const unknownKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  throw blame({ path: [...path, ...unknownKey], inKey: unknownKey.length > 0, cause });
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const [key] = issue.code === 'unrecognized_keys' ? issue.keys : [];
  if (key?.toLowerCase().replace(/[^a-z]/g, '') === 'apikey') {
    return `Unknown key ${JSON.stringify(key)}. Keys stay out of this file. Run \`troupe auth login\`, or name a variable in a provider's "apiKeyEnv".`;
  }
  if (issue.code === 'invalid_union' && !issue.options)
    return 'Give a name, or an object with "provider" and "model"';
  return plainIssue(issue);
}
