import type { AnyStateMachine } from 'xstate';
import type { WorkflowDefinition } from '../../contract/workflow.ts';
import type { Samples } from './sample.ts';

/** The smallest workflow that has every kind of state and transition. */
export const sampleWorkflow: WorkflowDefinition = {
  name: 'audit',
  steps: [
    { id: 'find', prompt: 'Find bugs.', outputSchema: { type: 'array' } },
    { id: 'fix', prompt: 'Fix them.', needs: ['find'], approval: true },
  ],
};

/** A workflow's events are named for its steps, so they are read from its chart. */
export function workflowSamples({ events, states }: AnyStateMachine): Samples<AnyStateMachine> {
  const completed = { attempts: 1, end: 'completed', output: 'Done.' };
  const steps = Object.fromEntries(Object.keys(states.steps?.states ?? {}).map((id) => [id, completed]));
  return {
    starts: { workflow: undefined, 'carried on': { steps } },
    events: () => events.map((type) => ({ type })),
  };
}
