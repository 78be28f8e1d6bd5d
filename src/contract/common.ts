import { z } from 'zod';
import { limits } from './limits.ts';

export const id = z
  .string()
  .min(1)
  .max(limits.nameLength)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'An id is plain text, with no control characters');

export const someText = z.string().regex(/\S/, 'It needs some text');
export const jsonObject = z.record(z.string(), z.unknown());

/** Milliseconds since 1970. */
export const time = z.number();
export const count = z.number().int().nonnegative();

/** An XState state value: a state's name, or the states inside it. */
export type StateValue = string | { [state: string]: StateValue | undefined };
export const stateValue: z.ZodType<StateValue> = z.union([
  z.string(),
  z.record(
    z.string(),
    z.lazy(() => stateValue),
  ),
]);

export const paging = {
  cursor: z.string().nullish(),
  limit: z.number().int().min(1).max(limits.pageRecords).optional(),
};

/** What every provider takes. */
export const imageTypes: readonly string[] = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** An image as it is submitted. `data` is base64. */
export const image = z.object({ mediaType: z.string(), data: z.string() });
export type Image = z.infer<typeof image>;

/** An image as views and history name it. `sessions.readAttachment` gives its bytes. */
export const attachment = z.object({ path: z.string(), mediaType: z.string() });
export type Attachment = z.infer<typeof attachment>;

export type Env = Record<string, string | undefined>;
