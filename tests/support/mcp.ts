import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { openHost } from './host.ts';

/** An entry for `mcpServers`. */
export const mockServer = (options: object = {}, more: object = {}) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL('mcp-server.mjs', import.meta.url)), JSON.stringify(options)],
  ...more,
});

/** A test Host with these servers, which asks about nothing unless its config says so. */
export async function openMcp(mcpServers: Record<string, unknown>, options: TestHostOptions = {}) {
  const config = { permissionMode: 'full-access' as const, mcpServers, ...options.config };
  const host = await openHost({ script: () => ({ text: 'Done.' }), ...options, config });
  const { client, sessionId } = host;
  const { mcp } = client;
  const status = async (name: string) => (await mcp.status({ sessionId })).find((it) => it.name === name);
  const tools = (name?: string) => mcp.listTools({ sessionId, name });
  async function start(name: string, input: object = {}) {
    await tools();
    return (await client.runs.startTool({ sessionId, inputId: randomUUID(), name, input })).runId;
  }
  /** The call's item, once its Run is over. */
  async function ended(runId: string) {
    await client.runs.await(runId);
    const isOver = (it) =>
      it.runId === runId && it.tool && !['prepared', 'executing'].includes(it.tool.status);
    return host.until(({ items }) => items.find(isOver));
  }
  const use = async (name: string, input?: object) => ended(await start(name, input));
  return {
    ...host,
    ...{ mcp, status, tools, start, ended, use },
    look: async (server: string) => JSON.parse((await use(`mcp__${server}__look`)).text),
    reaches: (name: string, state: string) =>
      expect.poll(async () => (await status(name))?.state, { timeout: 20_000 }).toBe(state),
    /** The MCP tools of the latest request. */
    offered: () => host.model.requests.at(-1)!.tools.filter(({ name }) => name.startsWith('mcp__')),
  };
}

/** The same, with its Project trusted, so that its servers run there. */
export async function openTrustedMcp(...args: Parameters<typeof openMcp>) {
  const host = await openMcp(...args);
  await host.client.projects.setTrust(host.projectId, true);
  return host;
}
