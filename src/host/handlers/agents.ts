import { followUp, interrupt, outputOf, spawn, waitFor } from '../../actors/agents/turns.ts';
import { handle, storedProject } from './handler.ts';
import { checkTextSize } from './input-content.ts';
import { once } from './once.ts';

export const agentHandlers = handle({
  'agents.spawn': {
    check: ({ objective }) => checkTextSize(objective),
    async run({ sessionId: _, requestId, objective, binding, ...given }, { host, client, session }) {
      const { agent, ...facts } = given;
      // A repeat gets its turn, whatever has become of the file since.
      const [found] = await Promise.allSettled([
        agent === undefined
          ? undefined
          : host.services.namedAgent(session.project, agent, client.greeting?.env),
      ]);
      return once(session, 'agent', requestId, ['spawn', objective, given], () => {
        if (found.status === 'rejected') throw found.reason;
        const authority = client.authorize(binding, 'agent_spawn');
        const spawning = { ...facts, work: objective, spawnedBy: 'client', tools: binding?.tools } as const;
        return spawn(host.sessions, session, { ...spawning, definition: found.value }, authority);
      });
    },
  },

  'agents.followup': {
    check: ({ objective }) => checkTextSize(objective),
    run: ({ requestId, actorPath, objective, binding }, { host, client, session }) =>
      host.sessions.use(session.agents.get(actorPath).sessionId, async (agent) => {
        // Under the caller's own id, so that it can tell whether a steer was dropped.
        const inputId = (await agent.queue.find(requestId)) ? undefined : requestId;
        return once(session, 'agent', requestId, ['followup', objective, actorPath], () =>
          followUp(agent, objective, client.authorize(binding, 'agent_followup'), {
            tools: binding?.tools,
            inputId,
          }),
        );
      }),
  },

  'agents.send': ({ requestId, actorPath, text }, { session }) =>
    once(session, 'agent', requestId, ['send', text, actorPath], () => {
      session.agents.post(session.agents.get(actorPath).actorPath, 'client', text);
      return {};
    }),

  'agents.interrupt': ({ actorPath }, { host, session: { agents } }) => ({
    accepted: interrupt(host.sessions, agents.get(actorPath)),
  }),

  async 'agents.output'({ sessionId, actorPath, turnId }, { host: { sessions } }) {
    return outputOf(sessions, await sessions.use(sessionId, ({ agents }) => agents.get(actorPath)), turnId);
  },

  async 'agents.wait'({ sessionId, actorPaths, timeoutMs }, { host: { sessions }, signal }) {
    const agents = await sessions.use(
      sessionId,
      ({ agents }) => actorPaths?.map((path) => agents.get(path)) ?? agents.active,
    );
    return waitFor(sessions, agents, { signal, timeoutMs });
  },

  'agents.tree': (_, { session: { agents } }) => ({ agents: agents.all }),

  'catalog.agents': async ({ projectId }, { host }) =>
    host.features.namedAgents.list(await storedProject(host, projectId)),
});
