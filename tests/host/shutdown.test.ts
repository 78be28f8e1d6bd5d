import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, lastingCommand, openDaemon, pidIn, runs } from '../proof/endings.ts';
import { useBuild } from '../support/built.ts';
import { allowOnce, gate, watch } from '../support/host.ts';

const built = useBuild();

test('SIGTERM stops the work in hand, stores how it ended, and leaves a question for the next Host', async () => {
  const { model, cli, daemon, client, connect, start, projectId } = await openDaemon(built);
  const begin = async (sessionId, reply, settings = {}) => {
    model.script(reply);
    await client.sessions.create({ projectId, sessionId, settings });
    const { until } = await watch(client, sessionId);
    const { runId } = await client.inputs.submit({ sessionId, inputId: 'first', text: 'go' });
    await until(({ items }) => items[1]?.text || items[1]?.tool);
    return runId;
  };
  const streaming = await begin('streaming', { text: 'Half of', hold: gate() });
  await client.inputs.submit({ sessionId: 'streaming', inputId: 'queued', text: 'later' });
  const write = { name: 'write', input: { path: 'new.txt', content: 'approved' } };
  const asking = await begin('asking', { tools: [write] }, { permissionMode: 'ask' });
  const job = { name: 'bash', input: { command: lastingCommand('job'), background: true } };
  const working = await begin('working', {
    tools: [job, { name: 'bash', input: { command: lastingCommand('pid') } }],
  });
  const pids = [await pidIn(cli, 'job'), await pidIn(cli, 'pid')];
  await eventually(async () => expect(await client.interactions.list({})).toHaveLength(1));
  const [asked] = await client.interactions.list({});

  daemon.child.kill('SIGTERM');
  expect((await daemon.done).code).toBe(0);
  expect(pids.filter(runs)).toEqual([]);
  expect(existsSync(join(cli.homeDir, 'profiles/default/host.json'))).toBe(false);

  await start();
  const again = await connect();
  for (const runId of [streaming, working]) expect((await again.runs.read(runId)).phase).toBe('interrupted');
  const view = (await watch(again, 'streaming')).view();
  expect(view.items.at(-1)).toMatchObject({ text: 'Half of', partial: true });
  expect(view.queue).toMatchObject([{ inputId: 'queued', parked: true }]);
  expect(model.requests).toHaveLength(3);
  expect(await again.interactions.respond(asked.requestId, allowOnce)).toEqual({ accepted: true });
  expect((await again.runs.await(asking)).phase).toBe('completed');
  expect(cli.read('new.txt')).toBe('approved');
});

test('a daemon that finds its database damaged says where it is and what to do, and changes nothing', async () => {
  const { cli, daemon, client } = await openDaemon(built);
  await client.disconnect();
  daemon.child.kill('SIGTERM');
  await daemon.done;
  const folder = join(cli.homeDir, 'profiles/default');
  expect(readdirSync(folder)).not.toContain('troupe.db-wal');
  const path = join(folder, 'troupe.db');
  const damaged = readFileSync(path).fill('damage', 0, 4096);
  writeFileSync(path, damaged);

  const { code, stderr } = await cli.run(['daemon', 'start']);
  expect(code).not.toBe(0);
  expect(stderr).toContain(path);
  expect(stderr).toContain('move it away');
  expect(readFileSync(path).equals(damaged)).toBe(true);
});
