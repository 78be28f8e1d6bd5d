import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { guardedFetch } from '../../src/host/features/mcp/oauth.ts';
import { openMcp } from '../support/mcp.ts';
import { approve, listen, startOAuthServer } from '../support/oauth-server.ts';

async function open(entryOf = (_: { origin: string }): object => ({}), options = {}) {
  const server = await startOAuthServer();
  const w = await openMcp({ s: { url: server.url, ...entryOf(server) } }, options);
  const scope = { sessionId: w.sessionId };
  const begin = async () => (await w.mcp.login('s', scope)).url;
  const finish = (redirect?: string) => w.mcp.finishLogin('s', { ...scope, redirect });
  async function login() {
    await fetch(await approve(await begin()));
    return finish();
  }
  const whoami = async () => (await w.use('mcp__s__whoami')).text;
  return { ...w, ...server, begin, finish, login, whoami };
}

const held = 'You hold [redacted]';

test.each(['http', 'sse'])('a server over %s needs a login, which lasts until logout', async (type) => {
  const w = await open(({ origin }) => (type === 'sse' ? { type, url: `${origin}/sse` } : {}));
  await w.tools();
  expect(await w.status('s')).toMatchObject({ state: 'needsLogin', toolCount: 0 });
  await w.say('Hello');
  await w.until(({ items }) => items.find((it) => it.text?.includes('Run `troupe mcp login s`')));
  expect(w.provider.clientsStore.clients.size).toBe(0);

  expect(await w.login()).toMatchObject({ keptIn: 'file', status: { state: 'ready', toolCount: 3 } });
  expect(await w.whoami()).toBe(held);
  await w.restart();
  w.expire();
  expect(await w.whoami()).toBe(held);

  const holders = readdirSync(w.homeDir, { recursive: true, encoding: 'utf8' })
    .map((path) => join(w.homeDir, path))
    .filter((path) => statSync(path).isFile() && !path.endsWith('.lock'))
    .filter((path) => w.provider.issued.some((token) => readFileSync(path).includes(token)));
  expect(holders.map((path) => [basename(path), statSync(path).mode & 0o777])).toEqual([
    ['mcp-logins.json', 0o600],
  ]);

  expect(await w.mcp.logout('s')).toEqual({ removed: true });
  await w.reaches('s', 'needsLogin');
  expect(w.provider.renewable.size).toBe(0);
  expect(await w.mcp.logout('s')).toEqual({ removed: false });
});

test('connections share one refresh, and a token that is about to expire is not sent', async () => {
  const w = await open();
  await w.login();
  w.expire();
  const all = await Promise.all([w.mcp.listTools(), w.mcp.reloadServers({ projectId: w.projectId })]);
  expect([all[1][0].state, w.provider.refreshes]).toEqual(['ready', 1]);
  await Promise.all([w.expire(), w.mcp.reloadServers({ projectId: w.projectId }), w.mcp.reloadServers()]);
  expect(w.provider.refreshes).toBe(2);

  w.provider.lifeSeconds = 0.000_001;
  w.expire();
  await w.whoami();
  const before = w.provider.refreshes;
  w.provider.lifeSeconds = 3600;
  expect([await w.whoami(), w.provider.refreshes]).toEqual([held, before + 1]);
});

test('a sign-in service that is down costs no login', async () => {
  const w = await open();
  await w.login();
  w.expire();
  w.hooks.before = ({ path }, response) => path === '/token' && response.status(503).end('Down');
  const { text, tool } = await w.use('mcp__s__whoami');
  expect([text, tool?.status]).toEqual([
    expect.stringContaining('could not be renewed just now'),
    'completed',
  ]);
  w.hooks.before = undefined;
  expect(await w.whoami()).toBe(held);
});

test('a login that ends turns a call away, and lets one in flight finish', async () => {
  const w = await open();
  await w.login();
  let release: ((text: string) => void) | undefined;
  w.hooks.slow = () => new Promise((resolve) => (release = resolve));
  const slow = await w.start('mcp__s__slow');
  await expect.poll(() => release, { timeout: 20_000 }).toBeDefined();
  w.expire();
  w.provider.renewable.clear();
  const sessionId = 'second';
  await w.client.sessions.create({ projectId: w.projectId, sessionId });
  const call = { sessionId, inputId: 'turned-away', name: 'mcp__s__whoami', input: {} };
  expect((await w.client.runs.await((await w.client.runs.startTool(call)).runId)).phase).not.toBe('unknown');
  expect((await w.status('s'))?.error).toMatch(/^Its login has ended\. Run `troupe mcp login s`/);
  release?.('Finished');
  expect((await w.ended(slow)).text).toBe('Finished');
  await w.reaches('s', 'needsLogin');
  expect((await w.login()).status).toMatchObject({ state: 'ready' });
});

