import { describe, expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { mockServer } from '../support/mcp.ts';
import { needs } from '../support/needs.ts';
import { approve, startOAuthServer } from '../support/oauth-server.ts';
import { needsSecretService, startSecretService } from '../support/secret-service.ts';
import { useWorld } from './world.ts';

const createWorld = useWorld(useBuild());

test('a server is added, listed, reloaded and removed', async () => {
  const { cli } = await createWorld();
  const mcp = (...args: string[]) => cli.run(['mcp', ...args]);
  const { command, args } = mockServer();
  expect(await mcp('add', 'notes', '-e', 'A=b=c', '--', command, '--no-warnings', ...args)).toMatchObject({
    code: 0,
  });
  await mcp('add', 'gone', 'false');
  cli.write('.mcp.json', JSON.stringify({ mcpServers: { ours: mockServer() } }));
  expect(await mcp('list')).toMatchObject({
    stdout: expect.stringMatching(/^NAME.*\ngone .*\nnotes +ready +6 .*config\.json\n$/),
    stderr: expect.stringMatching(/gone: It exited with code 1.*troupe trust/s),
  });
  await cli.run(['trust']);
  expect((await mcp('tools', 'ours')).stdout).toContain('mcp__ours__look');
  expect(JSON.parse((await mcp('reload', 'notes', '--json')).stdout)).toMatchObject([{ state: 'ready' }]);
  expect(await mcp('remove', 'notes')).toMatchObject({ code: 0, stderr: 'Removed notes.\n' });
  expect((await mcp('remove', 'ours')).stderr).toContain("A Project's own is removed in its file");
  expect(await mcp('add', 'x', 'http://127.0.0.1:1', '-H', 'no colon')).toMatchObject({ code: 2 });
}, 60_000);

test("-p tells of a server that is broken, one that is kept out, and the Project's own that are ignored", async () => {
  const { cli, model } = await createWorld({ mcpServers: { notes: mockServer(), empty: {} } });
  cli.write('.mcp.json', JSON.stringify({ mcpServers: { ours: mockServer() } }));
  // It waits for the servers to start, which a Run hardly does.
  await cli.run(['mcp', 'tools']);
  model.script({ tools: [{ name: 'mcp__notes__look', input: {} }] });
  const { stderr } = await cli.run(['-p', 'Look']);
  expect(stderr).toContain('Ignored until you trust this Project: .mcp.json');
  expect(stderr).toContain('"empty" is not available');
  expect(stderr).toContain('"notes": It runs in a folder apart');
}, 60_000);

describe('with a keychain', () => {
  needsSecretService();
  needs('bwrap', 'bubblewrap');

  test('a key and a login are kept there, outlast the Host, and are out of the sandbox', async () => {
    const [service, server] = [await startSecretService(), await startOAuthServer()];
    const mcpServers = { s: { url: server.url } };
    const { cli, model } = await createWorld({ mcpServers, permissionMode: 'accept-edits' });
    // The Host starts with no session bus.
    expect((await cli.run(['mcp', 'list'])).stderr).toContain('troupe mcp login s');
    Object.assign(cli.env, service.env);
    const key = 'sk-not-a-real-key-0001';
    expect((await cli.run(['auth', 'login', 'local'], { stdin: key })).stderr).toContain(
      'saved in the keychain',
    );

    const login = cli.start(['mcp', 'login', 's'], { stdin: null });
    await login.shows('/authorize');
    login.child.stdin.write('nonsense\n');
    await login.shows('Paste the whole address');
    await fetch(await approve(login.seen.stdout.trim()));
    expect(await login.done).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/s +ready +3/),
      stderr: expect.stringContaining('The login is saved in the keychain.'),
    });

    await cli.killHost();
    server.expire();
    expect((await cli.run(['mcp', 'tools'])).stdout).toContain('mcp__s__whoami');
    expect(service.secrets()).toEqual([key, expect.stringContaining(server.provider.issued[3])]);
    expect((await cli.run(['auth', 'list'])).stdout).toContain('logged in, key in the keychain');
    expect((await cli.run(['doctor'])).stdout).toContain('in the keychain');
    const command = `test -e ${service.socket}; echo "bus: $?"`;
    model.script({ tools: [{ name: 'bash', input: { command } }] });
    expect((await cli.run(['-p', 'Look'])).code).toBe(0);
    expect(JSON.stringify(model.requests.at(-1).messages.at(-1))).toContain('bus: 1');

    expect((await cli.run(['mcp', 'logout', 's'])).stderr).toBe('Logged out of s.\n');
    await cli.run(['auth', 'logout', 'local']);
    expect(service.secrets()).toEqual([]);
  }, 90_000);
});
