// A final reply that must meet a JSON Schema, for a workflow's step or for an Input.
import { messageOf } from '../contract/errors.ts';
import { isTooDeep } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import type { SchemaCheck } from '../tools/json-schema.ts';

/** Schemas and outputs cross the wire inside other JSON. */
export const outputDepth = limits.jsonDepth / 2;
export const tooDeep = `nests deeper than ${outputDepth} levels`;

const onlyJson = 'must be one JSON value, with no other text';

export function demandOf(schema: object): string {
  return `Your final reply ${onlyJson}, that meets this JSON Schema:\n${JSON.stringify(schema)}`;
}

export function correctionOf(fault: string): string {
  return `${fault}\nReply again. Your reply ${onlyJson}, that meets the schema.`;
}

/** The value in a reply, or why the reply won't do. */
export function readOutput(reply: string, check: SchemaCheck): { output: unknown } | { error: string } {
  const { stepOutputLength } = limits;
  if (reply.length > stepOutputLength)
    return { error: `The reply is longer than ${stepOutputLength} characters (stepOutputLength).` };
  try {
    // Models fence their JSON, whatever they are told.
    const output: unknown = JSON.parse(/^```.*\n([\s\S]*)^```\s*$/m.exec(reply)?.[1] ?? reply);
    if (isTooDeep(output, outputDepth)) return { error: `The reply ${tooDeep}.` };
    const fault = check(output);
    return fault ? { error: `The reply does not meet the schema: ${fault}.` } : { output };
  } catch (error) {
    return { error: `The reply is not JSON (${messageOf(error)}).` };
  }
}
