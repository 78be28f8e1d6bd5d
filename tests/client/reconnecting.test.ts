import { expect, onTestFinished, test, vi } from 'vitest';
import { patiently } from '../../src/client/away.ts';
import { limits } from '../../src/contract/limits.ts';
import { createWorld, gate, never, until } from './world.ts';

const reaches = (client, state) => until(() => client.connection.getSnapshot().matches(state));

test('stubs take their params by position, and plumbing has none', async () => {
  const { client, sessionId, workDir } = await createWorld();
  expect((await client.sessions.update(sessionId, { title: 'Named' })).title).toBe('Named');
  expect((await client.projects.listDirectories(workDir)).path).toBe(workDir);
  await expect(client.interactions.list(sessionId as any)).rejects.toMatchObject({ code: 'invalid_params' });
  expect(client).not.toHaveProperty('leases');
  expect(client.host).not.toHaveProperty('hello');
  expect(client.connectionIdentity).toMatchObject({ clientId: client.clientId, protocolVersion: 1 });
});

test('a missing capability fails the handshake by name', async () => {
  const w = await createWorld();
  const refusal = { code: 'capability_missing', message: expect.stringContaining('telepathy') };
  await expect(w.connect({ requires: { telepathy: 1 } })).rejects.toMatchObject(refusal);
});

test('ending a wait, or disconnecting, stops no work', async () => {
  const w = await createWorld();
  const sender = await w.connect();
  const hold = gate();
  w.model.script({ text: 'done', hold });
  const { runId } = await w.submit('go', {}, sender);
  await expect(sender.runs.await(runId, { signal: AbortSignal.timeout(1) })).rejects.toThrow(/timeout/);
  const waiting = sender.runs.await(runId).catch((error) => error.code);
  await sender.disconnect();
  expect(await waiting).toBe('host_unavailable');
  await expect(sender.host.status()).rejects.toMatchObject({ code: 'host_unavailable' });
  hold.open();
  expect((await w.client.runs.await(runId)).phase).toBe('completed');
});

test('a write that was cut off is never resent, and a wait is taken up again', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  const hold = gate();
  w.model.script({ text: 'done', hold });
  const waiting = client.runs.await((await w.submit('go')).runId);

  const cutOff = w.submit('more', { inputId: 'more', delivery: 'after_run' }, client);
  line.cut();
  await expect(cutOff).rejects.toMatchObject({ code: 'outcome_unknown' });
  hold.open();
  line.mend();
  expect((await waiting).result.text).toBe('done');
  expect(await client.inputs.read(w.sessionId, 'more')).not.toBeNull();
  expect(line.count('inputs.submit')).toBe(1);
});

test('calls made while a Host restarts find the new one, in their order', async () => {
  const w = await createWorld();
  const { hostId } = w.client.connectionIdentity;
  await w.stop();
  await reaches(w.client, 'reconnecting');
  const renames = ['one', 'two', 'three'].map((title) => w.client.sessions.update(w.sessionId, { title }));
  await w.start();
  await Promise.all(renames);
  expect((await w.client.sessions.read(w.sessionId)).title).toBe('three');
  expect(w.client.connectionIdentity.hostId).not.toBe(hostId);
});

test('a wait outlasts an orderly restart of the Host', async () => {
  const w = await createWorld();
  w.model.script({ tools: [{ name: 'ask_user', input: { questions: [{ question: 'Which?' }] } }] });
  const waiting = w.client.runs.await((await w.submit('go')).runId);
  const { requestId } = await until(async () => (await w.client.interactions.list())[0]);
  await w.stop().then(w.start);
  await reaches(w.client, 'connected');
  await w.client.interactions.respond(requestId, { kind: 'question', answers: ['this'] });
  expect((await waiting).phase).toBe('completed');
});

test('a write waits only so long for the connection, and is then never sent', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  line.cut();
  await reaches(client, 'reconnecting');

  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const write = client.sessions.update(w.sessionId, { title: 'late' });
  const read = client.sessions.read(w.sessionId);
  vi.advanceTimersByTime(limits.writeWaitMs);
  vi.useRealTimers();
  await expect(write).rejects.toMatchObject({ code: 'host_unavailable' });
  line.mend();
  expect((await read).title).not.toBe('late');
  expect(line.count('sessions.update')).toBe(0);
});

test("with `whileAway: 'refuse'`, only waits and patient reads outlast an outage", async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line, whileAway: 'refuse' });
  line.cut();
  await reaches(client, 'reconnecting');
  const read = () => client.sessions.read(w.sessionId);
  const waiting = Promise.all([patiently(read), client.sessions.awaitChange({})]);
  for (const call of [read, () => client.sessions.delete(w.sessionId)])
    await expect(call()).rejects.toMatchObject({ code: 'host_unavailable' });
  line.mend();
  expect((await waiting)[0].id).toBe(w.sessionId);
  expect(line.count('sessions.delete')).toBe(0);
});

test('a read that ends every connection is given up', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  line.tap = (message) => {
    if (!Array.isArray(message.result)) return [message];
    line.cut();
    line.mend();
    return [];
  };
  await expect(client.projects.list()).rejects.toMatchObject({ details: { limit: 'readTries' } });
});

test('a refused token ends the retrying, and all that waited is told', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  const seen = await w.watch(client);
  w.model.script({ hold: never });
  const waiting = client.runs.await((await w.submit('go')).runId);
  line.token = 'revoked';
  line.cut();
  line.mend();
  await expect(waiting).rejects.toMatchObject({ code: 'unauthorized' });
  expect(client.connection.getSnapshot()).toMatchObject({
    value: 'disconnected',
    context: { error: { code: 'unauthorized' } },
  });
  expect(seen.statuses).toEqual(['live', 'interrupted', 'closed']);
});
