import { z } from 'zod';
import type { HookAnswers, HookDetails, HookName } from '../contract/hooks.ts';
import { limits } from '../contract/limits.ts';
import { oneLine, redact } from '../contract/text.ts';
import { unlessAborted } from '../contract/waits.ts';
import { explained } from '../system/own-fault.ts';
import type { Tool } from '../tools/tool.ts';
import type { RunIdentity } from './authority.ts';
import type { Hook, Services } from './services.ts';
import type { SessionCore } from './session-core.ts';

type Asked = 'provider:before' | 'tool:before' | 'tool:after';

/** The fields of each hook's answer. Another field is a failure, so that a misspelt `block` still blocks. */
const fields: Record<Asked, z.ZodRawShape> = {
  'provider:before': { replaceSystemPrompt: z.string() },
  'tool:before': { block: z.union([z.boolean(), z.string()]), reason: z.string() },
  'tool:after': { addToResult: z.string() },
};

/** What each Session has been told of its hooks since it was loaded. */
const told = new WeakMap<SessionCore, Set<string>>();

/** The system prompt, as the `provider:before` hooks leave it. */
export async function beforeProvider(
  run: RunIdentity<SessionCore>,
  details: HookDetails['provider:before'],
  signal: AbortSignal,
): Promise<string> {
  let { systemPrompt } = details;
  for (const hook of (await hooksOf(run, 'provider:before', signal)).hooks) {
    const answer = await ask(run, hook, 'provider:before', { ...details, systemPrompt }, signal);
    if ('failure' in answer) tell(run, answer.failure);
    else systemPrompt = answer.replaceSystemPrompt?.toWellFormed() ?? systemPrompt;
  }
  return systemPrompt;
}

/** A call as hooks are shown it. Every tool's schema is that of an object. */
export function toolUses(callId: string, tool: Tool, input: unknown): HookDetails['tool:before'][] {
  const calls = tool.forHooks?.(input) ?? [{ name: tool.descriptor.name, input }];
  return calls.map(({ name, input }) => ({ callId, name, input: input as Record<string, unknown> }));
}

/** Why the call must not run, if a `tool:before` hook says so, fails to answer, or may be in a broken module. */
export async function beforeTool(
  run: RunIdentity<SessionCore>,
  uses: HookDetails['tool:before'][],
  signal: AbortSignal,
): Promise<string | undefined> {
  const { hooks, broken } = await hooksOf(run, 'tool:before', signal);
  if (broken[0]) return `Not run. ${shown(run, broken[0])}`;
  for (const hook of hooks) {
    for (const use of uses) {
      const answer = await ask(run, hook, 'tool:before', use, signal);
      if ('failure' in answer) return `Not run. ${shown(run, answer.failure)}`;
      const { block, reason = typeof block === 'string' ? block : '' } = answer;
      if (block) return shown(run, `Not run: a hook of ${hook.source} blocked this call. ${reason}`);
    }
  }
  return undefined;
}

/** What the `tool:after` hooks add to a result. The tool has run, so nothing here may throw. */
export async function afterTool(
  run: RunIdentity<SessionCore>,
  uses: HookDetails['tool:before'][],
  result: HookDetails['tool:after']['result'],
  signal: AbortSignal,
): Promise<string[]> {
  const added: string[] = [];
  try {
    for (const hook of (await hooksOf(run, 'tool:after', signal)).hooks) {
      for (const use of uses) {
        const answer = await ask(run, hook, 'tool:after', { ...use, result }, signal);
        if ('failure' in answer) tell(run, answer.failure);
        else if (answer.addToResult && !added.includes(answer.addToResult)) added.push(answer.addToResult);
      }
    }
  } catch (error) {
    if (!signal.aborted) run.session.services.log.error({ err: error }, 'The tool:after hooks were not run');
  }
  return added;
}

/** Tells the hooks that only listen, once what they hear of is stored. Nothing waits for them. */
export function announce<Name extends Exclude<HookName, Asked>>(
  session: SessionCore,
  runId: string,
  name: Name,
  details: HookDetails[Name],
): void {
  const { services, journal, project } = session;
  const note = (source: string, error: unknown): void =>
    services.log.error({ source, cause: shown({ session }, explained(error)) }, `A ${name} hook failed`);
  const send = async (): Promise<void> => {
    const { hooks } = await services.hooks(project, name);
    if (hooks.length === 0) return;
    await journal.stored();
    const event = eventOf(session, runId, details);
    await Promise.all(hooks.map(({ source, call }) => call(event).catch((error) => note(source, error))));
  };
  // What was never stored did not happen, and a broken config is reported by the Run.
  send().catch(() => {});
}

async function hooksOf(
  run: RunIdentity<SessionCore>,
  name: Asked,
  signal: AbortSignal,
): ReturnType<Services['hooks']> {
  const { services, project } = run.session;
  const found = await unlessAborted(services.hooks(project, name), signal);
  for (const text of found.broken) tell(run, text);
  return found;
}

/** Throws only once `signal` has aborted. */
async function ask<Name extends Asked>(
  { session, runId, authority }: RunIdentity<SessionCore>,
  { source, call }: Hook,
  name: Name,
  details: HookDetails[Name],
  signal: AbortSignal,
): Promise<HookAnswers[Name] | { failure: string }> {
  try {
    await session.journal.stored();
    signal.throwIfAborted();
    const given = await unlessAborted(call(eventOf(session, runId, details), authority.owner), signal);
    if (typeof given !== 'object' || given === null) return {};
    const { data, error } = z.strictObject(fields[name]).partial().safeParse(given);
    if (error) throw new Error(`Its answer is wrong. ${z.prettifyError(error)}`);
    return data;
  } catch (error) {
    signal.throwIfAborted();
    return { failure: `The ${name} hook of ${source} failed: ${explained(error)}` };
  }
}

function eventOf({ root, actorPath, project }: SessionCore, runId: string, details: object): object {
  return { sessionId: root.id, runId, actorPath, workDir: project.workDir, ...details };
}

function tell(run: RunIdentity<SessionCore>, message: string): void {
  const { session, runId } = run;
  const [text, known] = [shown(run, message), told.get(session) ?? new Set<string>()];
  if (!known.has(text)) session.transcript.append({ type: 'notice', text, runId });
  told.set(session, known.add(text));
}

function shown(
  { session, authority }: Pick<RunIdentity<SessionCore>, 'session'> & Partial<RunIdentity<SessionCore>>,
  message: string,
): string {
  const { values } = session.services.environment.secrets(authority?.env);
  return oneLine(redact(message, values), limits.moduleReportLength).toWellFormed();
}
