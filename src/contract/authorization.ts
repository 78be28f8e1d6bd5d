import { z } from 'zod';
import { id } from './common.ts';
import type { RequestPurpose, RequestTarget } from './statistics.ts';

/**
 * The leases that an intent runs under. They serve only the connection that made them. Another field is
 * refused, or a misspelt `credential` would run on the Host's own key.
 */
export const binding = z.strictObject({
  credential: z.object({ leaseId: id, mode: z.literal('scoped'), providers: z.array(id).min(1) }).optional(),
  hostTools: z.object({ leaseId: id }).optional(),
  /** A ceiling on an agent's tools. No other intent takes one. */
  tools: z.array(z.string()).optional(),
});
export type Binding = z.infer<typeof binding>;

/** The kinds of intent that execute. */
export type ExecutionKind =
  | 'input'
  | 'command'
  | 'review'
  | 'agents_lean'
  | 'tool'
  | 'commit'
  | 'workflow'
  | 'agent_spawn'
  | 'agent_followup'
  | 'compaction';

export interface CredentialRequest {
  sessionId: string;
  provider: string;
  purpose: RequestPurpose;
  target: RequestTarget;
}

export interface HostToolInvocation {
  sessionId: string;
  runId: string;
  invocationId: string;
}
