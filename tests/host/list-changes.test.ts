import { expect, test } from 'vitest';
import { openHost } from '../support/host.ts';

test('every change to the lists ends a wait, by which time the change can be read', async () => {
  const host = await openHost({ script: [{ text: 'Done.' }] });
  const { client, sessionId, projectId } = host;
  await client.runs.await((await host.submit('Go')).runId);
  const [{ historyBoundary }] = (await client.sessions.readHistory(sessionId)).items;
  async function titlesAfter(change: () => Promise<unknown>) {
    const { version } = await client.sessions.awaitChange();
    const seen = client.sessions.awaitChange({ after: version }).then(() => client.sessions.list());
    await change();
    return (await seen).sessions.map(({ title }) => title).sort();
  }

  const { sessions } = client;
  const forked = { historyBoundary, newSessionId: 'fork', title: 'Fork' };
  expect(await titlesAfter(() => sessions.create({ projectId, title: 'New' }))).toEqual(['Go', 'New']);
  expect(await titlesAfter(() => sessions.update(sessionId, { title: 'Old' }))).toEqual(['New', 'Old']);
  expect(await titlesAfter(() => sessions.forkSession(sessionId, forked))).toEqual(['Fork', 'New', 'Old']);
  expect(await titlesAfter(() => sessions.delete('fork'))).toEqual(['New', 'Old']);
  expect(await titlesAfter(() => sessions.archive(sessionId))).toEqual(['New']);
  expect(await titlesAfter(() => host.restart())).toEqual(['New']);
});

test('with no change the wait goes on, until its caller gives up', async () => {
  const { client } = await openHost();
  const { version } = await client.sessions.awaitChange();
  const controller = new AbortController();
  const wait = client.sessions.awaitChange({ after: version, signal: controller.signal });
  expect(await client.sessions.awaitChange()).toEqual({ version, busy: [], unseenIds: [] });
  controller.abort();
  await expect(wait).rejects.toMatchObject({ name: 'AbortError' });
});
