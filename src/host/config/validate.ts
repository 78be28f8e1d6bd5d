import { closestMatch } from 'leven';
import { z } from 'zod';
import { type Config, config } from '../../contract/config.ts';
import type { TroupeError } from '../../contract/errors.ts';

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
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return explainUnknownKey(issue.keys[0] ?? '', Object.keys(issue.inst.shape));
  }
  if (issue.code === 'invalid_format' && issue.format === 'url') {
    return 'Give a whole address, starting with http:// or https://';
  }
  if (issue.code === 'invalid_union') return 'Give a name, or an object with "provider" and "model"';
  return undefined;
}

function explainUnknownKey(key: string, known: string[]): string {
  const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
  const unknown = `Unknown key ${JSON.stringify(key)}.`;
  if (letters(key) === 'apikey') {
    return `${unknown} Keys stay out of this file: run \`troupe auth login\`, or name a variable in a provider's "apiKeyEnv".`;
  }
  const match = closestMatch(letters(key), known.map(letters), { maxDistance: 2 });
  const meant = known.find((name) => letters(name) === match);
  return `${unknown} ${meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(', ')}.`}`;
}
