import type { AnyStateMachine } from 'xstate';
import type { AgentDefinition } from '../../contract/agent.ts';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { asText, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { headAndTail } from '../../contract/text.ts';
import type { StepDefinition, WorkflowDefinition } from '../../contract/workflow.ts';
import { compileWorkflow } from '../../machines/workflow.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import { compileSchema, type SchemaCheck } from '../../tools/json-schema.ts';
import { demandOf, outputDepth, readOutput, tooDeep } from '../output.ts';

/** A definition that is known to be sound, with its machine and what reads its steps' replies. */
export interface Plan {
  definition: WorkflowDefinition;
  machine: AnyStateMachine;
  checks: Map<string, SchemaCheck>;
  /** Those that its steps name. */
  agents?: AgentDefinition[];
}

export async function planOf(definition: WorkflowDefinition, agents?: AgentDefinition[]): Promise<Plan> {
  if (isTooDeep(definition, outputDepth))
    throw new TroupeError('too_large', `The workflow "${definition.name}" ${tooDeep}. Flatten it.`);
  const plan: Plan = { definition, machine: compileWorkflow(definition), checks: new Map(), agents };
  for (const { id, outputSchema } of definition.steps) {
    try {
      if (outputSchema) plan.checks.set(id, await compileSchema(outputSchema, 'output'));
    } catch (error) {
      if (ownFaultOf(error)) throw error;
      throw new TroupeError(
        'invalid_params',
        `The workflow "${definition.name}" was refused. The outputSchema of "${id}" is no valid JSON Schema (${messageOf(error)}).`,
      );
    }
  }
  return plan;
}

/** All that a step's agent is told. */
export function objectiveOf(
  { prompt, needs = [], outputSchema }: StepDefinition,
  outputOf: (id: string) => unknown,
): string {
  const given = [...new Set(needs)].map((id) => `<output step="${id}">\n${asText(outputOf(id))}\n</output>`);
  return [
    given.length > 0 ? ['Earlier steps of this workflow gave these outputs.', ...given] : [],
    prompt,
    outputSchema ? demandOf(outputSchema) : [],
  ]
    .flat()
    .join('\n\n');
}

/** A step's output, or why its reply won't do as one. */
export function readReply(reply: string, check?: SchemaCheck): { output: unknown } | { error: string } {
  return check ? readOutput(reply, check) : { output: headAndTail(reply, limits.stepOutputLength) };
}
