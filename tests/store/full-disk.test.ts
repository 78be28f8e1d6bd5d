import { expect, test } from 'vitest';
import type { CommitHook } from '../../src/store/store.ts';
import { openWorld } from '../proof/endings.ts';
import { readStored } from '../proof/stored.ts';
import { gate, watch } from '../support/host.ts';

/** SQLite itself refuses to grow the file, with the error that a full disk gives. */
async function openFullable(script) {
  const disk = { isFull: false };
  const commitHook: CommitHook = async (commit, writer) => {
    // A limit below the file's size is taken as that size.
    await writer.script(`PRAGMA max_page_count = ${disk.isFull ? 1 : 1e9}`);
    return commit();
  };
  return { ...(await openWorld(script, { host: { commitHook } })), disk };
}

test('a full disk refuses what it cannot store, reads go on, and so does the Session once there is room', async () => {
  const host = await openFullable([{ text: 'Before.' }, { text: 'After.' }]);
  const { client, sessionId } = host;
  await host.say('first');
  host.disk.isFull = true;
  const big = { sessionId, inputId: 'big', text: 'word '.repeat(50_000) };

  await expect(client.inputs.submit(big)).rejects.toMatchObject({
    code: 'store_failed',
    message: expect.stringMatching(/troupe\.db.*Free some disk space/),
  });
  expect(await client.inputs.read(sessionId, 'big')).toBeNull();
  expect(host.model.requests).toHaveLength(1);
  const texts = ({ items }) => items.map(({ text }) => text);
  expect(texts(await client.sessions.readHistory(sessionId))).toEqual(['first', 'Before.']);
  expect(texts((await watch(await host.connect(), sessionId)).view())).toEqual(['first', 'Before.']);
  expect((await client.sessions.list({})).sessions).toHaveLength(1);

  host.disk.isFull = false;
  expect((await client.runs.await((await client.inputs.submit(big)).runId)).phase).toBe('completed');
  expect((await readStored(host.homeDir)).damage).toEqual([]);
});

test('as the disk fills, exactly the Inputs that were acknowledged are stored', async () => {
  const host = await openFullable([{ hold: true }]);
  await host.submit('first');
  await host.model.request(1);
  host.disk.isFull = true;
  const answers = await Promise.allSettled(
    Array.from({ length: 40 }, (_, n) => host.submit('word '.repeat(1 + n * 9))),
  );

  const acknowledged = answers.flatMap(({ value }) => value?.inputId ?? []);
  expect(new Set(answers.flatMap(({ reason }) => reason?.code ?? []))).toEqual(new Set(['store_failed']));
  const { inputs, damage } = await readStored(host.homeDir);
  const stored = inputs.filter(({ input }) => input.text !== 'first').map(({ input }) => input.inputId);
  expect(stored.sort()).toEqual(acknowledged.sort());
  expect(damage).toEqual([]);
});

test('a reply that does not fit is never a success, and no tool of it starts', async () => {
  const hold = gate();
  const tools = [{ name: 'deaf', input: {} }];
  const host = await openFullable([{ text: 'word '.repeat(50_000), tools, hold }, { text: 'After.' }]);
  const { runId } = await host.submit('go');
  await host.model.request(1);
  host.disk.isFull = true;
  const waiting = host.client.runs.await(runId).catch((error) => error);
  await host.client.host.status();
  hold.open();
  expect((await waiting).code).toBe('store_failed');

  host.disk.isFull = false;
  expect((await host.client.runs.await(runId)).phase).toBe('unknown');
  expect((await host.say('again')).phase).toBe('completed');
  expect(host.deaf.calls).toBe(0);
});