test('a call that needs more says so, and the next login asks for it', async () => {
  const w = await open();
  await w.login();
  expect((await w.use('mcp__s__erase')).text).toContain('allows more (write). Run `troupe mcp login s`');
  expect(await w.whoami()).toBe(held);
  await w.login();
  expect([(await w.use('mcp__s__erase')).text, await w.whoami()]).toEqual(['Erased', held]);
});

test('only the right state ends a sign-in, by the listener or pasted', async () => {
  const w = await open();
  await expect(w.finish()).rejects.toMatchObject({ code: 'conflict' });
  const earlier = await approve(await w.begin());
  const redirect = await approve(await w.begin());
  await expect(fetch(earlier)).rejects.toThrow();
  expect((await fetch(redirect.replace('state=', 'state=x'))).status).toBe(400);
  for (const wrong of [earlier, 'a code']) await expect(w.finish(wrong)).rejects.toThrow('Paste the whole');
  expect((await w.finish(` ${redirect}\r\n`)).status.state).toBe('ready');
  await expect(fetch(redirect)).rejects.toThrow();

  const denied = (await approve(await w.begin())).replace(/code=[^&]+/, 'error=access_denied');
  await expect(w.finish(denied)).rejects.toThrow('The sign-in was refused: access_denied.');
  const { mcpSignInMs } = limits;
  onTestFinished(() => void Object.assign(limits, { mcpSignInMs }));
  Object.assign(limits, { mcpSignInMs: 1 });
  await w.begin();
  await expect(w.finish()).rejects.toThrow('Nobody signed in');
  expect(await w.whoami()).toBe(held);
});

test("an entry's own client, secret, scopes and metadata are used", async () => {
  const w = await open(
    ({ origin }) => ({
      oauth: {
        clientId: 'ours',
        clientSecret: `\${OUR_SECRET}`,
        scopes: 'read write',
        authServerMetadataUrl: `${origin}/.well-known/oauth-authorization-server`,
        colour: 'red',
      },
    }),
    { host: { env: { OUR_SECRET: 'the-secret' } } },
  );
  const url = await w.begin();
  const redirect_uris = [new URL(url).searchParams.get('redirect_uri')];
  expect(redirect_uris[0]).toMatch(/^http:\/\/localhost:\d+\/callback$/);
  await w.provider.clientsStore.registerClient({
    client_id: 'ours',
    client_secret: 'the-secret',
    redirect_uris,
  });
  expect((await w.finish(await approve(url))).status.warnings).toEqual([
    'The key "oauth.colour" is ignored.',
  ]);
  expect((await w.use('mcp__s__erase')).text).toBe('Erased');
});

test('a token follows neither a redirect nor a changed entry', async () => {
  const w = await open();
  await w.mcp.upsertServer('t', { url: w.url });
  await w.mcp.finishLogin('t', { redirect: await approve((await w.mcp.login('t')).url) });
  await w.tools('t');
  const seen: unknown[] = [];
  const other = await listen(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(401).end();
  });
  w.hooks.before = (_, response) => response.writeHead(307, { location: other }).end();
  expect((await w.use('mcp__t__whoami')).tool?.isError).toBe(true);
  expect(seen).toEqual([]);
  await w.mcp.upsertServer('t', { url: other });
  await w.tools('t');
  expect(new Set(seen)).toEqual(new Set([undefined]));
});

test('no address but a web one is offered, and a public server leads to no private one', async () => {
  const w = await open();
  const path = '/.well-known/oauth-authorization-server';
  const metadata = await (await fetch(w.origin + path)).json();
  w.hooks.before = (request, response) =>
    request.path === path && response.json({ ...metadata, authorization_endpoint: 'file:///nothing' });
  await expect(w.begin()).rejects.toThrow('It names a file: address');

  let hits = 0;
  const own = await listen((_, response) => response.end(`${++hits}`));
  for (const url of [own, own.replace('127.0.0.1', 'localhost')])
    await expect(guardedFetch(false)(url)).rejects.toThrow('names a private address');
  expect(await (await guardedFetch(true)(own)).text()).toBe('1');
});
