import { mockServer } from '../../support/mcp.ts';
import { approve, startOAuthServer } from '../../support/oauth-server.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ ask, askAll }) => {
  await ask('mcp.upsertServer', { name: 'notes', server: mockServer() });
  await ask('mcp.setSessionServers', { servers: { broken: {} } });
  await askAll('mcp.reloadServers mcp.status mcp.listServers mcp.listTools mcp.listOffers');
  await ask('mcp.answerOffers', { ids: [], accept: true });
  await ask('mcp.setSessionServers', { servers: {} });
  await ask('mcp.upsertServer', { name: 'notes', server: { url: (await startOAuthServer()).url } });
  const { url } = await ask('mcp.login', { name: 'notes' });
  await ask('mcp.finishLogin', { name: 'notes', redirect: await approve(url) });
  await askAll('mcp.logout mcp.deleteServer', { name: 'notes' });
};
