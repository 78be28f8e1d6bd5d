// npm install --save-dev @modelcontextprotocol/server-filesystem
// node --test examples/mcp.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { createTestHost } from 'troupe/testing';

const server = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'));

test("the model reads a file through an MCP server, with a person's leave", async (t) => {
  const host = await createTestHost({
    files: { 'notes/todo.txt': 'Buy milk.' },
    script: [
      { tools: [{ name: 'mcp__notes__read_text_file', input: { path: 'todo.txt' } }] },
      { text: 'Milk.' },
    ],
  });
  t.after(host.close);
  const { client, projectId } = host;

  // A server runs in a Project's folder only once that is trusted.
  await client.projects.setTrust(projectId, true);
  await client.mcp.upsertServer('notes', { command: process.execPath, args: [server, 'notes'] });
  const tools = await client.mcp.listTools({ projectId });
  assert.ok(tools.some(({ toolName, readOnly }) => toolName === 'read_text_file' && readOnly));

  const { runId = '' } = await host.submit('What must I buy?');
  const { requestId } = await host.until((view) => view.interactions[0]);
  await client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });
  await client.runs.await(runId);
  assert.match(JSON.stringify(host.model.requests[1]?.messages), /Buy milk/);
});
