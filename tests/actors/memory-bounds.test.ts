// What all of a Host's Sessions together may make it hold.
import { expect, test } from 'vitest';
import { KiB } from '../../src/contract/limits.ts';
import { allowOnce, gate, openHost, watch } from '../support/host.ts';
import { imageOf, plain } from '../support/images.ts';
import { withLimits } from '../support/limits.ts';

const long = (start: string) => start.padEnd(30_000, ' word');
const tight = { contextsLength: 40_000, smallContextLength: 1000, contextNoticeMs: 1 };

async function openMany(script) {
  const h = await openHost({ script });
  const create = async () => (await h.client.sessions.create({ projectId: h.projectId })).id;
  return { ...h, create };
}

test('a large request waits for room and says so, a small one passes, and Stop ends a wait', async () => {
  withLimits(tight);
  const held = gate();
  const h = await openMany(({ messages }) => ({ text: 'ok', hold: /^first/.test(messages[0].text) && held }));
  const first = await h.submit(long('first'));
  await h.model.request(1);
  async function wait(text: string) {
    const sessionId = await h.create();
    const { until } = await watch(h.client, sessionId);
    const { runId } = await h.submit(long(text), { sessionId });
    await until(({ items }) => items.some((it) => it.text.startsWith('This turn waits')));
    return runId;
  }
  const [stopped, waiting] = [await wait('stopped'), await wait('waiting')];

  expect(await h.say('small', { sessionId: await h.create() })).toMatchObject({ phase: 'completed' });
  await h.client.runs.stop(stopped);
  expect(await h.client.runs.await(stopped)).toMatchObject({ phase: 'interrupted' });
  expect(h.model.requests).toHaveLength(2);
  held.open();
  for (const runId of [first.runId, waiting])
    expect(await h.client.runs.await(runId)).toMatchObject({ phase: 'completed' });
  expect(h.model.requests.map(({ messages }: any) => messages[0].text.slice(0, 5))).toEqual([
    'first',
    'small',
    'waiti',
  ]);
});

test.each([
  ['text', async () => [long('more'), {}]],
  ['an image', async () => ['more', { attachments: [await imageOf(plain(8, 8).png())] }]],
])('a message with %s that joins a Run waits for room too', async (_, messageOf) => {
  withLimits(tight);
  const [held, replied] = [gate(), gate()];
  const read = { name: 'read', input: { path: '.' } };
  const h = await openMany([{ tools: [read], hold: replied }, { text: 'ok', hold: held }, { text: 'ok' }]);
  const { runId } = await h.submit('small');
  await h.model.request(1);
  await h.submit(long('first'), { sessionId: await h.create() });
  await h.model.request(2);
  const [text, more] = await messageOf();
  await h.submit(text, { delivery: 'steer', targetRunId: runId, ...more });
  replied.open();
  const { until } = await watch(h.client, h.sessionId);
  await until(({ items }) => items.some((it) => it.text.startsWith('This turn waits')));
  expect(h.model.requests).toHaveLength(2);
  held.open();
  expect(await h.client.runs.await(runId)).toMatchObject({ phase: 'completed' });
  expect(h.model.requests[2].messages.at(-1).text).toBe(text);
});

test('a Run that waits for a person holds no room, and its context comes back the same', async () => {
  withLimits(tight);
  const ask = { name: 'write', input: { path: 'a', content: 'b' } };
  const h = await openMany([{ tools: [ask] }, { text: 'other' }, { text: 'done' }]);
  await h.client.sessions.updateSettings(h.sessionId, { permissionMode: 'ask' });
  const { runId } = await h.submit(long('first'), { attachments: [await imageOf(plain(8, 8).png())] });
  const { requestId } = await h.pending();
  expect(await h.say(long('other'), { sessionId: await h.create() })).toMatchObject({ phase: 'completed' });

  await h.client.interactions.respond(requestId, allowOnce);
  expect(await h.client.runs.await(runId)).toMatchObject({ phase: 'completed' });
  const [before, , after] = h.model.requests;
  expect(after.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
  expect(after.messages[0]).toEqual(before.messages[0]);
});

test('idle Sessions make room for others at once, and watched ones lead to a refusal', async () => {
  withLimits({ sessionsLength: 3 * 128 * KiB });
  const h = await openMany(() => ({ text: 'ok' }));
  const ids = [];
  while (ids.length < 5) {
    ids.push(await h.create());
    expect(await h.say('hello', { sessionId: ids.at(-1) })).toMatchObject({ phase: 'completed' });
  }
  const watchers = [await watch(h.client, ids[0]), await watch(h.client, ids[1])];
  const full = { code: 'overloaded', details: { limit: 'sessionsLength' } };
  await expect(h.submit('again', { sessionId: ids[2] })).rejects.toMatchObject(full);
  await expect(h.submit('x'.repeat(200 * KiB))).rejects.toMatchObject(full);
  expect(await h.say('a loaded Session goes on')).toMatchObject({ phase: 'completed' });

  await watchers[0].close();
  await h.client.sessions.appendNotice(ids[0], { content: 'after the unsubscription' });
  expect(await h.say('again', { sessionId: ids[2] })).toMatchObject({ phase: 'completed' });
  expect(h.model.requests.at(-1).messages).toHaveLength(3);
});
