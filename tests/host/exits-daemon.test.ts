import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectClient, readClientExits } from '../../src/client/node.ts';
import { eventually, identity, lastingCommand, openDaemon, pidIn, runs } from '../proof/endings.ts';
import { useBuild } from '../support/built.ts';

const built = useBuild();
const me = identity('me');
const exit = { requestId: 'exit', shutdownHost: true };

test('the last client ends the Host, and reads that it did with no Host running', async () => {
  const { model, cli, profile, daemon, client, connect, start, sessionId } = await openDaemon(built, me);
  model.script({ tools: [{ name: 'bash', input: { command: lastingCommand('pid') } }] });
  const { runId } = await client.inputs.submit({ sessionId, inputId: 'one', text: 'go' });
  const pid = await pidIn(cli, 'pid');

  expect((await client.lifecycle.requestExit(exit)).host.state).toBe('accepted');
  expect((await daemon.done).code).toBe(0);
  const succeeded = { cleanup: { state: 'succeeded' }, host: { state: 'succeeded' }, runIds: [runId] };
  expect(await readClientExits({ ...profile, ...me })).toMatchObject([
    { ...succeeded, replacementRunning: false },
  ]);
  expect(runs(pid)).toBe(false);
  expect(existsSync(join(cli.homeDir, 'profiles/default/host.json'))).toBe(false);

  await client.disconnect();
  await start();
  const again = await connect();
  expect(await again.lifecycle.requestExit(exit)).toMatchObject({ ...succeeded, replacementRunning: true });
  expect(await readClientExits({ ...profile, ...me })).toMatchObject([
    { ...succeeded, replacementRunning: true },
  ]);
  const next = await again.inputs.submit({ sessionId, inputId: 'two', text: 'The new Host stays.' });
  expect((await again.runs.await(next.runId)).phase).toBe('completed');
});

test('a protected Host ends when the request is repeated after the other client has gone', async () => {
  const { cli, profile, daemon, client } = await openDaemon(built, me);
  const other = await connectClient(profile);
  expect((await client.lifecycle.requestExit(exit)).host.state).toBe('protected');
  await other.disconnect();
  await eventually(async () => expect((await client.host.status()).clients).toBe(1));
  expect(runs(cli.host().pid)).toBe(true);

  await client.lifecycle.requestExit(exit);
  expect((await daemon.done).code).toBe(0);
  expect(await readClientExits({ ...profile, ...me })).toMatchObject([{ host: { state: 'succeeded' } }]);
});

test('a pending Exit whose Host was killed reads unknown, although the process is gone', async () => {
  const { model, cli, profile, daemon, client, start, sessionId } = await openDaemon(built, me);
  model.script({ tools: [{ name: 'bash', input: { command: `trap '' TERM; ${lastingCommand('pid')}` } }] });
  await client.inputs.submit({ sessionId, inputId: 'one', text: 'go' });
  const pid = await pidIn(cli, 'pid');
  expect((await client.lifecycle.requestExit(exit)).cleanup.state).toBe('pending');
  daemon.child.kill('SIGKILL');
  await daemon.done;

  const unknown = { cleanup: { state: 'unknown' }, host: { state: 'unknown' } };
  expect(await readClientExits({ ...profile, ...me })).toMatchObject([
    { ...unknown, replacementRunning: false },
  ]);
  await start();
  expect(runs(pid)).toBe(false);
  expect(await readClientExits({ ...profile, ...me })).toMatchObject([
    { ...unknown, replacementRunning: true },
  ]);
});
