import { z } from 'zod';
import { agent, agentOutput, agentTurn, namedAgent, taskName } from '../agent.ts';
import { id, someText } from '../common.ts';
import { limits } from '../limits.ts';
import { fileIssue } from '../prompt.ts';
import { accepted, bound, nothing, read, write } from './declare.ts';

const args = ['sessionId'] as const;
const actorPath = z.string();
const ofAgent = { args: ['sessionId', 'actorPath'], params: { sessionId: id, actorPath } } as const;

export const agentMethods = {
  'agents.spawn': {
    ...write({
      doc: 'Starts an agent with a context of its own, and its first turn. `agent` is a name from `catalog.agents`. Idempotent by `requestId`.',
      lock: 'session',
      args,
      params: {
        sessionId: id,
        requestId: id,
        taskName,
        objective: someText,
        agent: id.optional(),
        registrationId: id.optional(),
        ...bound,
      },
      result: agentTurn,
    }),
    executes: 'agent_spawn' as const,
  },
  'agents.followup': {
    ...write({
      doc: "Gives an agent more to do: a new turn, or a steer for the running one, which keeps its binding. Idempotent by `requestId`, which is also its `inputId` in the agent's own Session: `inputs.read` there tells whether a steer was dropped.",
      lock: 'session',
      ownLock: "The agent's context too, inside its Session's lock.",
      args,
      params: { sessionId: id, requestId: id, actorPath, objective: someText, ...bound },
      result: agentTurn,
    }),
    executes: 'agent_followup' as const,
  },
  'agents.send': write({
    doc: "Stores a message for an agent's next model request, and starts no turn. Idempotent by `requestId`.",
    lock: 'session',
    args,
    params: { sessionId: id, requestId: id, actorPath, text: someText },
    result: nothing,
  }),
  'agents.interrupt': write({
    doc: "Asks an agent's turn, and those that it started, to stop. `accepted` is not the end.",
    lock: 'session',
    ...ofAgent,
    result: accepted,
  }),
  'agents.output': read({
    doc: "How an agent's latest turn stands, or the one that is named.",
    ownLock: 'The Session, only to find the agents, so that a Stop is not held up.',
    args: ofAgent.args,
    params: { ...ofAgent.params, turnId: id.optional() },
    result: agentOutput,
  }),
  'agents.wait': read({
    doc: 'Waits for the current turns of those agents, or of all that are active. Ending the wait stops no work.',
    ownLock: 'The Session, only to find the agents, so that a Stop is not held up.',
    args,
    params: {
      sessionId: id,
      actorPaths: z.array(actorPath).max(limits.pageRecords).optional(),
      timeoutMs: z.number().int().min(0).max(limits.agentWaitMs).optional(),
    },
    result: z.object({ outputs: z.array(agentOutput), timedOut: z.boolean() }),
  }),
  'agents.tree': read({
    doc: "All of a Session's agents, oldest first.",
    lock: 'session',
    args,
    params: { sessionId: id },
    result: z.object({ agents: z.array(agent) }),
  }),
  'catalog.agents': read({
    doc: "A Project's named agents, and each file or field that was left out, with the cause.",
    params: { projectId: id },
    result: z.object({ agents: z.array(namedAgent), issues: z.array(fileIssue) }),
  }),
};
