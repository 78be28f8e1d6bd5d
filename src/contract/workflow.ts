import { z } from 'zod';
import { count, id, jsonObject, someText, stateValue, time } from './common.ts';
import { limits } from './limits.ts';
import { runError, runPhase } from './run.ts';

// No "." or ",", since it names a state in a dotted path.
const stepId = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,47}$/u, 'A step id is up to 48 letters, digits, "_" and "-"');

export const workflowName = id.regex(/[\p{L}\p{N}]/u, 'A name needs a letter or a digit');

/** The name of an arg, in a prompt's placeholder and in `name=value`. It is a pattern's source, for the `u` flag. */
export const argName = String.raw`[\p{L}\p{N}_-]+`;

export const workflowArgs = z.record(z.string(), z.json());

/** Strict, since a misspelt `approval` or `tools` would otherwise let a step do more than was meant. */
const stepDefinition = z.strictObject({
  id: stepId,
  prompt: someText,
  /** The steps that must complete first. It is given their outputs. */
  needs: z.array(z.string()).max(limits.workflowSteps).optional(),
  /** The named agent that does it. */
  agent: id.optional(),
  /** A ceiling: all that its agent is shown and may call. */
  tools: z.array(z.string()).optional(),
  /** A JSON Schema that its final reply must meet. */
  outputSchema: jsonObject.optional(),
  /** A person must allow it before it starts. Text is the question to put. */
  approval: z.union([z.boolean(), someText]).optional(),
});
export type StepDefinition = z.infer<typeof stepDefinition>;

export const workflowDefinition = z.strictObject({
  name: workflowName,
  description: z.string().optional(),
  /** Defaults for the `{{args.name}}` in its prompts. */
  args: workflowArgs.optional(),
  steps: z
    .array(stepDefinition)
    .min(1)
    .max(limits.workflowSteps, `A workflow may have ${limits.workflowSteps} steps (workflowSteps)`),
  maxConcurrency: z.number().int().min(1).optional(),
});
export type WorkflowDefinition = z.infer<typeof workflowDefinition>;

export const stepEnd = z.enum(['completed', 'failed', 'rejected', 'interrupted', 'unknown', 'skipped']);
export type StepEnd = z.infer<typeof stepEnd>;

const stepSummary = z.object({
  id: stepId,
  state: z.enum(['pending', 'asking', 'ready', 'running', ...stepEnd.options]),
  /** The turns that its agent has begun: more than one where a reply did not meet the schema. */
  attempts: count,
  /** Its agent, and that agent's latest turn. */
  turn: z.object({ actorPath: z.string(), sessionId: id, runId: id }).optional(),
});

/** A workflow in views and events, as its agent's `workflow`. */
export const workflowSummary = z.object({
  runId: id,
  name: z.string(),
  /** Its Run's phase, but for `paused`, in which the Run is `running`. */
  state: z.enum([...runPhase.options, 'paused']),
  steps: z.array(stepSummary),
});
export type WorkflowSummary = z.infer<typeof workflowSummary>;

const workflowStep = stepSummary.extend({
  /** Its final reply: text, or the parsed JSON where it has an `outputSchema`. */
  output: z.unknown().optional(),
  /** Why it did not complete, or what was wrong with its last reply. */
  error: z.string().optional(),
});
export type WorkflowStep = z.infer<typeof workflowStep>;

export const workflow = workflowSummary.extend({
  sessionId: id,
  /** Its place in the Session's tree, and the context whose timeline has its transitions. */
  agent: z.object({ actorPath: z.string(), sessionId: id }),
  /** As it was at the start, with the args filled in. */
  definition: workflowDefinition,
  /** The state of `compileWorkflow(definition)`. */
  value: stateValue,
  steps: z.array(workflowStep),
  startedAt: time,
  result: z.object({ text: z.string() }).optional(),
  error: runError.optional(),
  /** The Run that carries on from it. */
  resumedAs: id.optional(),
});
export type Workflow = z.infer<typeof workflow>;

/** Why these steps could never all run, if they couldn't. */
export function faultInSteps(steps: StepDefinition[]): string | undefined {
  const ids = steps.map((step) => step.id);
  const twice = ids.find((each, index) => ids.indexOf(each) !== index);
  if (twice) return `Two steps have the id "${twice}". Rename one.`;
  for (const step of steps) {
    const unknown = step.needs?.find((need) => !ids.includes(need));
    if (unknown !== undefined)
      return `The step "${step.id}" needs the unknown step ${JSON.stringify(unknown)}. The steps are: ${ids.join(', ')}.`;
  }
  const sound = new Set<string>();
  const cycleFrom = (each: string, trail: string[]): string[] | undefined => {
    if (trail.includes(each)) return [...trail.slice(trail.indexOf(each)), each];
    for (const need of (!sound.has(each) && steps[ids.indexOf(each)]?.needs) || []) {
      const cycle = cycleFrom(need, [...trail, each]);
      if (cycle) return cycle;
    }
    sound.add(each);
    return undefined;
  };
  const cycle = ids.map((each) => cycleFrom(each, [])).find(Boolean);
  return cycle && `Its steps form a cycle: ${cycle.join(' needs ')}. Take one of those needs out.`;
}
