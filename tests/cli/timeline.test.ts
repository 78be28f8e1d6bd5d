import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { useWorld } from './world.ts';

const world = useWorld(useBuild());

test('--timeline prints the tree, the spans, the transitions and explain, as text and as JSON', async () => {
  const { cli, model, connect } = await world();
  model.script(
    { status: 503, headers: { 'retry-after-ms': '20' } },
    { tools: [{ name: 'bash', input: { command: 'echo \u001b[31mred' } }] },
  );
  await cli.run(['-p', 'Paint it']);
  const client = await connect();
  const [{ id }] = (await client.sessions.list()).sessions;
  const second = await client.inputs.submit({ sessionId: id, inputId: id, text: 'Again' });
  await client.runs.await(second.runId!);
  const show = (...flags: string[]) => cli.run(['sessions', 'show', id, ...flags]);

  const { stdout, code } = await show('--timeline');
  expect(code).toBe(0);
  expect(stdout).not.toContain('\u001b');
  expect(stdout).toMatch(
    /· Run +completed +Paint it\n +· · Tool call +completed +bash echo \\u001b\[31mred\n/,
  );
  expect(stdout).toMatch(/█·* +\d+ ms +request +Model request \(failed\)\n.* wait +Backoff\n/);
  expect(stdout).toMatch(/Run +after retryWait +→ running.preparing\n/);
  expect(stdout).toMatch(/Paint it[\s\S]*Again[\s\S]*\nNow, for .*: Ready/);

  const { runs, explain } = JSON.parse((await show('--timeline', '--json')).stdout);
  expect(explain.state).toBe('idle');
  expect(runs[0].spans.map(({ kind }) => kind)).toEqual(['request', 'wait', 'request', 'tool', 'request']);
  expect(runs[1].tree.children).toMatchObject([
    { machine: 'input', label: 'Again', state: 'submitted' },
    { machine: 'run', label: 'Again', state: 'completed' },
  ]);

  const newest = await show('-n', '1');
  expect(newest.stdout).toContain(second.runId);
  expect(newest.stdout).not.toContain(runs[0].runId);
  expect(newest.stderr).toContain('older turns');
  expect(JSON.parse((await show('--run', runs[0].runId, '--json')).stdout).runs).toEqual([runs[0]]);
  expect((await show('--run', 'nope')).stderr).toContain('nope');
});
