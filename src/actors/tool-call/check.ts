import { z } from 'zod';
import type { ToolUse } from '../../contract/entry.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import type { Approval, ToolCallMachineEvent } from '../../machines/tool-call.ts';
import { grantsOf } from '../../store/queries.ts';
import { judge, type Policy } from '../../tools/policy/gate.ts';
import type { Sandbox } from '../../tools/sandbox/sandbox.ts';
import type { Intent, Tool } from '../../tools/tool.ts';
import { toolsOf } from '../run/prepare.ts';
import type { RunScope } from '../run/run-scope.ts';
import type { Scope } from '../scope.ts';
import { classify } from './classifier.ts';

/** A call that the gate has let through. */
export interface Cleared {
  tool: Tool;
  input: unknown;
  intent: Intent;
  sandbox: Sandbox;
}

/** The one way to a tool: its input is validated, and its intent judged. */
export async function check(
  run: RunScope,
  use: ToolUse,
  tool: Tool | undefined,
  approval: Approval | undefined,
  signal: AbortSignal,
): Promise<Cleared | { prompt: Prompt } | { reason: string }> {
  const { name } = use;
  if (!tool) {
    const names = toolsOf(run.session, run.authority).map(({ descriptor }) => descriptor.name);
    return { reason: `There is no tool named ${JSON.stringify(name)}. The tools are: ${names.join(', ')}.` };
  }
  if (use.inputError) return { reason: `The arguments for ${name} could not be read: ${use.inputError}` };
  const parsed = tool.input.safeParse(use.input);
  if (!parsed.success) return { reason: `Wrong arguments for ${name}:\n${z.prettifyError(parsed.error)}` };

  const input = parsed.data;
  const policy = await policyOf(run.session);
  const intent = await tool.intent(input, policy);
  const verdict = await judge({ name, input: use.input, intent }, policy);
  if (verdict.decision === 'refuse') return { reason: verdict.reason };
  const cleared = { tool, input, intent, sandbox: verdict.sandbox };
  if (verdict.decision === 'allow') return cleared;

  const { prompt } = verdict;
  // An approval holds for what the person was shown. If that has changed, they are asked again.
  if (approval && approval.shown === shownIn(prompt)) return cleared;
  if (prompt.kind === 'question' || !verdict.classify) return { prompt };
  const answer = await classify(run, prompt.options, signal);
  if (!answer) return { prompt };
  return answer.allow
    ? cleared
    : { reason: `The automatic permission check refused this call: ${answer.reason}` };
}

export async function policyOf({ id, project, services, settings }: Scope): Promise<Policy> {
  const { homeDir, environment } = services;
  const { hostEnv, adminRules } = environment;
  const grants = await grantsOf(services.store.read, project.projectId, id);
  const config = environment.config();
  return {
    workDir: project.workDir,
    homeDir,
    hostEnv,
    mode: settings.current().permissionMode,
    rules: config.execPolicy,
    adminRules,
    grants,
    sandbox: { mode: config.sandbox, writable: config.sandboxWritable, network: config.sandboxNetwork },
  };
}

/** What the end of an Interaction means for the call that waits for it. */
export function answerToEvent(interaction: Interaction): ToolCallMachineEvent {
  const { kind, state, response } = interaction;
  const decision = response?.kind === 'permission' ? response.decision : undefined;
  // A question that was declined is still a result for the model.
  if (kind === 'question' || (decision && decision.type !== 'reject')) {
    return { type: 'call.approved', approval: { response, shown: shownIn(interaction) } };
  }
  if (state === 'expired') return { type: 'call.refused', reason: 'Not run: nobody approved it in time.' };
  const why = decision?.reason
    ? ` They say: ${decision.reason}`
    : ' Do not try to get the same done another way.';
  return { type: 'call.refused', reason: `Not run: the user rejected this call.${why}` };
}

function shownIn(prompt: Prompt): string {
  return prompt.kind === 'permission' ? JSON.stringify([prompt.options.reason, prompt.options.path]) : '';
}
