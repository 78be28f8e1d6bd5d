import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { gate, openHost, watch } from '../support/host.ts';
import { chunk } from '../support/mock-model.ts';
import { call, calling, openMock, refusal } from '../support/requests.ts';
import { openWire } from '../support/wire.ts';

test('who comes in mid-reply sees the text in flight, and ends with the same view as everyone', async () => {
  const { client, sessionId, submit, until, view, connect, model, restart } = await openHost({
    script: [
      { thinking: 'Hm.', text: 'So far', hold: true, ...calling(call('glob', { pattern: '*' })) },
      { text: 'Done.' },
    ],
  });
  const { runId } = await submit('go');
  await until(({ items }) => items[2]?.text);
  await submit('queued');
  const late = await watch(await connect(), sessionId);
  expect(late.view()).toEqual(view());
  expect(late.view().items[2]).toMatchObject({ text: 'So far', streaming: true });
  const { id } = view().items[2];

  model.release();
  await client.runs.await(runId);
  await late.until(({ session }) => session.status === 'idle');
  expect(late.view()).toEqual(view());
  expect(view().items[2]).toMatchObject({ id, text: 'So far' });
  expect(view().head).toBe(view().items.at(-1).id);
  await restart();
  expect((await watch(await connect(), sessionId)).view()).toEqual(late.view());
});

test.each([
  ['150 items', 160, 10, 150],
  ['262,144 units', 10, 40_000, 8],
])('a view keeps the newest %s, live and when loaded', async (_, count, length, kept) => {
  const { client, sessionId, view, connect, restart } = await openHost();
  const texts = Array.from({ length: count }, (_, index) => `${index}`.padEnd(length, '.'));
  await Promise.all(texts.map((content) => client.sessions.appendNotice(sessionId, { content })));
  const { items } = view();
  expect(items.map(({ text, totalLength }) => [text, totalLength])).toEqual(
    texts.slice(-kept).map((text) => [text.slice(0, 32_768), length]),
  );
  await restart();
  expect((await watch(await connect(), sessionId)).view().items).toEqual(items);
});

test('an item is cut and paged between characters, never inside one', async () => {
  const text = `a${'😀'.repeat(300_000)}`;
  const { client, sessionId, say, view } = await openHost({
    script: [{ text }],
  });
  expect((await say('go')).result.text).toBe(text);
  const item = view().items[1];
  expect([item.text, item.totalLength]).toEqual([text.slice(0, limits.itemLength - 1), text.length]);

  const read = (offset?: number) => client.sessions.readItem(sessionId, item.id, { offset });
  const pages = [await read()];
  while (pages.at(-1).nextOffset) pages.push(await read(pages.at(-1).nextOffset));
  expect(pages.map((page) => page.text.isWellFormed())).toEqual([true, true, true]);
  expect(pages.map((page) => page.text).join('')).toBe(text);
  expect(new Set(pages.map(({ revision }) => revision)).size).toBe(1);
  expect((await read(2)).offset).toBe(1);
  expect((await read(text.length)).text).toBe('');
  await expect(read(text.length + 1)).rejects.toMatchObject(refusal('invalid_params', 'past the end'));
  await expect(client.sessions.readItem(sessionId, 'nothing')).rejects.toMatchObject(refusal('not_found'));
});

test('text that is still streaming can be paged, and half a character waits for its other half', async () => {
  const [start, rest] = ['x'.repeat(40_000), gate()];
  async function send(_, { onDelta }) {
    onDelta({ index: 0, type: 'assistant', text: `${start}\ud83d` });
    await rest;
    onDelta({ index: 0, type: 'assistant', text: '\ude00' });
    return { parts: [{ type: 'assistant', text: `${start}😀` }] };
  }
  const { client, sessionId, submit, until } = await openHost({
    host: { providers: { scripted: { send, model: 'halves' } } },
  });
  const { runId } = await submit('go');
  const { id, totalLength } = await until(({ items }) => items[1]?.text && items[1]);
  const read = () => client.sessions.readItem(sessionId, id, { offset: 39_999 });
  const early = await read();
  rest.open();
  await client.runs.await(runId);
  const whole = await read();
  expect([early.text, early.totalLength, totalLength]).toEqual(['x', 40_000, 40_000]);
  expect(whole.text).toBe('x😀');
  expect(whole.revision).not.toBe(early.revision);
});

test("a tool's long input and diff are left to readItem", async () => {
  const input = { path: 'a', content: 'line\n'.repeat(5000) };
  const { client, sessionId, say, view } = await openHost({
    script: [calling(call('write', input)), { text: 'ok' }],
  });
  await say('go');
  const { id, tool } = view().items[1];
  expect([tool.title, tool.input, tool.diff.length]).toEqual(['a', undefined, limits.itemDetailLength]);
  const read = async (part) => (await client.sessions.readItem(sessionId, id, { part })).text;
  expect(JSON.parse(await read('input'))).toEqual(input);
  expect((await read('diff')).match(/^\+line$/gm)).toHaveLength(5000);
});

test('events are numbered without a gap, and a reply in 2,000 chunks crosses the wire once', async () => {
  const mock = await openMock();
  const { say, sessionId, transport, view } = await openHost({
    config: { provider: 'http', providers: { http: mock.provider } },
  });
  const wire = await openWire(transport);
  const { anchor } = await wire.call('sessions.subscribe', { sessionId });
  mock.script({ chunks: [...Array(2000).fill(chunk({ content: '~~~~~~~~' })), chunk({}, 'stop')] });
  await say('go');
  await wire.call('host.status');
  const events = wire.heard.flatMap(({ params }) => params.events);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => anchor.streamSeq + 1 + index));
  expect(JSON.stringify(events).match(/~/g)).toHaveLength(16_000);
  expect(view().items[1].text).toBe('~'.repeat(16_000));
  expect(await wire.call('sessions.subscribe', { sessionId, anchor })).toMatchObject({
    mode: 'stream_resume',
    events,
  });
});
