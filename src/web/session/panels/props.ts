export interface PanelProps {
  projectId: string;
  /** The Session that has the agents: this one, unless it is an agent's own. */
  rootId: string;
  agentsAtWork: number;
  workflowsAtWork: number;
  isBusy: boolean;
  /** The agent or workflow that the panel was opened for. A new object each time. */
  subject?: { actorPath: string };
  /** Changes when a Run takes a step or the head moves, and never with a delta: the time to read again. */
  step: string;
}
