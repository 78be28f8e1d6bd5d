import type { Workflow } from '../contract/workflow.ts';

/** One Run of a workflow. It belongs to the context of the workflow's agent. */
export interface WorkflowRow {
  /** The Run's. */
  id: string;
  workflow: Workflow;
  /** What it was lent, without which it must never be carried on. */
  lease?: 'credential' | 'hostTools';
}
