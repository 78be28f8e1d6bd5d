// The values are spelled out, since they are promised to users.
import { expect, test } from 'vitest';
import { openHost } from '../support/host.ts';
import { call, calling, past, png, pngOf, refusal, resultsIn } from '../support/requests.ts';

const MiB = 2 ** 20;
const returning = (text: string) => ({
  tools: [{ name: 'big', description: '', inputSchema: { type: 'object' }, run: () => text }],
});

test('text of 4 MiB is taken, and a byte more is not', async () => {
  const { client, sessionId, submit, model, view } = await openHost({ script: [{ hold: true }] });
  await submit('first');
  await model.request(1);
  const text = 'é'.repeat(2 * MiB);
  const refused = past('too_large', 'inputTextBytes');
  await expect(submit(`${text}.`, { inputId: 'a' })).rejects.toMatchObject(refused);
  await expect(client.sessions.appendNotice(sessionId, { content: `${text}.` })).rejects.toMatchObject(
    refused,
  );
  await submit(text, { inputId: 'a' });
  expect(view().queue).toMatchObject([{ text: text.slice(0, 1024), totalLength: text.length }]);
  expect((await client.inputs.withdraw(sessionId, 'a')).text === text).toBe(true);
});

test("a person's answer is bounded as an Input is, and the model gets its head and tail", async () => {
  const { client, submit, pending, model } = await openHost({
    script: [calling(call('read', { path: '../a' })), { text: 'ok' }],
  });
  await submit('go');
  const { requestId } = await pending();
  const respond = (reason: string) =>
    client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'reject', reason } });
  await expect(respond('x'.repeat(4 * MiB + 1))).rejects.toMatchObject(past('too_large', 'inputTextBytes'));
  await respond('x'.repeat(100_000));
  expect(resultsIn(await model.request(2))[0].text.length).toBeLessThanOrEqual(50_000);
});

test('an image of 10 MiB is taken, and a byte more is refused by name', async () => {
  const { client, sessionId, submit, view } = await openHost({ script: [{ text: 'ok' }] });
  const tooLarge = submit('look', { inputId: 'a', attachments: [png, pngOf(10 * MiB + 1)] });
  await expect(tooLarge).rejects.toMatchObject(
    refusal('too_large', /attachments\[1\].*10 MiB \(imageBytes\)/),
  );
  expect(await client.inputs.read(sessionId, 'a')).toBeNull();
  const image = pngOf(10 * MiB);
  await submit('look', { inputId: 'a', attachments: [image] });
  const { data } = await client.sessions.readAttachment(sessionId, view().items[0].attachments[0].path);
  expect(data === image.data).toBe(true);
});

test('1,000 Inputs queue in order, and one more is refused until there is room', {
  timeout: 60_000,
}, async () => {
  const { client, sessionId, submit, model } = await openHost({
    script: [{ hold: true, text: 'ok' }, { text: 'ok' }],
  });
  await submit('first');
  await model.request(1);
  const ids = Array.from({ length: 1000 }, (_, index) => `${index}`);
  for (let at = 0; at < ids.length; at += 200) {
    await Promise.all(ids.slice(at, at + 200).map((inputId) => submit(inputId, { inputId })));
  }
  await expect(submit('more')).rejects.toMatchObject(past('overloaded', 'queuedInputs'));
  expect((await submit('7', { inputId: '7' })).state).toBe('queued');
  await client.inputs.withdraw(sessionId, '0');
  await submit('more');
  model.release();
  expect((await model.request(2)).messages.flatMap(({ text }) => text ?? [])).toEqual([
    'first',
    ...ids.slice(1),
    'more',
  ]);
});

test("the model gets 50,000 characters of a tool's output whole, and of more the head and the tail", async () => {
  const seen = async (text: string) => {
    // A window in which this many tokens are within one reply's share.
    const wide = { model: 'wide', contextWindow: 200_000, send: (...args) => host.model.send(...args) };
    const host = await openHost({
      script: [calling(call('big')), { text: 'ok' }],
      config: { provider: 'wide' },
      host: { ...returning(text), providers: { wide } },
    });
    await host.say('go');
    const kept = await host.client.sessions.readItem(host.sessionId, host.view().items[1].id, {
      part: 'output',
    });
    return { text: resultsIn(host.model.requests[1])[0].text, kept };
  };
  const fits = `<${'😀'.repeat(24_999)}>`;
  expect((await seen(fits)).text).toBe(fits);
  const { text, kept } = await seen(`${fits}!`);
  expect(text).toMatch(
    /^\[Too long to show: 1 line, .*\]\n<(😀)+\n\[… part of line 1 left out …\]\n(😀)+>!$/u,
  );
  expect(text.length).toBeLessThanOrEqual(50_000);
  expect(kept.text).toBe(`${fits}!`);
});

test.each([
  ['x', 16 * MiB, 16 * MiB, 16 * MiB],
  ['x', 16 * MiB + 1, 16 * MiB - 100, 16 * MiB],
  ['語', 6 * MiB, 5 * MiB, Math.floor((16 * MiB) / 3) + 100],
])('16 MiB of output are kept: %s × %i', async (character, count, least, most) => {
  const { client, sessionId, say, view } = await openHost({
    script: [calling(call('big')), { text: 'ok' }],
    host: returning(character.repeat(count)),
  });
  await say('go');
  const { id, tool } = view().items[1];
  const { totalLength } = await client.sessions.readItem(sessionId, id, { part: 'output' });
  expect(totalLength).toBe(tool.outputLength);
  expect(totalLength).toBeGreaterThanOrEqual(least);
  expect(totalLength).toBeLessThanOrEqual(most);
});

test('params nest 64 deep, and an id is 256 long', async () => {
  const { client, sessionId } = await openHost({ host: returning('fine') });
  const nested = (depth: number) => (depth > 1 ? { a: nested(depth - 1) } : {});
  // The frame and its params are two of the levels.
  const start = (inputId: string, depth: number) =>
    client.runs.startTool({ sessionId, inputId, name: 'big', input: nested(depth - 2) });
  await expect(start('a', 65)).rejects.toMatchObject(refusal('too_large', '64'));
  await expect(start('a'.repeat(257), 3)).rejects.toMatchObject(refusal('invalid_params', '256'));
  expect((await client.runs.await((await start('a'.repeat(256), 64)).runId)).result.text).toBe('fine');
});

test('a reply may make 256 tool calls, and the model is told that the rest were dropped', async () => {
  const calls = Array.from({ length: 2000 }, () => call('todo_write', { todos: [] }));
  const { say, model } = await openHost({ script: [calling(...calls), { text: 'ok' }] });
  expect((await say('go')).phase).toBe('completed');
  const results = resultsIn(model.requests[1]);
  expect(results.map(({ isError }) => isError)).toEqual([...Array(256).fill(false), true]);
  expect(results.at(-1).text).toMatch(/256 tool calls.*all after it were not run/);
});
