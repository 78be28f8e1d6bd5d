import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { mockServer } from '../support/mcp.ts';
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
