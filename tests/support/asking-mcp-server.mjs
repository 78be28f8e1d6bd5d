// The official SDK's server, with questions, resources and prompts. `modern` refuses the older revisions, and
// `bare` has no tools.
import { inputRequired, McpServer, UrlElicitationRequiredError } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const saying = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
const waiting = [];
let tries = 0;

function addTools(server) {
  const inputSchema = z.looseObject({});
  server.registerTool('ask', { inputSchema }, (params, { mcpReq }) =>
    mcpReq.inputResponses
      ? saying(mcpReq.inputResponses.it)
      : inputRequired({ inputRequests: { it: { method: 'elicitation/create', params } } }),
  );
  server.registerTool(
    'wait',
    { annotations: { readOnlyHint: true } },
    () => new Promise((resolve) => waiting.push(resolve)),
  );
  server.registerTool('release', {}, () => saying(waiting.map((it) => it(saying('Released.'))).length));
  server.registerTool('pay', {}, () => {
    if (tries++ > 0) return saying('Paid.');
    const url = 'https://pay.example/1';
    throw new UrlElicitationRequiredError([{ mode: 'url', elicitationId: '1', message: 'Pay first.', url }]);
  });
}

function newServer() {
  const server = new McpServer({ name: 'asking', version: '1' }, { capabilities: { resources: {} } });
  if (!process.argv.includes('bare')) {
    addTools(server);
    return server;
  }
  server.registerResource('plan', 'notes://plan', {}, ({ href: uri }) => ({
    contents: [{ uri, text: 'Ship on Friday.' }],
  }));
  const argsSchema = z.object({ who: z.string(), what: z.string().optional() });
  server.registerPrompt('greet', { description: 'Greets.', argsSchema }, (given) => ({
    messages: [{ role: 'user', content: saying(given).content[0] }],
  }));
  return server;
}

serveStdio(newServer, process.argv.includes('modern') ? { legacy: 'reject' } : {});
