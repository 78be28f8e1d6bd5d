// Each limit at its value and just past it, in a real daemon with a small heap. The values are spelled out, since they are promised.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { protocolVersion } from '../../src/contract/index.ts';
import { gate, useWorld } from '../cli/world.ts';
import { startDaemon } from '../proof/daemon.ts';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { past, png, pngOf } from '../support/requests.ts';

vi.setConfig({ testTimeout: 120_000 });
const MiB = 2 ** 20;
const built = useBuild();
const createWorld = useWorld(built);
const times = <Value>(length: number, make: (index: number) => Value) =>
  Array.from({ length }, (_, index) => make(index));

async function openCapped(heapMiB: number) {
  const { cli, model, connect } = await createWorld({ providers: { local: { contextWindow: 1e8 } } });
  Object.assign(cli.env, { NODE_OPTIONS: `--max-old-space-size=${heapMiB}` });
  const daemon = await startDaemon(cli, built);
  const client = await connect();
  const { projectId } = await client.projects.register(cli.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const submit = (text: string, more = {}) =>
    client.inputs.submit({ sessionId, inputId: randomUUID(), text, ...more });
  // A client would wait for ever on a Host that ran out of memory.
  void daemon.done.then(() => client.disconnect());

  /** Starts a Run that lasts until `end` is called. */
  async function hold() {
    const held = gate();
    model.script({ hold: held });
    const { runId } = await submit('first');
    await vi.waitFor(() => expect(model.requests).toHaveLength(1), { timeout: 30_000 });
    const end = () => {
      held.open();
      return client.runs.await(runId);
    };
    return { runId, end };
  }

  /** A connection without the SDK, which would refuse some frames by itself. */
  async function dial() {
    const { endpoint, token } = cli.host();
    const socket = new WebSocket(endpoint, { headers: { authorization: `Bearer ${token}` } });
    onTestFinished(() => socket.terminate());
    await once(socket, 'open');
    const waiting = new Map<number, (answer: any) => void>();
    socket.on('message', (data) => {
      const { id, result, error } = JSON.parse(String(data));
      waiting.get(id)?.(error ? { ...error.data, message: error.message } : result);
    });
    const call = (method: string, params: object = {}, bytes = 0) =>
      new Promise<any>((resolve) => {
        const id = waiting.size;
        waiting.set(id, resolve);
        socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }).padEnd(bytes));
      });
    await call('host.hello', { protocolVersion });
    return { socket, call };
  }
  return { client, sessionId, model, submit, hold, dial };
}

test('a frame: 32 MiB, 64 levels and 100,000 values', async () => {
  const { call } = await (await openCapped(128)).dial();
  const served = { busy: false };
  expect(await call('host.status', {}, 32 * MiB)).toMatchObject(served);
  expect(await call('host.status', {}, 32 * MiB + 1)).toMatchObject(past('too_large', 'frameBytes'));

  // The frame is one of the levels, and six of the values with this list.
  const nested = (depth: number) => (depth > 1 ? { a: nested(depth - 1) } : {});
  const read = { code: 'invalid_params', message: expect.stringContaining('Unknown param') };
  expect(await call('host.status', nested(63))).toMatchObject(read);
  expect(await call('host.status', nested(64))).toMatchObject(past('too_large', 'jsonDepth'));
  const listing = (values: number) => ({ list: Array(values - 6).fill(0) });
  expect(await call('host.status', listing(100_000))).toMatchObject(read);
  for (const values of [100_001, 8_000_000]) {
    expect(await call('host.status', listing(values))).toMatchObject(past('too_large', 'jsonValues'));
  }
});

test('a connection: 256 calls and 40 MiB in flight', async () => {
  const { hold, dial } = await openCapped(128);
  const { runId, end } = await hold();
  const [many, large] = [await dial(), await dial()];
  const waits = [
    ...times(256, () => many.call('runs.await', { runId })),
    ...times(10, () => large.call('runs.await', { runId }, 4 * MiB)),
  ];
  expect(await many.call('host.status')).toMatchObject(past('overloaded', 'callsInFlight'));
  expect(await large.call('host.status')).toMatchObject(past('overloaded', 'inFlightLength'));
  await end();
  expect(new Set((await Promise.all(waits)).map(({ phase }) => phase))).toEqual(new Set(['completed']));
  for (const { call } of [many, large]) expect(await call('host.status')).toMatchObject({ busy: false });
});

test('a ring of 2 MiB, and 16 MiB unread', async () => {
  const { client, sessionId, dial } = await openCapped(128);
  const note = (count: number) =>
    Promise.all(times(count, () => client.sessions.appendNotice(sessionId, { content: 'x'.repeat(32_000) })));
  const { socket, call } = await dial();
  const { anchor } = await call('sessions.subscribe', { sessionId });
  const [{ id: itemId }] = await note(64);
  expect((await call('sessions.subscribe', { sessionId, anchor })).mode).toBe('stream_resume');
  await note(2);
  expect((await call('sessions.subscribe', { sessionId, anchor })).mode).toBe('persistent_fallback');

  /** About 2 MiB each. */
  const leaveUnread = async (pages: number) => {
    socket.pause();
    const reads = times(2 * pages, () => call('sessions.readHistory', { sessionId }));
    await client.sessions.readItem(sessionId, itemId);
    return reads;
  };
  const reads = await leaveUnread(7);
  socket.resume();
  expect((await Promise.all(reads)).map(({ items }) => items.length)).toEqual(times(14, () => 32));
  await leaveUnread(25);
  await vi.waitFor(async () => expect((await client.host.status()).clients).toBe(1), { timeout: 60_000 });
  expect((await (await dial()).call('sessions.subscribe', { sessionId, anchor })).view.items).toHaveLength(8);
});

