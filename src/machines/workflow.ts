import { type AnyStateMachine, and, assign, setup, stateIn } from 'xstate';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import {
  faultInSteps,
  type StepDefinition,
  type StepEnd,
  type WorkflowDefinition,
} from '../contract/workflow.ts';
import { action } from './effects.ts';

export interface StepFacts {
  attempts: number;
  end?: StepEnd;
  output?: unknown;
  error?: string;
}

/** By step id. As input it holds the steps that an earlier Run completed. */
export type WorkflowContext = { steps: Record<string, StepFacts> };

type StepHappening = 'approved' | 'started' | 'misfit' | Exclude<StepEnd, 'skipped'>;

export type WorkflowMachineEvent =
  | { type: 'pause.requested' | 'resume.requested' | 'stop.requested' }
  | { type: `step.${string}.${StepHappening}`; output?: unknown; error?: string };

const factsOf = ({ steps }: WorkflowContext, id: string): StepFacts => steps[id] as StepFacts;

function change(context: WorkflowContext, id: string, facts: Partial<StepFacts>): WorkflowContext {
  return { steps: { ...context.steps, [id]: { ...factsOf(context, id), ...facts } } };
}

const ends: Record<StepEnd, string> = {
  completed: 'Its output is stored, and it never runs again.',
  failed: 'Its turn failed, or no reply met its schema.',
  rejected: 'Nobody allowed it.',
  interrupted: 'Its turn was stopped.',
  unknown: 'It was at work, and its end was not seen.',
  skipped: 'It never started: a step that it needs did not complete, or the workflow was stopped.',
};

/** One step's region, with only the states that its definition can reach. */
function regionOf({ id, needs = [], approval, outputSchema }: StepDefinition): object {
  const own = (type: string, params: unknown = id): object => ({ type, params });
  const skip = { 'stop.requested': 'skipped' };
  const isReached = (end: string): boolean => end !== 'rejected' || Boolean(approval);
  const finals = Object.entries(ends)
    .filter(([end]) => isReached(end))
    .map(([end, description]) => [end, { type: 'final', description, entry: own('noteEnd', { id, end }) }]);
  const endsOn = (...some: StepEnd[]): object =>
    Object.fromEntries(
      some.map((end) => [`step.${id}.${end}`, { target: end, actions: own('keepOutcome') }]),
    );
  const next = approval ? 'asking' : 'ready';
  return {
    description: needs.length > 0 ? `A step that needs ${needs.join(', ')}.` : 'A step that needs no other.',
    initial: 'pending',
    states: {
      pending: {
        description: 'It waits for the steps that it needs.',
        always: [
          { guard: own('completedBefore'), target: 'completed' },
          ...(needs.length > 0
            ? [
                { guard: own('anyLost', needs), target: 'skipped' },
                { guard: own('allCompleted', needs), target: next },
              ]
            : [{ target: next }]),
        ],
        on: needs.length > 0 ? skip : {},
      },
      ...(approval && {
        asking: {
          description: 'A person is asked whether it may start.',
          entry: own('ask'),
          on: { [`step.${id}.approved`]: 'ready', ...endsOn('rejected'), ...skip },
        },
      }),
      ready: {
        description: 'It waits for a free place, or for the end of a pause.',
        on: {
          [`step.${id}.started`]: {
            guard: 'mayStart',
            target: 'running',
            actions: [own('count'), own('start')],
          },
          ...skip,
        },
      },
      running: {
        description: 'Its agent is at work.',
        on: {
          ...endsOn('completed', 'failed', 'interrupted', 'unknown'),
          ...(outputSchema && {
            [`step.${id}.misfit`]: [
              { guard: own('mayRetry'), actions: [own('keepOutcome'), own('count'), own('retry')] },
              { target: 'failed', actions: own('keepOutcome') },
            ],
          }),
        },
      },
      ...Object.fromEntries(finals),
    },
  };
}

const whenAllEnded = { guard: 'allEnded', target: 'ended' } as const;

/** The machine that drives a workflow: a `flow` beside a region for each step. Its Run says how it ended. */
export function compileWorkflow({ name, steps, maxConcurrency }: WorkflowDefinition): AnyStateMachine {
  const fault = faultInSteps(steps);
  if (fault) throw new TroupeError('invalid_params', `The workflow "${name}" was refused. ${fault}`);
  const hasPlace = ({ context }: { context: WorkflowContext }): boolean =>
    Object.values(context.steps).filter(({ attempts, end }) => attempts > 0 && !end).length <
    (maxConcurrency ?? limits.workflowConcurrency);
  return setup({
    types: {
      context: {} as WorkflowContext,
      input: {} as WorkflowContext | undefined,
      events: {} as WorkflowMachineEvent,
    },
    actions: {
      ask: action<string>(),
      start: action<string>(),
      /** Tells its agent what was wrong with the reply. */
      retry: action<string>(),
      count: assign(({ context }, id: string) =>
        change(context, id, { attempts: factsOf(context, id).attempts + 1 }),
      ),
      keepOutcome: assign(({ context, event: { type: _, ...outcome } }, id: string) =>
        change(context, id, { error: undefined, ...outcome }),
      ),
      noteEnd: assign(({ context }, { id, end }: { id: string; end: StepEnd }) =>
        change(context, id, { end }),
      ),
    },
    guards: {
      completedBefore: ({ context }, id: string) => factsOf(context, id).end === 'completed',
      allCompleted: ({ context }, ids: string[]) =>
        ids.every((id) => factsOf(context, id).end === 'completed'),
      anyLost: ({ context }, ids: string[]) =>
        ids.some((id) => (factsOf(context, id).end ?? 'completed') !== 'completed'),
      mayStart: and([stateIn({ flow: 'running' }), hasPlace]),
      mayRetry: ({ context }, id: string) => factsOf(context, id).attempts < limits.stepAttempts,
      allEnded: ({ context }) => Object.values(context.steps).every(({ end }) => end),
    },
  }).createMachine({
    id: 'workflow',
    type: 'parallel',
    context: ({ input }) => ({
      steps: { ...Object.fromEntries(steps.map(({ id }) => [id, { attempts: 0 }])), ...input?.steps },
    }),
    states: {
      flow: {
        description: 'Whether steps may start.',
        initial: 'running',
        states: {
          running: {
            description: 'A step starts as soon as it can.',
            always: whenAllEnded,
            on: { 'pause.requested': 'paused', 'stop.requested': 'stopping' },
          },
          paused: {
            description: 'No step starts. Those at work go on.',
            always: whenAllEnded,
            on: { 'resume.requested': 'running', 'stop.requested': 'stopping' },
          },
          stopping: { description: 'The steps at work were told to end.', always: whenAllEnded },
          ended: { description: 'Every step has ended.', type: 'final' },
        },
      },
      steps: {
        description: 'The steps, side by side.',
        type: 'parallel',
        states: Object.fromEntries(steps.map((step) => [step.id, regionOf(step)])),
      },
    },
  });
}
