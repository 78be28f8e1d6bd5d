import type { z } from 'zod';
import { agentMethods } from './agents.ts';
import { changeMethods } from './changes.ts';
import { configMethods } from './config.ts';
import type { Method } from './declare.ts';
import { deviceMethods } from './devices.ts';
import { diskMethods } from './disk.ts';
import { historyMethods } from './history.ts';
import { hostMethods } from './host.ts';
import { inboxMethods } from './inbox.ts';
import { inspectionMethods } from './inspection.ts';
import { jobMethods } from './jobs.ts';
import { learningMethods } from './learning.ts';
import { leaseMethods } from './leases.ts';
import { lifecycleMethods } from './lifecycle.ts';
import { mcpMethods } from './mcp.ts';
import { memoryMethods } from './memory.ts';
import { projectMethods } from './projects.ts';
import { promptMethods } from './prompts.ts';
import { registrationMethods } from './registrations.ts';
import { sessionMethods, worktreeMethods } from './sessions.ts';
import { workMethods } from './work.ts';
import { workflowMethods } from './workflows.ts';

/** Every method, declared once. The client's stubs, the Host's validation and the reference come from it. */
export const methods = {
  ...hostMethods,
  ...diskMethods,
  ...configMethods,
  ...projectMethods,
  ...sessionMethods,
  ...inboxMethods,
  ...workMethods,
  ...jobMethods,
  ...agentMethods,
  ...promptMethods,
  ...mcpMethods,
  ...workflowMethods,
  ...registrationMethods,
  ...memoryMethods,
  ...learningMethods,
  ...historyMethods,
  ...changeMethods,
  ...worktreeMethods,
  ...inspectionMethods,
  ...leaseMethods,
  ...lifecycleMethods,
  ...deviceMethods,
} satisfies Record<`${string}.${string}`, Method>;

export type Methods = typeof methods;
export type MethodName = keyof Methods;
/** What a caller sends. */
export type Params<Name extends MethodName> = z.input<Methods[Name]['params']>;
/** The same, validated and with its defaults. */
export type ValidParams<Name extends MethodName> = z.output<Methods[Name]['params']>;
export type Result<Name extends MethodName> = z.output<Methods[Name]['result']>;
