import type { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { placeAndCause, plainIssue } from '../../contract/invalid.ts';
import { type MethodName, methods } from '../../contract/methods/table.ts';
import { head } from '../../contract/text.ts';
import { explainUnknown, unknownKeys } from '../../contract/unknown-keys.ts';
import { forgetStats } from '../../system/stat.ts';
import type { Dispatch } from '../client.ts';
import { deviceHandlers } from '../features/devices/handlers.ts';
import { learningHandlers } from '../features/learning/handlers.ts';
import { mcpHandlers } from '../features/mcp/handlers.ts';
import { memoryHandlers } from '../features/memory/handlers.ts';
import { registrationHandlers } from '../features/outside-agents/handlers.ts';
import { promptHandlers } from '../features/prompts/handlers.ts';
import { workflowHandlers } from '../features/workflows/handlers.ts';
import { worktreeHandlers } from '../features/worktrees/handlers.ts';
import type { HostParts } from '../host-parts.ts';
import { named } from '../named-fault.ts';
import { agentHandlers } from './agents.ts';
import { changeHandlers } from './changes.ts';
import { configHandlers } from './config.ts';
import { diskHandlers } from './disk.ts';
import { findingHandlers } from './finding.ts';
import type { CheckedHandler, Handler, HandlerContext, Handlers, LockedSessionContext } from './handler.ts';
import { historyHandlers } from './history.ts';
import { hostHandlers } from './host.ts';
import { inboxHandlers } from './inbox.ts';
import { inputHandlers } from './inputs.ts';
import { inspectionHandlers } from './inspection.ts';
import { interactionHandlers } from './interactions.ts';
import { jobHandlers } from './jobs.ts';
import { projectHandlers, withProjects } from './projects.ts';
import { runHandlers } from './runs.ts';
import { sessionHandlers } from './sessions.ts';
import { watchingHandlers } from './watching.ts';

/** A method of the table with no handler here is a compile error. */
const handlers: Handlers<MethodName> = {
  ...hostHandlers,
  ...diskHandlers,
  ...configHandlers,
  ...projectHandlers,
  ...sessionHandlers,
  ...inboxHandlers,
  ...findingHandlers,
  ...watchingHandlers,
  ...inputHandlers,
  ...runHandlers,
  ...jobHandlers,
  ...interactionHandlers,
  ...agentHandlers,
  ...promptHandlers,
  ...mcpHandlers,
  ...workflowHandlers,
  ...registrationHandlers,
  ...memoryHandlers,
  ...learningHandlers,
  ...historyHandlers,
  ...changeHandlers,
  ...worktreeHandlers,
  ...inspectionHandlers,
  ...deviceHandlers,
};

/** `status` and `stop` must work across versions, where a handshake would not. */
const beforeHandshake = new Set<string>(['host.hello', 'host.status', 'host.shutdown']);

export function dispatcherOf(host: HostParts): Dispatch {
  return async (client, method, params, signal) => {
    if (!Object.hasOwn(methods, method)) {
      const message = `This Host has no method ${JSON.stringify(head(method, 100))}. It may be older than its client.`;
      throw new TroupeError('capability_missing', message);
    }
    if (!client.greeting && !beforeHandshake.has(method)) {
      throw new TroupeError('protocol_mismatch', 'Call host.hello first.');
    }
    const checked = checkParams(method as MethodName, params ?? {});
    forgetStats();
    try {
      return await runLocked(method as MethodName, checked, { host, client, signal });
    } catch (error) {
      throw named(error);
    }
  };
}

function checkParams(method: MethodName, params: unknown): object {
  const schema: z.ZodObject = methods[method].params;
  // A newer client must get as far as learning this Host's version.
  const unknown = method === 'host.hello' ? [] : unknownKeys(schema, params);
  const parsed = schema.safeParse(params, { error: plainIssue });
  if (parsed.success && unknown.length === 0) return parsed.data;
  const issues = parsed.error?.issues.filter(
    ({ code }) => code !== 'unrecognized_keys' || unknown.length === 0,
  );
  const offered = unknown.map((it) => ({ ...it, known: it.known.filter((name) => name !== 'binding') }));
  const faults = head(
    [explainUnknown(offered), ...(issues ?? []).map(placeAndCause)].filter(Boolean).join('\n'),
    2000,
  );
  throw new TroupeError('invalid_params', `Wrong params for ${method}:\n${faults}`, { faults });
}

type AnyContext = HandlerContext | LockedSessionContext;
type AnyHandler = Handler<object, AnyContext, unknown> | CheckedHandler<object, AnyContext, unknown>;

/** Calls a method's handler under the lock that the table gives it. */
function runLocked(method: MethodName, params: object, call: HandlerContext): unknown {
  const handler = handlers[method] as AnyHandler;
  if ('check' in handler) handler.check(params);
  const run = 'check' in handler ? handler.run : handler;
  const { host, client, signal } = call;
  // The cast is safe: `declare.ts` allows a Session's lock only on a method that has `sessionId`.
  const { sessionId } = params as { sessionId: string };
  switch (methods[method].lock) {
    case 'session':
      return host.sessions.use(sessionId, (session) => run(params, { host, client, signal, session }));
    case 'sessionId':
      return host.locks.hold(sessionId, async () => run(params, call));
    case 'projects':
      return withProjects(host, async () => run(params, call));
    case undefined:
      return run(params, call);
  }
}
