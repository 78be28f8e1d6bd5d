import { asText } from '../../contract/json.ts';
import type { RunError } from '../../contract/run.ts';
import type { StepEnd, Workflow } from '../../contract/workflow.ts';

/** How its Run is to end, once every step has. With neither a result nor an error, it is interrupted. */
export function outcomeOf({ steps, definition }: Workflow): Pick<Workflow, 'result' | 'error'> {
  const errorOf = (kind: RunError['kind'], ...states: StepEnd[]): RunError | undefined => {
    const message = steps
      .filter(({ state }) => states.some((it) => it === state))
      .map(({ id, state, error }) => `The step "${id}" ended as ${state}. ${error ?? ''}`.trimEnd())
      .join('\n');
    return message ? { kind, message } : undefined;
  };
  if (steps.some(({ state }) => state !== 'completed'))
    return { error: errorOf('unconfirmed', 'unknown') ?? errorOf('step', 'failed', 'rejected') };
  const last = steps.filter(({ id }) => !definition.steps.some(({ needs }) => needs?.includes(id)));
  const parts = last.map(({ id, output }) => `${last.length > 1 ? `## ${id}\n\n` : ''}${asText(output)}`);
  return { result: { text: parts.join('\n\n') } };
}

/** What people in the Session are told of its end. */
export function noticeOf({ name, state, result, error, steps }: Workflow): string {
  if (result) return `The workflow "${name}" completed.\n\n${result.text}`;
  const states = steps.map((step) => `${step.id}: ${step.state}`).join(', ');
  return [
    `The workflow "${name}" ended as ${state} (${states}).`,
    error?.message ?? [],
    'Resume it to carry on. Completed steps will not run again.',
  ]
    .flat()
    .join('\n');
}
