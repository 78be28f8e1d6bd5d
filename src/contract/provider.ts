import { z } from 'zod';
import { id } from './common.ts';

export const protocols = ['openai-chat', 'openai-responses', 'anthropic', 'google', 'acp'] as const;
export type Protocol = (typeof protocols)[number];

const word = z.string().regex(/^[^\0]*$/, 'No program takes a NUL character');

/** How an outside agent is started. No shell reads any of it. */
export const launch = z.object({
  command: word.min(1),
  args: z.array(word).optional(),
  /** Over what a shell command would get. It is stored as it is, so it is no place for a key. */
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'That is no name for a variable'), word).optional(),
});
export type Launch = z.infer<typeof launch>;

/** A provider of the user's own, or what they override of a built-in one. */
export const providerConfig = z
  .strictObject({
    protocol: z.enum(protocols),
    baseUrl: z.url({ protocol: /^https?$/ }),
    apiKeyEnv: z.string().regex(/^[A-Za-z_]\w*$/, 'Give the name of a variable, not the key itself'),
    /** The model to use where none is chosen. */
    model: id,
    contextWindow: z.number().int().positive(),
    maxOutputTokens: z.number().int().positive(),
    replayReasoning: z.boolean(),
    /** `false` for a model that refuses images: it is sent a note in place of each. */
    images: z.boolean(),
    ...launch.shape,
  })
  .partial();
export type ProviderConfig = z.infer<typeof providerConfig>;
