import { type Agent, depthOf, rootPath } from '../../contract/agent.ts';
import type { Session } from '../../contract/session.ts';
import type { ActorNode } from '../../contract/trace.ts';
import { stateOf } from '../session/agents/use-agents.ts';

export interface Row {
  node: ActorNode;
  depth: number;
  /** Set on another context than the inspected one: the Session, or an agent. */
  contextId?: string;
}

/** The rows around the inspected context. */
export interface Family {
  above: Row[];
  below: Row[];
  /** The context's own. */
  depth: number;
}

export function familyOf({ agentOf }: Session, agents: Agent[]): Family {
  const path = agentOf?.actorPath ?? rootPath;
  const rowOf = (agent: Agent): Row => {
    const { sessionId: actorId, actorPath, workflow } = agent;
    const [machine, label] = [workflow ? 'workflow' : 'agent', actorPath.split('/').at(-1)];
    const node = { machine, actorId, label, state: stateOf(agent), children: [] };
    return { node, depth: depthOf(actorPath), contextId: actorId };
  };
  const root = (actorId: string): Row => ({
    node: { machine: 'session', actorId, label: rootPath, state: '', children: [] },
    depth: 0,
    contextId: actorId,
  });
  const parents = agents.filter(({ actorPath }) => path.startsWith(`${actorPath}/`));
  return {
    above: agentOf ? [root(agentOf.sessionId), ...parents.map(rowOf)] : [],
    below: agents.filter(({ actorPath }) => actorPath.startsWith(`${path}/`)).map(rowOf),
    depth: depthOf(path),
  };
}
