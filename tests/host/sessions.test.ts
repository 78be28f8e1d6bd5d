import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { openHost } from '../support/host.ts';
import { call, calling, png, refusal, saidIn } from '../support/requests.ts';
import { openWire } from '../support/wire.ts';

test('creating is idempotent by id, within one Project', async () => {
  const { client, projectId, workDir, restart } = await openHost();
  const create = (title: string) => client.sessions.create({ projectId, sessionId: 'mine', title });
  const [first, twin] = await Promise.all([create('First'), create('Second')]);
  expect(first).toMatchObject({ id: 'mine', projectId, title: 'First', status: 'idle', archived: false });
  expect(twin).toEqual(first);
  await restart();
  expect(await client.sessions.read('mine')).toEqual(first);
  expect(await create('Third')).toEqual(first);

  mkdirSync(join(workDir, 'other'));
  const other = await client.projects.register(join(workDir, 'other'));
  await expect(
    client.sessions.create({ projectId: other.projectId, sessionId: 'mine' }),
  ).rejects.toMatchObject(refusal('conflict'));
  expect((await client.sessions.list({ projectId: other.projectId })).sessions).toEqual([]);
});

test('the title is the start of the first Input with text, and costs no request', async () => {
  const { client, sessionId, say, model } = await openHost({ script: () => ({ text: 'ok' }) });
  const title = async () => (await client.sessions.read(sessionId)).title;
  await say('', { attachments: [png] });
  await say(`\n Fix\r\n the ${'😀'.repeat(100)}`);
  expect(await title()).toBe(`Fix the ${'😀'.repeat(35)}…`);
  await client.sessions.update(sessionId, { title: 'Mine' });
  await say('More');
  expect(await title()).toBe('Mine');
  expect(model.requests).toHaveLength(3);
});

test('the list pages from the most recently active, even where times are equal', async () => {
  const { client, projectId, sessionId, clock, say } = await openHost({ script: [{ text: 'ok' }] });
  await clock.advance(1);
  for (const id of 'abcd') await client.sessions.create({ projectId, sessionId: id });
  await clock.advance(1);
  await say('hi');
  const pages = [];
  let cursor: string | undefined;
  do {
    const page = await client.sessions.list({ limit: 2, cursor });
    pages.push(page.sessions.map(({ id }) => id));
    cursor = page.nextCursor;
  } while (cursor);
  expect(pages).toEqual([[sessionId, 'd'], ['c', 'b'], ['a']]);

  const { nextCursor } = await client.sessions.list({ limit: 1 });
  for (const wrong of [{ cursor: 'junk' }, { cursor: nextCursor, archived: true }]) {
    await expect(client.sessions.list(wrong)).rejects.toMatchObject(refusal('invalid_params', 'cursor'));
  }
});

test('the list says who is working and who waits for a person', async () => {
  const ask = calling(call('ask_user', { questions: [{ question: 'Which?' }] }));
  const { client, submit, model, pending } = await openHost({
    script: [{ hold: true, ...ask }, { text: 'ok' }],
  });
  const status = async () => (await client.sessions.list()).sessions[0].status;
  const { runId } = await submit('go');
  expect(await status()).toBe('working');
  model.release();
  const { requestId } = await pending();
  expect(await status()).toBe('waiting');
  await client.interactions.respond(requestId, { kind: 'cancel' });
  await client.runs.await(runId);
  expect(await status()).toBe('idle');
});

test('an archived Session leaves the list, until it is put back or spoken to', async () => {
  const { client, sessionId, say } = await openHost({ script: [{ text: 'ok' }] });
  const counts = () =>
    Promise.all(
      [false, true].map(async (archived) => (await client.sessions.list({ archived })).sessions.length),
    );
  for (const bringBack of [() => client.sessions.unarchive(sessionId), () => say('hi')]) {
    await client.sessions.archive(sessionId);
    expect(await counts()).toEqual([0, 1]);
    await bringBack();
    expect(await counts()).toEqual([1, 0]);
  }
});

