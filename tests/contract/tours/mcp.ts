import { mockServer } from '../../support/mcp.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ ask, askAll }) => {
  await ask('mcp.upsertServer', { name: 'notes', server: mockServer() });
  await ask('mcp.setSessionServers', { servers: { broken: {} } });
  await askAll('mcp.reloadServers mcp.status mcp.listServers mcp.listTools mcp.listOffers');
  await ask('mcp.answerOffers', { ids: [], accept: true });
  await ask('mcp.setSessionServers', { servers: {} });
  await ask('mcp.deleteServer', { name: 'notes' });
};
