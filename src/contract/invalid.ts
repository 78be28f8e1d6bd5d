// Why a value does not fit its schema, for the person who typed it. It never names the value, which could be a secret.
import { z } from 'zod';
import { counted } from './text.ts';
import { nearName } from './unknown-keys.ts';

const kinds: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

/** Zod's `error` option. A schema's own message comes before it. */
export function plainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type': {
      const give = `Give ${kinds[issue.expected] ?? `a ${issue.expected}`}`;
      return issue.input === undefined ? `It is missing. ${give}` : give;
    }
    case 'too_small':
      if (issue.minimum === 1 && unitOf(issue.origin)) return "It can't be empty";
      return `Give ${issue.inclusive ? 'at least' : 'more than'} ${amount(issue.minimum, issue.origin)}`;
    case 'too_big':
      return `Give ${issue.inclusive ? 'at most' : 'less than'} ${amount(issue.maximum, issue.origin)}`;
    case 'invalid_value':
      return `Give ${either(issue.values)}`;
    case 'invalid_format':
      return issue.format === 'url'
        ? 'Give a whole address, starting with http:// or https://'
        : 'It is not written in the right form';
    case 'unrecognized_keys':
      return explainUnknownKey(issue);
    case 'invalid_union':
      return Array.isArray(issue.options)
        ? `Give ${either(issue.options)}`
        : 'It has none of the allowed forms';
    case 'invalid_key':
      return issue.issues[0]?.message;
    default:
      return "It can't be used";
  }
}

export function placeAndCause({ path, message }: z.core.$ZodIssue): string {
  const place = path.length > 0 ? `${z.core.toDotPath(path)}: ` : '';
  return `${place}${message.replace(/\.$/, '')}${message.endsWith('?') ? '' : '.'}`;
}

/** Throws a line for each fault. */
export function parsePlainly<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: plainIssue });
  if (parsed.success) return parsed.data;
  throw new Error(parsed.error.issues.map(placeAndCause).join('\n'));
}

function explainUnknownKey({ keys, inst }: z.core.$ZodRawIssue<z.core.$ZodIssueUnrecognizedKeys>): string {
  const [key = ''] = keys;
  const known = inst instanceof z.ZodObject ? Object.keys(inst.shape) : [];
  const meant = nearName(key, known);
  const advice = meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(', ')}.`;
  return `Unknown key ${JSON.stringify(key)}. ${advice}`;
}

function unitOf(origin: string): string | undefined {
  return { string: 'character', array: 'item' }[origin];
}

function amount(bound: number | bigint, origin: string): string {
  const unit = unitOf(origin);
  return unit ? counted(Number(bound), unit) : String(bound);
}

function either(values: readonly unknown[]): string {
  return `${values.length > 1 ? 'one of ' : ''}${values.map((it) => JSON.stringify(it)).join(', ')}`;
}
