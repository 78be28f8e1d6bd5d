import { expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { allowOnce, watch } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);

test('`troupe agents` adds, lists, disables and removes', async () => {
  const { run } = createCli(built, {});
  const agents = (...args: string[]) => run(['agents', ...args]);
  expect((await agents('add', 'g', '--env', 'A=b=c', '--', 'gemini', '--acp')).code).toBe(0);
  expect(await agents('add', 'g', 'other')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--replace'),
  });
  await agents('disable', 'g');
  expect((await agents('list')).stdout).toMatch(/g +disabled +gemini --acp/);
  await agents('enable', 'g');
  expect(JSON.parse((await agents('list', '--json')).stdout)).toMatchObject([
    { enabled: true, env: { A: 'b=c' } },
  ]);
  await agents('remove', 'g');
  expect((await agents('remove', 'g')).stderr).toContain('No outside agent is registered as "g"');
});

test('`troupe acp` on a second profile is an outside agent of the first', { timeout: 120_000 }, async () => {
  const { cli, model } = await createWorld();
  const env = ['--env', `TROUPE_HOME=${cli.homeDir}`, '--env', 'TROUPE_PERMISSION_MODE=ask'];
  await cli.run([
    'agents',
    'add',
    'second',
    ...env,
    '--',
    process.execPath,
    built.cli,
    'acp',
    '--profile',
    'second',
  ]);
  const clientInfo = { instanceId: 'app', instanceSecret: 's'.repeat(32) };
  const client = await connectClient({ homeDir: cli.homeDir, profile: 'default', clientInfo, env: cli.env });
  onTestFinished(() => client.disconnect());
  const { projectId } = await client.projects.register(cli.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId, settings: { permissionMode: 'ask' } });
  const { until } = await watch(client, sessionId);

  const write = { name: 'write', input: { path: 'a.txt', content: 'Hello\n' } };
  model.script({ reasoning: 'Easy.', tools: [write] }, { text: 'Written.' }, { text: 'Half', hold: never });
  const task = { requestId: 'a', taskName: 'write', objective: 'Write a.txt.', registrationId: 'second' };
  const { runId, actorPath } = await client.agents.spawn(sessionId, task);
  const asked = await until(({ interactions }) => interactions[0]);
  expect(asked.options).toMatchObject({ toolName: 'second:edit', diff: expect.stringContaining('+Hello') });
  expect(cli.has('a.txt')).toBe(false);
  await client.interactions.respond(asked.requestId, allowOnce);
  expect(await client.runs.await(runId)).toMatchObject({
    phase: 'completed',
    result: { text: expect.stringMatching(/^Written\.\s+> 1 file changed/) },
  });
  expect(cli.read('a.txt')).toBe('Hello\n');

  await client.agents.followup(sessionId, { requestId: 'b', actorPath, objective: 'More.' });
  const inside = await watch(client, asked.agent!.sessionId);
  await inside.until(({ items }) => items.at(-1)?.text === 'Half');
  expect(
    inside
      .view()
      .items.map(({ type }) => type)
      .join(' '),
    // The second Host's receipt is a message of its own.
  ).toBe('user thinking tool assistant assistant user assistant');
  expect(model.requests[2].messages.slice(-2).map(textOf)).toEqual(['Written.', 'More.']);
  expect(await client.statistics.read(sessionId)).toMatchObject({ operationCount: 2, requestCount: 0 });

  // The Exit stops the work in the second Host, and spares that Host, which others may be using.
  await client.lifecycle.requestExit({ requestId: 'bye' });
  await expect
    .poll(() => client.lifecycle.readExit('bye'), { timeout: 20_000 })
    .toMatchObject({ cleanup: { state: 'succeeded' }, operationIds: [expect.any(String)] });
  const second = await connectClient({ homeDir: cli.homeDir, profile: 'second' });
  onTestFinished(() => second.disconnect());
  const { sessions } = await second.sessions.list();
  expect((await second.inspect.runs(sessions[0].id)).runs[0].phase).toBe('interrupted');
});
