import type { Run } from '../contract/run.ts';
import type { AgentTree } from './agents/tree.ts';
import type { Interactions } from './interactions.ts';
import type { Queue } from './queue.ts';
import type { Receipts } from './receipts.ts';
import type { SessionCore } from './session-core.ts';
import type { SessionSettings } from './settings.ts';

/** The parts of a Session that its Run and tool calls work with. */
export interface SessionParts extends SessionCore {
  root: SessionParts;
  /** The root's. */
  agents: AgentTree;
  /** The root's. */
  receipts: Receipts;
  settings: SessionSettings;
  queue: Queue;
  interactions: Interactions;
  /** Stops the agents that work for a Run, and gives their turns' ends. */
  stopAgentsOf(runId: string): Promise<Run>[];
}
