import type { McpStatus } from '../../../contract/methods/mcp.ts';
import { counted, oneLine } from '../../../contract/text.ts';
import { hint } from '../../hosting/hint.ts';
import type { App } from '../app.ts';
import { colors, marked, section } from '../draw/text.ts';
import { offer } from './menus.ts';

const { red, yellow } = colors;

export async function mcp(app: App): Promise<void> {
  const servers = await app.client.mcp.status({ sessionId: app.shown.id });
  if (servers.length === 0) {
    return app.say(
      `There are no MCP servers. \`${hint('mcp add')}\` adds one, and a Project's own count once it is trusted.`,
    );
  }
  printFaults(app, servers);
  await offer(app, 'MCP servers', [
    ...servers.map((server) => ({
      label: server.name,
      hint: `${standingOf(server)} · ${server.source}`,
      run: () =>
        offer(app, `${server.name}, from ${server.file ?? 'an editor'}`, [
          { label: 'Show its tools', run: () => showTools(app, server.name) },
          { label: 'Reload it', hint: 'starts it anew', run: () => reload(app, server.name) },
        ]),
    })),
    { label: 'Reload all', run: () => reload(app) },
  ]);
}

async function showTools(app: App, name: string): Promise<void> {
  const scope = { sessionId: app.shown.id };
  app.hint = 'Asking the server…';
  const tools = await app.client.mcp.listTools({ ...scope, name });
  app.hint = '';
  if (tools.length === 0)
    return tell(
      app,
      (await app.client.mcp.status(scope)).filter((it) => it.name === name),
    );
  const rows = tools.map(({ toolName, description, readOnly }): [string, string] => [
    toolName,
    `${oneLine(description, 200)}${readOnly ? ' (only reads)' : ''}`.trim(),
  ]);
  app.print((width) => section(`The tools of ${name}`, rows, width));
}

async function reload(app: App, name?: string): Promise<void> {
  app.hint = 'Starting anew…';
  const servers = await app.client.mcp.reloadServers({ sessionId: app.shown.id, name });
  app.hint = '';
  tell(
    app,
    servers.filter((it) => !name || it.name === name),
  );
}

function tell(app: App, servers: McpStatus[]): void {
  app.say(
    servers.map((server) => `${server.name}: ${standingOf(server)}.`).join('\n') || 'No server is left.',
  );
  printFaults(app, servers);
}

function standingOf({ state, toolCount }: McpStatus): string {
  if (state === 'ready') return `ready, ${counted(toolCount, 'tool')}`;
  if (state === 'idle') return 'starts when needed';
  return state === 'backingOff' ? 'will be tried again' : state;
}

function printFaults(app: App, servers: McpStatus[]): void {
  for (const { name, error, warnings } of servers) {
    if (!error && warnings.length === 0) continue;
    app.print((width) => [
      ...(error ? marked(red('✗'), `${name}: ${error}`, width) : []),
      ...warnings.flatMap((warning) => marked(yellow('!'), `${name}: ${warning}`, width)),
    ]);
  }
}
