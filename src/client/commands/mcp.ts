import type { McpOffer, McpStatus } from '../../contract/methods/mcp.ts';
import { counted, oneLine } from '../../contract/text.ts';
import { describeKept, describeLogout } from '../wording.ts';
import { type Face, offer, showTable } from './face.ts';

export async function mcp(face: Face): Promise<void> {
  const servers = await face.client.mcp.status({ sessionId: face.sessionId });
  const offers = await face.client.mcp.listOffers({ sessionId: face.sessionId });
  if (servers.length + offers.length === 0) {
    return face.say(
      "There are no MCP servers. `troupe mcp add` adds one, and a Project's own count once it is trusted.",
    );
  }
  showFaults(face, servers);
  await offer(face, 'MCP servers', [
    ...servers.map((server) => ({
      label: server.name,
      hint: `${standingOf(server)} · ${server.source}`,
      run: () =>
        offer(face, `${server.name}, from ${server.file ?? 'an editor'}`, [
          server.state === 'needsLogin' && { label: 'Log in', run: () => login(face, server.name) },
          { label: 'Show its tools', run: () => showTools(face, server.name) },
          { label: 'Reload it', hint: 'starts it anew', run: () => reload(face, server.name) },
          ...offers
            .filter(({ name }) => name === server.name)
            .map((it) => ({ label: 'Stop using it', run: () => answer(face, it, false) })),
          server.state !== 'needsLogin' &&
            server.login && { label: 'Log in', run: () => login(face, server.name) },
          server.login?.keptIn && {
            label: 'Log out',
            run: async () => face.say(describeLogout(server.name, await face.client.mcp.logout(server.name))),
          },
        ]),
    })),
    ...offers
      .filter(({ state }) => state !== 'accepted')
      .map((it) => ({ label: it.name, hint: `${it.state} · ${it.agent}`, run: () => judge(face, it) })),
    { label: 'Reload all', run: () => reload(face) },
  ]);
}

async function judge(face: Face, server: McpOffer): Promise<void> {
  const rows = Object.entries(server.entry).map(([key, it]): [string, string] => [key, JSON.stringify(it)]);
  showTable(face, `${server.name}, in ${server.file}`, rows);
  await offer(face, `Start ${server.name}? It runs as you, outside the sandbox.`, [
    { label: "Don't start it", run: () => answer(face, server, false) },
    { label: 'Start it', run: () => answer(face, server, true) },
  ]);
}

async function answer(face: Face, { id, name }: McpOffer, accept: boolean): Promise<void> {
  await face.client.mcp.answerOffers({ sessionId: face.sessionId, ids: [id], accept });
  return accept ? reload(face, name) : face.say(`${name} is not used.`);
}

async function showTools(face: Face, name: string): Promise<void> {
  const scope = { sessionId: face.sessionId };
  face.showProgress('Asking the server…');
  const tools = await face.client.mcp.listTools({ ...scope, name });
  face.showProgress('');
  if (tools.length === 0)
    return tell(
      face,
      (await face.client.mcp.status(scope)).filter((it) => it.name === name),
    );
  const rows = tools.map(({ toolName, description, readOnly }): [string, string] => [
    toolName,
    `${oneLine(description, 200)}${readOnly ? ' (only reads)' : ''}`.trim(),
  ]);
  showTable(face, `The tools of ${name}`, rows);
}

async function reload(face: Face, name?: string): Promise<void> {
  face.showProgress('Starting anew…');
  const servers = await face.client.mcp.reloadServers({ sessionId: face.sessionId, name });
  face.showProgress('');
  tell(
    face,
    servers.filter((it) => !name || it.name === name),
  );
}

async function login(face: Face, name: string): Promise<void> {
  const [{ mcp }, scope] = [face.client, { sessionId: face.sessionId }];
  face.showProgress('Asking the server…');
  const { url } = await mcp.login(name, scope);
  face.showProgress('');
  face.show({ type: 'address', title: `To log in to ${name}, open this address`, text: url });
  const isPasted = await face.choose({
    title: 'Once you have signed in',
    choices: [
      { value: false, label: 'The page sent me back to Troupe' },
      { value: true, label: 'The last page did not load', hint: 'the Host is on another machine' },
    ],
  });
  const redirect = isPasted ? await face.askText("Paste that page's address") : undefined;
  face.showProgress('Waiting for the sign-in…');
  const done = await mcp.finishLogin(name, { ...scope, redirect });
  face.showProgress('');
  face.say(`The login is ${describeKept(done)}`);
  tell(face, [done.status]);
}

function tell(face: Face, servers: McpStatus[]): void {
  face.say(
    servers.map((server) => `${server.name}: ${standingOf(server)}.`).join('\n') || 'No server is left.',
  );
  showFaults(face, servers);
}

function standingOf({ state, toolCount }: McpStatus): string {
  if (state === 'ready') return `ready, ${counted(toolCount, 'tool')}`;
  if (state === 'needsLogin') return 'needs a login';
  if (state === 'idle') return 'starts when needed';
  return state === 'backingOff' ? 'will be tried again' : state;
}

function showFaults(face: Face, servers: McpStatus[]): void {
  for (const { name, error, warnings } of servers) {
    if (!error && warnings.length === 0) continue;
    const named = (text: string): string => `${name}: ${text}`;
    face.show({ type: 'problems', errors: error ? [named(error)] : [], warnings: warnings.map(named) });
  }
}
