import { z } from 'zod';
import { id } from './common.ts';

export const protocols = ['openai-chat', 'openai-responses', 'anthropic', 'google', 'acp'] as const;
export type Protocol = (typeof protocols)[number];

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
  })
  .partial();
export type ProviderConfig = z.infer<typeof providerConfig>;
