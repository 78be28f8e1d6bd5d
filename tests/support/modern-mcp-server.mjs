// The official SDK's server, refusing every revision before 2026-07-28. `grow` adds a tool.
// With the argument `full` it refuses every subscription.
import { serve } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const grown = [];
const saying = (text) => ({ content: [{ type: 'text', text }] });
const options = { legacy: 'reject', ...(process.argv.includes('full') && { maxSubscriptions: 0 }) };
const http = process.argv[2] === 'http' && createMcpHandler(newServer, options);

function newServer() {
  const server = new McpServer({ name: 'modern', version: '1' });
  const add = (name) => server.registerTool(name, {}, () => saying(`I am ${name}`));
  server.registerTool('grow', { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    grown.push(name);
    if (http) http.notify.toolsChanged();
    else add(name);
    return saying(`Grew ${name}`);
  });
  grown.forEach(add);
  return server;
}

if (http) serve({ fetch: (request) => http.fetch(request), port: process.env.PORT });
else serveStdio(newServer, options);
