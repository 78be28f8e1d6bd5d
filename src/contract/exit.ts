import { z } from 'zod';
import { id, stateValue, time } from './common.ts';

/** The context of `exitMachine`. */
const exitContext = z.object({
  requestId: id,
  shutdownHost: z.boolean(),
  /** The Host that was asked. The request never acts on another. */
  hostId: id,
  requestedAt: time,
  runIds: z.array(id),
  actorTurns: z.array(z.object({ sessionId: id, actorPath: z.string(), turnId: id })),
  /** Managed processes. */
  operationIds: z.array(id),
  withdrawnInputs: z.array(z.object({ sessionId: id, inputId: id })),
  issues: z.array(z.string()),
});
export type ExitContext = z.infer<typeof exitContext>;

/** One client's request to leave, and how far it has come. */
export const exitReceipt = exitContext.extend({
  accepted: z.boolean(),
  /** `succeeded` only when every executor and process is verified gone. */
  cleanup: z.object({ state: z.enum(['pending', 'succeeded', 'unknown', 'failed']) }),
  /** `succeeded` only with a stored clean shutdown, and that very process seen gone. */
  host: z.object({
    state: z.enum(['not_requested', 'protected', 'accepted', 'succeeded', 'unknown', 'failed']),
  }),
  /** The state of `exitMachine`. */
  state: stateValue,
  /** Another Host now runs on this profile. */
  replacementRunning: z.boolean(),
});
export type ExitReceipt = z.infer<typeof exitReceipt>;

/** A receipt as it is stored and published, with the process of the Host that gave it. */
export const exitRecord = z.object({
  clientId: id,
  receipt: exitReceipt,
  process: z.object({ pid: z.number(), startTime: z.string() }),
});
export type ExitRecord = z.infer<typeof exitRecord>;
