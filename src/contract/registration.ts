import { z } from 'zod';
import { count, id } from './common.ts';
import { limits } from './limits.ts';
import { launch } from './provider.ts';

export const registrationId = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,47}$/u, 'A name is up to 48 letters, digits, "_", "-" and "."');

/** An outside ACP agent that `agents.spawn` may name. */
export const registration = launch.extend({
  registrationId,
  /** What it is good for, as the model is told. */
  description: z.string().max(limits.previewLength).optional(),
  enabled: z.boolean(),
  /** Changes with it, and is never used twice. */
  revision: count,
});
export type Registration = z.infer<typeof registration>;

/** One process of an outside agent. */
export const runningAgent = z.object({
  actorId: id,
  /** Its registration, or its provider. */
  name: z.string(),
  /** Its state in `outsideAgentMachine`, as a dotted path. */
  statePath: z.string(),
});
export type RunningAgent = z.infer<typeof runningAgent>;
