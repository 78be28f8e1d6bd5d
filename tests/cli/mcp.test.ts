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
