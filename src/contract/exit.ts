import { z } from 'zod';
import { id, time } from './common.ts';

/** One client's request to leave, and how far it has come. */
export const exitReceipt = z.object({
  requestId: id,
  accepted: z.boolean(),
  shutdownHost: z.boolean(),
  /** The Host that was asked. The request never acts on another. */
  hostId: id,
  requestedAt: time,
  /** `succeeded` only when every executor and process is verified gone. */
  cleanup: z.object({ state: z.enum(['pending', 'succeeded', 'unknown', 'failed']) }),
  /** `succeeded` only with a stored clean shutdown, and that very process seen gone. */
  host: z.object({
    state: z.enum(['not_requested', 'protected', 'accepted', 'succeeded', 'unknown', 'failed']),
  }),
  runIds: z.array(id),
  actorTurns: z.array(z.object({ sessionId: id, actorPath: z.string(), turnId: id })),
  /** Managed processes. */
  operationIds: z.array(id),
  withdrawnInputs: z.array(z.object({ sessionId: id, inputId: id })),
  issues: z.array(z.string()),
  /** Another Host now runs on this profile. */
  replacementRunning: z.boolean(),
});
export type ExitReceipt = z.infer<typeof exitReceipt>;
