// What a person types for a new MCP server or outside agent, checked in their words and not in the schema's.
import type { z } from 'zod';
import { id } from '../contract/common.ts';
import { TroupeError } from '../contract/errors.ts';
import { type Registration, registration } from '../contract/registration.ts';

const labels: Record<string, string> = {
  registrationId: 'name',
  args: 'command',
  env: 'variable',
};

export function checkServerName(name: string): void {
  check(id, name, 'name');
}

export function checkAgent(typed: Omit<Registration, 'enabled' | 'revision'>): void {
  const { registrationId: name } = typed;
  const { shape } = registration;
  const near = name.match(/[\p{L}\p{N}]+/gu)?.join('-') ?? '';
  if (name && !shape.registrationId.safeParse(name).success && shape.registrationId.safeParse(near).success)
    throw new TroupeError('invalid_params', `A name is one word, such as "${near}".`);
  for (const key of Object.keys(typed) as (keyof typeof typed)[])
    check(shape[key], typed[key], labels[key] ?? key);
}

function check(schema: z.ZodType, value: unknown, label: string): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (issue)
    throw new TroupeError('invalid_params', value === '' ? `Give a ${label}.` : explain(issue, label));
}

function explain(issue: z.core.$ZodIssue, label: string): string {
  if (issue.code === 'too_big') return `The ${label} may have at most ${issue.maximum} characters.`;
  if (issue.code === 'invalid_key')
    return `${JSON.stringify(issue.path.at(-1))} is no name for a ${label}. Use letters, digits and "_".`;
  return `${issue.message.replace(/^An id/, `A ${label}`)}.`;
}