test('deleting waits for an idle Session, takes all of it, and frees its id', async () => {
  const { client, projectId, sessionId, submit, model, view } = await openHost({
    script: [{ text: 'ok', hold: true }, { text: 'fresh' }],
  });
  const { runId, inputId } = await submit('old', { attachments: [png] });
  const [{ path }] = view().items[0].attachments;
  await expect(client.sessions.delete(sessionId)).rejects.toMatchObject({
    code: 'conflict',
    details: { runId },
  });
  model.release();
  await client.runs.await(runId);
  await client.sessions.delete(sessionId);
  for (const ask of [
    () => client.sessions.read(sessionId),
    () => client.sessions.delete(sessionId),
    () => client.sessions.getSettings(sessionId),
    () => client.sessions.readAttachment(sessionId, path),
    () => client.inputs.read(sessionId, inputId),
    () => client.interactions.list({ sessionId }),
    () => client.runs.await(runId),
    () => submit('again'),
  ]) {
    await expect(ask()).rejects.toMatchObject(refusal('not_found'));
  }
  await client.sessions.create({ projectId, sessionId });
  await client.runs.await((await submit('new', { inputId })).runId);
  expect(saidIn(model.requests[1])).toEqual(['new']);
});

test("deleting ends the Session's jobs", async () => {
  const { client, sessionId } = await openHost({ config: { permissionMode: 'full-access' } });
  const job = call('bash', { command: 'sleep 60', background: true });
  await client.runs.await((await client.runs.startTool({ sessionId, inputId: 'a', ...job })).runId);
  expect((await client.host.status()).busy).toBe(true);
  await client.sessions.delete(sessionId);
  expect((await client.host.status()).busy).toBe(false);
});

test('people see a notice, also in mid-reply, and the model never does', async () => {
  const { client, sessionId, submit, say, model, view, until } = await openHost({
    script: [{ text: 'Half', hold: true }, { text: 'ok' }],
  });
  const { runId } = await submit('one');
  await until(({ items }) => items[1]?.text);
  await client.sessions.appendNotice(sessionId, { content: 'Deploy at noon' });
  model.release();
  await client.runs.await(runId);
  await say('two');
  expect(view().items.map(({ type }) => type)).toEqual(['user', 'notice', 'assistant', 'user', 'assistant']);
  expect(view().items[1].text).toBe('Deploy at noon');
  expect(JSON.stringify(model.requests)).not.toContain('noon');
});

test('a Session unloads only when it is idle and unwatched, and comes back as it was', async () => {
  const { client, projectId, transport, clock, model } = await openHost({
    script: [{ hold: true }, { text: 'ok' }],
  });
  const { id: sessionId } = await client.sessions.create({ projectId });
  const wire = await openWire(transport);
  const look = () => wire.call('sessions.subscribe', { sessionId });
  const leave = () => wire.call('sessions.unsubscribe', { sessionId });
  const afterLong = () => clock.advance(limits.idleUnloadMs * 3).then(look);

  const { epoch } = (await look()).anchor;
  expect((await afterLong()).anchor.epoch).toBe(epoch);
  await leave();
  const { runId } = await client.inputs.submit({ sessionId, inputId: 'a', text: 'first' });
  await client.inputs.submit({ sessionId, inputId: 'b', text: 'parked', delivery: 'after_run' });
  await model.request(1);
  expect((await afterLong()).anchor.epoch).toBe(epoch);

  await client.runs.stop(runId);
  await client.runs.await(runId);
  const before = await look();
  await leave();
  const after = await afterLong();
  expect(after.anchor.epoch).not.toBe(epoch);
  expect(after.view).toEqual(before.view);
  await client.inputs.resume(sessionId);
  expect(saidIn(await model.request(2))).toEqual(['first', 'parked']);
});
