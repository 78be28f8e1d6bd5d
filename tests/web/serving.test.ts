import { once } from 'node:events';
import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { takePort } from './port.ts';

const built = useBuild();
const linkOf = async (cli, ...args) => new URL((await cli.run(['web', '--no-open', ...args])).stdout);

async function statusOf({ hostname, port }: URL, path: string, headers = {}) {
  const [reply] = await once(get({ hostname, port, path, headers }), 'response');
  reply.resume();
  return reply.statusCode;
}

test('the page needs no token, has a strict policy, and is cached and compressed', async () => {
  const link = await linkOf(createCli(built));
  const page = await fetch(link);
  expect(Object.fromEntries(page.headers)).toMatchObject({
    'content-security-policy': expect.stringContaining(
      "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'sha256-",
    ),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  });
  expect(page.headers.get('content-security-policy')).not.toMatch(/'unsafe|http|\*/);
  const styles = await fetch(new URL((await page.text()).match(/href="([^"]+web-[^"]+\.css)"/)[1], link));
  expect(Object.fromEntries(styles.headers)).toMatchObject({
    'content-encoding': 'gzip',
    'cache-control': expect.stringContaining('immutable'),
  });
  await styles.arrayBuffer();
  expect(await (await fetch(new URL('/THIRD-PARTY.txt', link))).text()).toContain('react-dom');
  expect(await (await fetch(new URL('/healthz', link))).json()).toEqual({ ok: true });

  for (const path of ['/', '/healthz']) {
    expect(await statusOf(link, path, { origin: 'https://elsewhere.example' })).toBe(403);
    expect(await statusOf(link, path, { host: 'elsewhere.example' })).toBe(403);
  }
  for (const path of ['/../cli.js', '/%2e%2e/cli.js', '/..%2fcli.js', '/%', '/%00', '/assets/gone.js']) {
    expect(await statusOf(link, path), path).toBeOneOf([400, 401]);
  }
});

test("`troupe web` gives the browser a private file, and keeps the token out of the opener's arguments", async () => {
  const cli = createCli(built);
  for (const name of ['xdg-open', 'open']) {
    cli.write(name, `#!/bin/sh\nprintf %s "$*" > "${cli.workDir}/opened"\n`);
    chmodSync(join(cli.workDir, name), 0o755);
  }
  const { code, stdout } = await cli.run(['web'], { env: { PATH: `${cli.workDir}:${cli.env.PATH}` } });
  const { linkToken: token, token: lasting } = cli.host();
  expect([code, new URLSearchParams(new URL(stdout).hash.slice(1)).get('token')]).toEqual([0, token]);
  const file = join(cli.homeDir, 'profiles/default/open.html');
  await vi.waitFor(() => expect(cli.read('opened')).toBe(file), 10_000);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).toContain(token);
  expect(stdout + readFileSync(file, 'utf8')).not.toContain(lasting);
});

test('`troupe web` says why there is no link', async () => {
  const cli = createCli(built);
  const missing = await cli.run(['web', '--no-open', '--session', 'nope']);
  expect(missing).toMatchObject({ stdout: '', stderr: expect.stringContaining('no Session') });
  cli.configure({ listen: join(cli.root, 'socket') });
  await cli.run(['daemon', 'restart']);
  expect(await cli.run(['web', '--no-open'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('local socket'),
  });
});

test('the token and the port outlive the Host, until a new token is asked for, and a link does not', async () => {
  const cli = createCli(built);
  const link = await linkOf(cli);
  const first = cli.host();
  await cli.run(['daemon', 'restart']);
  expect(cli.host()).toMatchObject({ endpoint: first.endpoint, token: first.token });
  expect((await linkOf(cli)).hash).not.toBe(link.hash);
  const access = join(cli.homeDir, 'profiles/default/access.json');
  expect(statSync(access).mode & 0o777).toBe(0o600);

  const old = cli.host();
  await cli.run(['daemon', 'restart', '--new-token']);
  expect(cli.host().endpoint).toBe(old.endpoint);
  await expect(connectClient({ endpoint: old.endpoint, token: old.token })).rejects.toMatchObject({
    code: 'unauthorized',
  });

  writeFileSync(access, '{"token": ""}');
  await cli.run(['daemon', 'restart']);
  expect(cli.host().token).toHaveLength(43);
});

test("a program on a dead Host's port is not dialled, and the next Host takes a new port and token", async () => {
  const cli = createCli(built);
  const link = await linkOf(cli);
  const old = cli.host();
  await cli.killHost();
  const dialled = vi.fn((socket) => socket.destroy());
  const other = createServer().on('connection', dialled);
  await takePort(other, old.endpoint);

  expect((await linkOf(cli)).port).not.toBe(link.port);
  expect(cli.host().token).not.toBe(old.token);
  expect(dialled).not.toHaveBeenCalled();
});

describe('at a terminal', () => {
  needs('script', 'util-linux');

  test("the demo ends with its Session's link, which works until Ctrl-C", { timeout: 90_000 }, async () => {
    const cli = createCli(built);
    const env = { NODE: process.execPath, CLI: built.cli, SHELL: '/bin/sh', NO_COLOR: '1' };
    const demo = cli.launch('script', ['-qec', 'exec "$NODE" "$CLI" demo', '/dev/null'], {
      env,
      stdin: null,
    });
    await vi.waitFor(() => expect(demo.seen.stdout).toContain('until you press Ctrl-C'), 60_000);
    const link = new URL(demo.seen.stdout.match(/http:\S+/)[0]);
    const { token, session } = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
    expect(await statusOf(link, '/')).toBe(200);
    const client = await connectClient({ endpoint: `ws://${link.host}`, token });
    const { items } = await client.sessions.readHistory(session);
    expect(items.at(-1).text).toContain('Both tests pass');
    const { createdAt, updatedAt } = await client.sessions.read(session);
    expect(updatedAt).toBeGreaterThan(createdAt);
    await client.disconnect();

    demo.child.stdin.write('\x03');
    expect((await demo.done).code).toBe(0);
    await expect(statusOf(link, '/')).rejects.toThrow();
  });
});
