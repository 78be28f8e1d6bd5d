// Whatever a client sends is served or refused by name: never `internal`, never silence.
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { methods } from '../../src/contract/methods/table.ts';
import { protocolVersion } from '../../src/contract/wire.ts';
import { openHost } from '../support/host.ts';
import { call, calling } from '../support/requests.ts';
import { openWire } from '../support/wire.ts';
import { openHttp } from '../transport/world.ts';
import { damaged, oddNumber, oddText } from './arbitraries.ts';

const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'served',
    ({ code }) => code,
  );

/** A Session with more than one record of each kind. */
async function openUsed() {
  const todo = call('todo_write', { todos: [] });
  const host = await openHost({
    script: ({ messages }) => (messages.at(-1).role === 'tool' ? { text: 'ok' } : calling(todo)),
  });
  await host.say('one');
  const { runId } = await host.say('two');
  await host.client.sessions.create({ projectId: host.projectId });
  return { ...host, runId, wire: await openWire(host.transport) };
}

test('a damaged frame is answered at most once, and its connection goes on', async () => {
  const { transport, sessionId } = await openHost();
  let heard = [];
  let onProbe = () => {};
  const channel = await transport.open({
    onFrame(frame) {
      const message = JSON.parse(frame);
      if (message.id === 'probe') onProbe();
      else heard.push(message);
    },
    onClose() {},
  });
  onTestFinished(() => channel.close());
  const frameOf = (message: object) => JSON.stringify({ jsonrpc: '2.0', ...message });
  const exchange = async (frame: string) => {
    heard = [];
    channel.send(frame);
    channel.send(frameOf({ id: 'probe', method: 'sessions.read', params: { sessionId } }));
    await new Promise<void>((resolve) => (onProbe = resolve));
    return heard;
  };
  await exchange(frameOf({ id: 0, method: 'host.hello', params: { protocolVersion } }));

  const method = fc.constantFrom('host.status', '$/cancelRequest', '__proto__', 'toString', '');
  const any = fc.jsonValue({ maxDepth: 2 });
  const message = fc
    .record(
      { id: fc.oneof(fc.nat(), any), method: fc.oneof(method, any), params: any, result: any, error: any },
      { requiredKeys: [] },
    )
    .map(frameOf);
  const frames = fc.oneof(message, damaged(message), fc.json(), oddText);
  await fc.assert(
    fc.asyncProperty(frames, async (frame) => {
      const answers = await exchange(frame);
      expect(answers.length).toBeLessThanOrEqual(1);
      expect(answers[0]?.error?.data.code).not.toBe('internal');
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('params of the right kind but of any value never fail the Host or its store', async () => {
  const { wire, sessionId, projectId, runId, view, say } = await openUsed();
  const itemId = view().items[1].id;
  const known = {
    sessionId,
    projectId,
    runId,
    itemId,
    entryId: itemId,
    leafId: itemId,
    expectedRunId: runId,
  };
  const valuesFor = (key: string) => {
    if (key in known)
      return fc.oneof({ arbitrary: fc.constant(known[key]), weight: 9 }, { arbitrary: oddText, weight: 1 });
    if (/^(limit|offset|afterSeq|expectedRevision)$/.test(key)) return oddNumber;
    if (key === 'historyBoundary')
      return fc.record({ entryId: fc.constant(itemId), sourceRevision: fc.nat(2) });
    if (key === 'anchor')
      return fc.record({ epoch: oddText, streamSeq: oddNumber, persistentSeq: oddNumber });
    return oddText;
  };
  // Those that stay inside the Session, and neither wait nor end it.
  const calls = Object.entries(methods)
    .filter(([name]) => /^(sessions|inputs|inspect|statistics|interactions|memory)\./.test(name))
    .filter(([name]) => !/await|delete|compact/.test(name))
    .map(([name, { params }]) => {
      const fields = Object.entries<any>(params.shape);
      const requiredKeys = fields.flatMap(([key, schema]) =>
        schema.safeParse(undefined).success ? [] : key,
      );
      const values = Object.fromEntries(fields.map(([key]) => [key, valuesFor(key)]));
      return fc.tuple(fc.constant(name), fc.record(values, { requiredKeys }));
    });
  const codes = new Set();
  await fc.assert(
    fc.asyncProperty(fc.oneof(...calls), async ([name, params]) => {
      const code = await codeOf(wire.call(name, params));
      codes.add(code);
      expect(code).not.toBeOneOf(['internal', 'store_failed']);
    }),
    { seed: 2, numRuns: 1200 },
  );
  expect([...codes]).toEqual(expect.arrayContaining(['served', 'invalid_params', 'not_found']));
  await wire.call('runs.await', { runId: view().runs.at(-1).runId });
  expect((await say('still there?')).phase).toBe('completed');
}, 60_000);

test('a cursor that is damaged, forged or of another list gives a page or a refusal', async () => {
  const { wire, sessionId, runId } = await openUsed();
  const lists = Object.entries(methods).flatMap(([name, { params }]) =>
    'cursor' in params.shape && /^(sessions|inspect|statistics)\./.test(name) ? name : [],
  );
  const read = (list: string, cursor?: string): Promise<any> =>
    wire.call(list, { ...methods[list].params.parse({ sessionId, runId, limit: 1 }), cursor });
  const real = await Promise.all(lists.map((list) => read(list).then((it) => it.nextCursor ?? it.cursor)));
  const position = fc.oneof(
    oddNumber,
    fc.tuple(oddNumber, oddText),
    fc.record({ revision: fc.nat(1), depth: oddNumber }),
    fc.jsonValue(),
  );
  for (const [at, list] of lists.entries()) {
    const [scope] = JSON.parse(Buffer.from(real[at], 'base64url').toString());
    const forged = position.map((it) => Buffer.from(JSON.stringify([scope, it])).toString('base64url'));
    await fc.assert(
      fc.asyncProperty(fc.oneof(forged, damaged(fc.constant(real[at])), oddText), async (cursor) => {
        expect(await codeOf(read(list, cursor))).toBeOneOf(['served', 'invalid_params', 'resync_required']);
      }),
      { seed: 3 },
    );
    const codes = await Promise.all(real.map((cursor) => codeOf(read(list, cursor))));
    expect(codes).toEqual(lists.map((other) => (other === list ? 'served' : 'invalid_params')));
  }
}, 60_000);

test('after any Last-Event-ID a stream catches up, and goes on', async () => {
  const { client, sessionId, say, listen } = await openHttp({ script: [{ text: 'ok' }] });
  await say('one');
  const first = await listen();
  const { id } = await first.until(({ event }) => event === 'view');
  const epoch = id.split(':')[0];
  const number = fc.oneof(fc.nat(40), oddNumber);
  const ids = fc
    .oneof(
      damaged(fc.constant(id)),
      fc.tuple(fc.constantFrom(epoch, `${epoch}x`), number, number).map((parts) => parts.join(':')),
    )
    .map((text) => text.replace(/[^ -~]/g, '?'));
  const streams = await Promise.all(fc.sample(ids, { seed: 4, numRuns: 100 }).map((each) => listen(each)));
  const notice = await client.sessions.appendNotice(sessionId, { content: 'last' });
  for (const { heard, until } of streams) {
    await until(({ data }) => data.id === notice.id || data.head === notice.id);
    const numbers = heard.flatMap(({ data }) => data.seq ?? []);
    expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b));
  }
}, 60_000);
