export const agentLimits = {
  /** The defaults of `agents.maxDepth` and `agents.maxConcurrent`: each agent spends tokens. Past them: `overloaded`. */
  agentDepth: 3,
  concurrentAgents: 8,
  /** A Session's agents are listed in memory. Past it: `overloaded`. */
  agentsPerSession: 1000,
  /** Idle agents in a view, the newest. `agents.tree` has all. */
  viewIdleAgents: 20,
  /** Unread messages are written with each of their Session's commits. Past them: `too_large`, `overloaded`. */
  messageLength: 8192,
  unreadMessages: 32,
  /** The longest `timeoutMs` of a wait for agents. Past it: `invalid_params`. */
  agentWaitMs: 86_400_000,
} as const;