test('an Input of 4 MiB, and a queue of 32 MiB', async () => {
  const { client, sessionId, model, submit, hold } = await openCapped(256);
  const { end } = await hold();
  const texts = times(8, (index) => String(index).repeat(4 * MiB));
  await expect(submit(`${texts[0]}.`)).rejects.toMatchObject(past('too_large', 'inputTextBytes'));
  for (const text of texts) await submit(text, { inputId: text[0] });
  await expect(submit('.')).rejects.toMatchObject(past('overloaded', 'queuedLength'));
  await end();
  const { runId } = await client.inputs.read(sessionId, '7');
  expect((await client.runs.await(runId)).phase).toBe('completed');
  const said = model.requests[1].messages.slice(-8).map(textOf);
  expect(said.map((text, index) => text === texts[index])).toEqual(times(8, () => true));
});

test('a history of the longest Inputs is paged and rewound without being held', async () => {
  const { client, sessionId } = await openCapped(96);
  for (let count = 0; count < 16; count++) {
    await client.sessions.appendNotice(sessionId, { content: 'x'.repeat(4 * MiB) });
  }
  const { items } = await client.sessions.readHistory(sessionId);
  expect(items.map(({ totalLength }) => totalLength)).toEqual(times(16, () => 4 * MiB));
  const { historyBoundary } = items[14];
  const moved = await client.sessions.rewindSession(sessionId, {
    historyBoundary,
    expectedHead: items[15].id,
  });
  expect(moved.head).toBe(items[14].id);
});

test('an image of 10 MiB, 100 to an Input, and the newest 16 MiB to the model', async () => {
  const { client, sessionId, model, submit } = await openCapped(256);
  const show = async (attachments) => client.runs.await((await submit('look', { attachments })).runId);
  await expect(show([pngOf(10 * MiB + 1)])).rejects.toMatchObject(past('too_large', 'imageBytes'));
  await expect(show(times(101, () => png))).rejects.toMatchObject(past('too_large', 'imagesPerInput'));
  const [first, second] = [pngOf(10 * MiB, 1), pngOf(10 * MiB, 2)];
  // Each of these fits as it is, and three fill a request.
  const heavy = [1, 2, 3, 4].map((fill) => pngOf(3_700_000, fill));
  for (const images of [times(100, () => png), [first], [second, first], heavy]) {
    expect((await show(images)).phase).toBe('completed');
  }
  const counts = model.requests.map(({ messages }) =>
    messages.filter(({ role }) => role === 'user').map(({ content }) => [content].flat().length - 1),
  );
  expect(counts).toEqual([[100], [49, 1], [49, 1, 2], [0, 0, 0, 3]]);

  const { items } = await client.sessions.readHistory(sessionId);
  const { path } = items[2].attachments[0];
  const read = await Promise.all(times(4, () => client.sessions.readAttachment(sessionId, path)));
  expect(read.map(({ data }) => data === first.data)).toEqual(times(4, () => true));
});

test("50,000 characters of a tool's output to the model, and 16 MiB kept", async () => {
  const { client, sessionId, model, submit } = await openCapped(192);
  const printing = (bytes: number) => ({
    name: 'bash',
    input: { command: `printf '<'; head -c ${bytes - 2} /dev/zero | tr '\\0' x; printf '>'` },
  });
  // The rest of the 50,000 is kept for how the command ended.
  model.script({ tools: [printing(47_000), printing(15 * MiB), printing(100 * MiB)] });
  await client.runs.await((await submit('go')).runId);
  const [whole, ...cut] = model.requests[1].messages.slice(-3).map(textOf);
  expect(whole).toContain(`<${'x'.repeat(46_998)}>`);
  for (const text of cut) {
    expect(text.length).toBeLessThanOrEqual(50_000);
    expect(text).toMatch(/^\[Too long.*\]\n<x+\n\[….*…\]\nx+>/);
  }
  const { items } = await client.sessions.readHistory(sessionId);
  const page = (index: number) => client.sessions.readItem(sessionId, items[index].id, { part: 'output' });
  expect((await page(2)).totalLength).toBe(15 * MiB + '\n[Exit code 0.]'.length);
  for (const { totalLength } of await Promise.all(times(8, () => page(3)))) {
    expect(16 * MiB - totalLength).toBeOneOf(times(100, (short) => 49_950 + short));
  }
});

test('1,000 queued Inputs, and 200 requests a Run', async () => {
  const { client, sessionId, model, submit, hold } = await openCapped(96);
  const { end } = await hold();
  const ids = times(1000, String);
  for (let at = 0; at < 1000; at += 250) {
    await Promise.all(ids.slice(at, at + 250).map((inputId) => submit(inputId, { inputId })));
  }
  await expect(submit('more')).rejects.toMatchObject(past('overloaded', 'queuedInputs'));
  const stepOf = (at: number) => ({ todos: [{ content: `Step ${at}`, status: 'pending' }] });
  model.script(...times(201, (at) => ({ tools: [{ name: 'todo_write', input: stepOf(at) }] })));
  await end();
  const { error } = await client.runs.await((await client.inputs.read(sessionId, '999')).runId);
  expect(error).toMatchObject({ kind: 'max_iterations', message: expect.stringContaining('200') });
  expect(model.requests).toHaveLength(1 + 200);
  expect(model.requests[1].messages.slice(-1000).map(textOf)).toEqual(ids);
});
