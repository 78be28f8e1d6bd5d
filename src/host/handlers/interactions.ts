import { withEnv } from '../../actors/authority.ts';
import { notFound } from '../../contract/errors.ts';
import { pendingInteractions } from '../../store/queries.ts';
import { handle, storedSession } from './handler.ts';
import { checkTextSize } from './input-content.ts';

export const interactionHandlers = handle({
  async 'interactions.list'({ sessionId }, { host }) {
    if (sessionId) await storedSession(host, sessionId);
    return pendingInteractions(host.services.store.read, sessionId);
  },

  async 'interactions.read'({ requestId }, { host }) {
    const interaction = await host.services.store.read.find('interactions', requestId);
    if (!interaction) throw notFound('prompt', requestId);
    return interaction;
  },

  async 'interactions.respond'({ requestId, response }, { host, client }) {
    checkTextSize(JSON.stringify(response));
    const stored = await host.services.store.read.find('interactions', requestId);
    if (stored?.state !== 'pending') return { accepted: false };
    return host.sessions.use((stored.agent ?? stored).sessionId, async (session) => {
      const { interactions, run } = session;
      host.requireOpen();
      if (!interactions.accepts(requestId, response)) return { accepted: false };
      if (run) run.authority = withEnv(run.authority, client.greeting?.env);
      interactions.respond(requestId, response);
      // The answer stands even while the config is broken, and then no tool runs.
      if (response.kind === 'permission' && 'suggestionId' in response.decision)
        await host.features.mcp.dropLateGrants(session.root).catch(() => {});
      return { accepted: true };
    });
  },

  async 'permissions.listGrants'(_, { host }) {
    await host.features.mcp.grants.followAll();
    return (await host.services.store.read.all('grants')).filter(({ sessionId }) => sessionId === undefined);
  },

  async 'permissions.revokeGrant'({ id }, { host }) {
    const { store } = host.services;
    if (!(await store.read.get('grants', id))) throw notFound('grant', id);
    await store.batch.delete('grants', id).done;
    return {};
  },
});
