import { KiB } from './units.ts';

export const workflowLimits = {
  /** Each step is an agent, and a region of a chart whose every transition is logged. Past it: `invalid_params`. */
  workflowSteps: 50,
  /** A definition, with its args filled in, is stored anew at each transition. Past it: `too_large`. */
  workflowLength: 256 * KiB,
  /** The steps of one workflow that work at once, unless its `maxConcurrency` says otherwise. */
  workflowConcurrency: 4,
  /** Workflows take none of the places of `agents.maxConcurrent`, which their steps need. Past it: `overloaded`. */
  activeWorkflows: 8,
  /** A step's output joins other steps' prompts. Past it text keeps its head and tail, and JSON is asked for again. */
  stepOutputLength: 50_000,
  /** Replies that a step may give to meet its `outputSchema`. Past it the step fails. */
  stepAttempts: 3,
  /** A listing parses every workflow file of a Project. Those past it are left out, and it says so. */
  workflowFiles: 200,
} as const;
