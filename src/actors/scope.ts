import type { Run } from '../contract/run.ts';
import type { Project } from '../contract/session.ts';
import type { AgentTree } from './agents/tree.ts';
import type { SessionSupervisor } from './driver.ts';
import type { Feed } from './feed.ts';
import type { Interactions } from './interactions.ts';
import type { Queue } from './queue.ts';
import type { Services } from './services.ts';
import type { SessionSettings } from './settings.ts';
import type { Transcript } from './transcript.ts';

/** The parts of a Session that its Run and tool calls work with. */
export interface Scope extends SessionSupervisor {
  id: string;
  /** Itself, unless it is an agent's context. */
  root: Scope;
  actorPath: string;
  /** The root's. */
  agents: AgentTree;
  project: Project;
  services: Services;
  feed: Feed;
  transcript: Transcript;
  settings: SessionSettings;
  queue: Queue;
  interactions: Interactions;
  /** Stops the agents that work for a Run, and gives their turns' ends. */
  stopAgentsOf(runId: string): Promise<Run>[];
}
