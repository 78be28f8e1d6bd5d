import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);
const write = { tools: [{ name: 'write', input: { path: 'made', content: 'x' } }] };

test('`troupe workflows run` prints the result, and exits as the workflow ended', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask' });
  cli.write('.troupe/workflows/audit.yaml', 'steps: [{ id: find, prompt: "Search {{args.folder}}" }]');
  cli.write('.troupe/workflows/gated.yaml', 'steps: [{ id: fix, prompt: Fix, approval: true }]');
  cli.write('.troupe/workflows/loop.yaml', 'steps: [{ id: a, prompt: x, needs: [a] }]');
  const workflows = (...args: string[]) => cli.run(['workflows', ...args]);
  const listed = await workflows('list');
  expect(listed.stdout).toMatch(/audit +folder/);
  expect(listed.stderr).toMatch(/loop.yaml: .*cycle/);

  expect(await workflows('run', 'audit')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('folder'),
  });
  expect((await (await connect()).sessions.list({})).sessions).toEqual([]);

  model.script(write, { text: 'Two bugs' });
  const done = await workflows('run', 'audit', 'folder=my src');
  expect(done).toMatchObject({ code: 0, stdout: 'Two bugs\n' });
  expect(done.stderr).toMatch(/find: running.*Rejected write.*find: completed/s);
  expect(textOf(model.requests[0].messages.at(-1))).toContain('Search my src');
  expect((await cli.run(['sessions', 'list'])).stdout).toContain('Workflow audit');

  const gated = await workflows('run', 'gated', '--json');
  expect(gated).toMatchObject({ code: 1, stderr: expect.stringContaining("needs a person's approval") });
  expect(JSON.parse(gated.stdout).steps).toMatchObject([{ id: 'fix', state: 'rejected' }]);

  model.script({ text: 'Slow', hold: never });
  const { child, done: stopped } = cli.start(['workflows', 'run', 'audit', 'folder=x']);
  await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(3);
  child.kill('SIGINT');
  expect(await stopped).toMatchObject({ code: 130, stderr: expect.stringContaining('find: interrupted') });
});

test('-p runs a command, and answers for the agents that its Run starts', async () => {
  const { cli, model } = await createWorld({ permissionMode: 'ask' });
  cli.write('.troupe/commands/explain.md', 'Explain $ARGUMENTS simply.');
  const spawn = { name: 'agent_spawn', input: { taskName: 'helper', objective: 'Write' } };
  model.script({ tools: [spawn] }, write, { text: 'I could not' }, { text: 'Explained' });
  const { code, stdout, stderr } = await cli.run(['-p', '/explain actors']);
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'Explained\n' });
  expect(stderr).toContain('Rejected write');
  expect(textOf(model.requests[0].messages.at(-1))).toContain('Explain actors simply.');
});
