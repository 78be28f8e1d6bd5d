import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { limits } from '../../src/contract/limits.ts';
import { chunk } from '../support/mock-model.ts';
import { createWorld, gate, until } from './world.ts';

const texts = (view) => view.items.map((item) => item.text);
const isEvents = (message) => message.method === 'session.events';
const added = (seen) => seen.events.filter(({ type }) => type === 'entry_added').map(({ item }) => item.text);

test('observers share one subscription, which ends with the last of them', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  const [first, second] = await Promise.all([w.watch(client), w.watch(client)]);
  const third = await w.watch(client);
  first.close();
  w.model.script({ text: 'streamed' });
  await w.say('hello', client);

  expect(first.views).toHaveLength(1);
  expect(third.view).toBe(second.view);
  expect(added(second)).toEqual(['hello', 'streamed']);
  expect(line.count('sessions.unsubscribe')).toBe(0);
  for (const seen of [second, third]) seen.close();
  expect([line.count('sessions.subscribe'), line.count('sessions.unsubscribe')]).toEqual([1, 1]);
  expect(third.statuses).toEqual(['live', 'closed']);
});

test('an unknown Session is not found, and a deleted one closes', async () => {
  const w = await createWorld();
  await expect(w.client.sessions.observe('nope', () => {})).rejects.toMatchObject({ code: 'not_found' });
  const seen = await w.watch();
  await (await w.connect()).sessions.delete(w.sessionId);
  await until(() => seen.statuses.includes('closed'));
});

test('a callback that throws harms no other, and unknown notifications are ignored', async () => {
  const w = await createWorld();
  const shown = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => shown.mockRestore());
  const line = w.line();
  line.tap = (message) => [{ jsonrpc: '2.0', method: 'future.thing' }, message];
  const client = await w.connect({ transport: line });
  const fail = () => {
    throw new Error('a bug of the app');
  };
  await client.sessions.observe(w.sessionId, fail, { onEvent: async () => fail(), onStatus: fail });
  const seen = await w.watch(client);
  await w.say('hello', client);
  expect(texts(seen.view)).toEqual(['hello', 'ok']);
  expect(new Set(shown.mock.calls.map(([, error]) => error.message))).toEqual(new Set(['a bug of the app']));
  await client.disconnect();
});

test('events that overtake the reply to a subscription are kept', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  let reply;
  line.tap = (message) => {
    if (!message.result?.anchor) return isEvents(message) ? [message, message, reply] : [message];
    reply = message;
    return [];
  };
  const watching = w.watch(client);
  await until(() => reply);
  await w.client.sessions.appendNotice(w.sessionId, { content: 'early' });
  expect(texts((await watching).view)).toEqual(['early']);
  expect(line.count('sessions.subscribe')).toBe(1);
});

test('a gap in the numbers is mended', async () => {
  const w = await createWorld();
  const line = w.line();
  const seen = await w.watch(await w.connect({ transport: line }));
  line.tap = (message) => (isEvents(message) && JSON.stringify(message).includes('lost') ? [] : [message]);
  for (const content of ['lost', 'next']) await w.client.sessions.appendNotice(w.sessionId, { content });
  await until(() => seen.view.items.length === 2 && seen.statuses.at(-1) === 'live');
  expect(added(seen)).toEqual(['lost', 'next']);
  expect(seen.statuses).toEqual(['live', 'interrupted', 'live']);
});

test('a reloading Session is subscribed to again, until its store works', async () => {
  const w = await createWorld();
  const line = w.line();
  const client = await w.connect({ transport: line });
  const seen = await w.watch(client);
  let failures = 2;
  line.tap = (message) => {
    const { jsonrpc, id, result } = message;
    const params = { sessionId: w.sessionId, reason: 'reloading' };
    if (isEvents(message)) return [{ jsonrpc, method: 'session.closed', params }];
    if (result?.anchor && failures-- > 0) return [{ jsonrpc, id, error: { data: { code: 'store_failed' } } }];
    return [message];
  };
  await w.client.sessions.appendNotice(w.sessionId, { content: 'meanwhile' });
  await until(() => seen.view.items.length === 1);
  expect(seen.statuses).toEqual(['live', 'interrupted', 'live']);
  expect(failures).toBe(-1);
});

test.each(['the same Host', 'a restarted Host'])(
  'a client that drops in mid-stream and returns to %s sees the end, with no gap and no spinner',
  async (where) => {
    const w = await createWorld();
    const line = w.line();
    const seen = await w.watch(await w.connect({ transport: line }));
    const hold = gate();
    w.model.script(
      { text: 'so far', hold, tools: [{ name: 'glob', input: { pattern: '*' } }] },
      { text: 'the end' },
    );
    const { runId } = await w.submit('go');
    await until(() => texts(seen.view).includes('so far'));
    line.cut();
    hold.open();
    await w.client.runs.await(runId);
    if (where === 'a restarted Host') await w.stop().then(w.start);
    line.mend();

    await until(() => seen.statuses.length === 3);
    expect(seen.view).toEqual((await w.watch()).view);
    expect(seen.view.activity).toEqual({ state: 'idle' });
    expect(seen.view.items.filter((item) => item.streaming)).toEqual([]);
    expect(added(seen)).toEqual(['go', 'so far', expect.any(String), 'the end']);
  },
);

test('a subscriber that stops reading is cut off, and resyncs', { timeout: 120_000 }, async () => {
  const w = await createWorld();
  const line = w.line();
  const sends = vi.spyOn(WebSocket.prototype, 'send');
  const client = await w.connect({ transport: line });
  const socket = sends.mock.contexts[0] as WebSocket;
  sends.mockRestore();
  const seen = await w.watch(client);
  const { clients } = await w.client.host.status();

  socket.pause();
  // Each takes six bytes on the wire, so the cap is soon reached.
  const content = '\x01'.repeat(limits.itemLength);
  for (let sent = 0; (await w.client.host.status()).clients === clients; sent += content.length * 6 * 20) {
    expect(sent).toBeLessThan(3 * limits.unreadBytes);
    await Promise.all(
      Array.from({ length: 20 }, () => w.client.sessions.appendNotice(w.sessionId, { content })),
    );
  }
  w.model.script({ chunks: [chunk({ content: 'the end' }), chunk({}, 'stop')] });
  await w.say('go');
  socket.resume();

  await until(() => texts(seen.view).at(-1) === 'the end' && seen.statuses.length === 3);
  expect(seen.view).toEqual((await w.watch()).view);
});
