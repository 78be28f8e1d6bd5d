import { z } from 'zod';
import { limits } from '../contract/limits.ts';
import type { Tool } from './tool.ts';

/** What a tool may fill, leaving room for its notes, so that the Host never has to cut its result. */
export const resultRoom = limits.toolResultLength - 3000;

/** Text bound for a file, where half a surrogate pair could not be stored as given. */
export const fileText = z.string().refine((text) => text.isWellFormed(), 'It holds half a surrogate pair');

/** Text bound for a program's arguments. */
export const argumentText = z
  .string()
  .min(1)
  .refine((text) => !text.includes('\0'), 'It cannot hold a NUL character');

type Definition<Input> = Omit<Tool<Input>, 'descriptor'> & { name: string; description: string };

/** Makes a tool whose descriptor comes from its input schema, so that the two can't drift apart. */
export function defineTool<Input>({ name, description, input, ...rest }: Definition<Input>): Tool<Input> {
  // The input side has no `additionalProperties`, which Google's schemas lack, as they do `$schema`.
  const { $schema: _, ...inputSchema } = z.toJSONSchema(input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // It is still checked, and saying so in every request would only cost tokens.
      if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
    },
  });
  return {
    descriptor: { name, description, inputSchema },
    input: z.preprocess(withoutNulls, input),
    ...rest,
  };
}

/** Some models send `null` for a param that they mean to leave out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([key, field]) => [key, withoutNulls(field)]));
}
