import type * as acp from '@agentclientprotocol/sdk';

/** An editor's servers in the `mcpServers` form. */
export function toEntries(servers: acp.McpServer[]): Record<string, unknown> {
  const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const toEntry = (server: acp.McpServer): unknown => {
    if ('command' in server) return { command: server.command, args: server.args, env: byName(server.env) };
    return { type: server.type, url: server.url, headers: byName(server.headers) };
  };
  return Object.fromEntries(servers.map((server) => [server.name, toEntry(server)]));
}
