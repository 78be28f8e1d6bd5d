import { followUp, interrupt, outputOf, spawn, waitFor } from '../../actors/agents/turns.ts';
import { handle } from './handler.ts';
import { checkTextSize } from './input-content.ts';
import { once } from './once.ts';

export const agentHandlers = handle({
  'agents.spawn'({ sessionId, requestId, objective, binding, ...facts }, { host, client }) {
    checkTextSize(objective);
    return host.sessions.use(sessionId, (session) =>
      once(session, 'agent', requestId, ['spawn', objective, facts], () => {
        const authority = client.authorize(binding, 'agent_spawn');
        const spawning = { ...facts, work: objective, spawnedBy: 'client', tools: binding?.tools } as const;
        return spawn(host.sessions, session, spawning, authority);
      }),
    );
  },

  'agents.followup'({ sessionId, requestId, actorPath, objective, binding }, { host, client }) {
    checkTextSize(objective);
    return host.sessions.use(sessionId, (session) =>
      host.sessions.use(session.agents.get(actorPath).sessionId, (agent) =>
        once(session, 'agent', requestId, ['followup', objective, actorPath], () =>
          followUp(agent, objective, client.authorize(binding, 'agent_followup'), binding?.tools),
        ),
      ),
    );
  },

  'agents.send': ({ sessionId, requestId, actorPath, text }, { host }) =>
    host.sessions.use(sessionId, (session) =>
      once(session, 'agent', requestId, ['send', text, actorPath], () => {
        session.agents.post(session.agents.get(actorPath).actorPath, 'client', text);
        return {};
      }),
    ),

  'agents.interrupt': ({ sessionId, actorPath }, { host }) =>
    host.sessions.use(sessionId, ({ agents }) => ({
      accepted: interrupt(host.sessions, agents.get(actorPath)),
    })),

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

  'agents.tree': ({ sessionId }, { host }) =>
    host.sessions.use(sessionId, ({ agents }) => ({ agents: agents.all })),
});
