import { z } from 'zod';
import { TroupeError } from '../contract/errors.ts';
import { type MethodName, methods } from '../contract/methods/table.ts';
import { head } from '../contract/text.ts';
import { forgetStats } from '../system/stat.ts';
import type { Dispatch } from './client.ts';
import type { HostCore } from './core.ts';
import { agentHandlers } from './handlers/agents.ts';
import { configHandlers } from './handlers/config.ts';
import { deviceHandlers } from './handlers/devices.ts';
import type { Call, Handlers } from './handlers/handler.ts';
import { historyHandlers } from './handlers/history.ts';
import { hostHandlers } from './handlers/host.ts';
import { inputHandlers } from './handlers/inputs.ts';
import { inspectionHandlers } from './handlers/inspection.ts';
import { interactionHandlers } from './handlers/interactions.ts';
import { learningHandlers } from './handlers/learning.ts';
import { mcpHandlers } from './handlers/mcp.ts';
import { memoryHandlers } from './handlers/memory.ts';
import { projectHandlers } from './handlers/projects.ts';
import { promptHandlers } from './handlers/prompts.ts';
import { registrationHandlers } from './handlers/registrations.ts';
import { runHandlers } from './handlers/runs.ts';
import { sessionHandlers } from './handlers/sessions.ts';
import { watchingHandlers } from './handlers/watching.ts';
import { workflowHandlers } from './handlers/workflows.ts';

/** A method of the table with no handler here is a compile error. */
const handlers: Handlers<MethodName> = {
  ...hostHandlers,
  ...configHandlers,
  ...projectHandlers,
  ...sessionHandlers,
  ...watchingHandlers,
  ...inputHandlers,
  ...runHandlers,
  ...interactionHandlers,
  ...agentHandlers,
  ...promptHandlers,
  ...mcpHandlers,
  ...workflowHandlers,
  ...registrationHandlers,
  ...memoryHandlers,
  ...learningHandlers,
  ...historyHandlers,
  ...inspectionHandlers,
  ...deviceHandlers,
};

/** `status` and `stop` must work across versions, where a handshake would not. */
const beforeHandshake = new Set<string>(['host.hello', 'host.status', 'host.shutdown']);

export function dispatcherOf(host: HostCore): Dispatch {
  return async (client, method, params, signal) => {
    if (!Object.hasOwn(methods, method)) {
      const message = `This Host has no method ${JSON.stringify(head(method, 100))}. It may be older than its client.`;
      throw new TroupeError('capability_missing', message);
    }
    if (!client.greeting && !beforeHandshake.has(method)) {
      throw new TroupeError('protocol_mismatch', 'Call host.hello first.');
    }
    const parsed = methods[method as MethodName].params.safeParse(params ?? {});
    if (!parsed.success) {
      const issues = head(z.prettifyError(parsed.error), 2000);
      throw new TroupeError('invalid_params', `Wrong params for ${method}:\n${issues}`);
    }
    forgetStats();
    const handler = handlers[method as MethodName] as (params: unknown, call: Call) => unknown;
    return handler(parsed.data, { host, client, signal });
  };
}
