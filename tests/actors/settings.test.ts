import { expect, test } from 'vitest';
import { openHost, watch } from '../support/host.ts';
import { call, calling, openMock, refusal, resultsIn } from '../support/requests.ts';

const todo = calling(call('todo_write', { todos: [] }));

test('overrides lie over the config: an absent key stays, and null clears', async () => {
  const { client, sessionId, view, connect, restart } = await openHost({ config: { effort: 'low' } });
  const other = await watch(await connect(), sessionId);
  expect(await client.sessions.getSettings(sessionId)).toEqual({});
  await client.sessions.updateSettings(sessionId, { effort: 'high', model: 'big' });
  await client.sessions.updateSettings(sessionId, { maxIterations: 5 });
  expect(view().settings).toMatchObject({ effort: 'high', model: 'big', maxIterations: 5 });
  expect(await client.sessions.updateSettings(sessionId, { effort: null })).toEqual({
    model: 'big',
    maxIterations: 5,
  });
  await other.until(({ settings }) => settings.effort === 'low' && settings.model === 'big');
  expect(other.view().settings).toEqual({
    provider: 'scripted',
    model: 'big',
    effort: 'low',
    permissionMode: 'accept-edits',
    maxIterations: 5,
    compactionThreshold: 0.8,
  });
  await restart();
  expect(await client.sessions.getSettingsVersioned(sessionId)).toEqual({
    revision: 3,
    value: { model: 'big', maxIterations: 5 },
  });
});

test('of two updates from one revision, the second is a conflict', async () => {
  const { client, sessionId } = await openHost();
  const { revision } = await client.sessions.getSettingsVersioned(sessionId);
  const update = (model: string) =>
    client.sessions.updateSettingsVersioned(sessionId, { model }, { expectedRevision: revision });
  expect(await Promise.allSettled([update('a'), update('b')])).toMatchObject([
    { value: { revision: revision + 1, value: { model: 'a' } } },
    { reason: { code: 'conflict', details: { revision: revision + 1 } } },
  ]);
  expect(await client.sessions.getSettings(sessionId)).toEqual({ model: 'a' });
});

test('a wrong patch names its fault and changes nothing', async () => {
  const { client, sessionId, projectId } = await openHost();
  for (const [wrong, words] of [
    [{ effort: 'huge' }, 'minimal'],
    [{ permissionMode: 'yolo' }, 'accept-edits'],
    [{ maxIterations: 0 }, 'maxIterations'],
    [{ modle: 'x' }, 'modle'],
    [{ provider: 'nowhere' }, 'anthropic'],
  ] as const) {
    const settings = { model: 'm', ...wrong };
    const refused = refusal('invalid_params', words);
    await expect(client.sessions.updateSettings(sessionId, settings)).rejects.toMatchObject(refused);
    await expect(client.sessions.create({ projectId, settings })).rejects.toMatchObject(refused);
  }
  expect(await client.sessions.getSettingsVersioned(sessionId)).toEqual({ revision: 0, value: {} });
});

test('a change in mid-Run reaches the next request, and the next tool call', async () => {
  const { client, sessionId, submit, model } = await openHost({
    script: [{ hold: true, ...calling(call('write', { path: 'a', content: '' })) }, { text: 'ok' }],
  });
  const { runId } = await submit('go');
  await model.request(1);
  await client.sessions.updateSettings(sessionId, { model: 'big', effort: 'max', permissionMode: 'plan' });
  model.release();
  await client.runs.await(runId);
  expect(model.requests).toMatchObject([
    { model: 'scripted', effort: 'auto' },
    { model: 'big', effort: 'max' },
  ]);
  expect(resultsIn(model.requests[1])[0].text).toContain('plan mode');
});

test('a lower maxIterations ends a Run that is under way', async () => {
  const { client, sessionId, submit, model } = await openHost({
    script: [todo, { ...todo, hold: true }, todo],
  });
  const { runId } = await submit('go');
  await model.request(2);
  await client.sessions.updateSettings(sessionId, { maxIterations: 1 });
  model.release();
  expect((await client.runs.await(runId)).error.kind).toBe('max_iterations');
  expect(model.requests).toHaveLength(2);
});

test("another provider in mid-Run gets its own model, and none of the first one's reasoning", async () => {
  const mock = await openMock({ replayReasoning: true });
  const { client, sessionId, submit, model } = await openHost({
    script: [{ thinking: 'private thought', hold: true, ...todo }],
    config: { model: 'of-the-config', providers: { http: mock.provider } },
  });
  const { runId } = await submit('go');
  await model.request(1);
  await client.sessions.updateSettings(sessionId, { provider: 'http' });
  model.release();
  expect((await client.runs.await(runId)).phase).toBe('completed');
  expect(mock.requests).toMatchObject([{ model: 'mock' }]);
  expect(JSON.stringify(mock.requests)).not.toContain('private thought');
});

test('a model chosen while a fallback stands in gets the next request', async () => {
  const spare = await openMock();
  const { client, sessionId, submit, model, pending } = await openHost({
    script: [{ error: { kind: 'rate_limit' } }, { text: 'from the new choice' }],
    config: { providers: { spare: spare.provider }, fallbackProviders: ['spare'] },
  });
  spare.script(calling(call('ask_user', { questions: [{ question: 'Go on?' }] })));
  const { runId } = await submit('go');
  const { requestId } = await pending();
  await client.sessions.updateSettings(sessionId, { model: 'other' });
  await client.interactions.respond(requestId, { kind: 'cancel' });
  expect((await client.runs.await(runId)).result.text).toBe('from the new choice');
  expect(model.requests[1]).toMatchObject({ model: 'other', purpose: 'primary' });
});

test('a change of the config reaches every key that a Session does not override', async () => {
  const { client, sessionId, until } = await openHost();
  await client.sessions.updateSettings(sessionId, { effort: 'max' });
  await client.config.patch({ effort: 'low', maxIterations: 7 });
  expect(await until(({ settings }) => settings.maxIterations === 7 && settings.effort)).toBe('max');
});
