import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { openHost } from '../support/host.ts';
import { openOutside, steps } from '../support/outside.ts';

const refused = { error: 'Refused.' };

async function open(options: TestHostOptions) {
  const h = await openHost(options);
  const goOn = (runId: string, requestId: string = randomUUID(), from = h.client) =>
    from.runs.continue({ sessionId: h.sessionId, runId, requestId });
  return { ...h, goOn };
}

test.each(['failed', 'interrupted', 'unknown'])('a Run that is %s goes on in a new one', async (phase) => {
  const h = await open({
    script: [phase === 'failed' ? refused : { text: 'Half', hold: true }, { text: 'Done.' }],
  });
  const { runId } = await h.submit('work');
  await h.model.request(1);
  if (phase === 'interrupted') await h.client.runs.stop(runId);
  if (phase === 'unknown') await h.crash().then(h.restart);
  expect((await h.client.runs.await(runId)).phase).toBe(phase);
  expect(h.model.requests).toHaveLength(1);

  const next = await h.goOn(runId);
  expect(await h.client.runs.await(next.runId)).toMatchObject({
    continues: runId,
    result: { text: 'Done.' },
  });
  expect(h.model.requests[1].messages.at(-1).text).toMatch(/^\[A note from Troupe.*asks you to go on/s);
  const { items } = await h.client.sessions.readHistory(h.sessionId);
  expect(items.filter(({ type }) => type === 'user').map(({ text }) => text)).toEqual(['work']);
});

test('a repeat gives the same Run, also after a restart, and a second id is refused', async () => {
  const h = await open({ script: [refused, refused] });
  const { runId } = await h.say('work');
  const [first, repeat, rival] = await Promise.allSettled([
    h.goOn(runId, 'a'),
    h.goOn(runId, 'a'),
    h.goOn(runId, 'b'),
  ]);
  expect(repeat).toEqual(first);
  expect(rival).toMatchObject({ reason: { code: 'conflict', details: { runId: first.value.runId } } });
  await h.client.runs.await(first.value.runId);
  await h.restart();
  await h.client.sessions.read(h.sessionId);
  expect(await h.goOn(runId, 'a')).toEqual(first.value);
  await expect(h.goOn(first.value.runId, 'a')).rejects.toThrow('already used');
  expect(h.model.requests).toHaveLength(2);
});

test('parked Inputs stay parked', async () => {
  const h = await open({ script: [{ hold: true, ...refused }, { text: 'Done.' }] });
  const { runId } = await h.submit('work');
  await h.model.request(1);
  await h.submit('later');
  h.model.release();
  await h.client.runs.await(runId);
  await h.client.runs.await((await h.goOn(runId)).runId);
  expect(h.view().queue).toMatchObject([{ text: 'later', parked: true }]);
  expect(JSON.stringify(h.model.requests[1].messages)).not.toContain('later');
});

test('any other Run is refused, with the reason', async () => {
  const h = await open({ script: [{ hold: true, text: 'Done.' }, refused, refused] });
  const { client, sessionId } = h;
  await expect(h.goOn('none')).rejects.toMatchObject({ code: 'not_found' });
  const { runId } = await h.submit('work');
  await expect(h.goOn(runId)).rejects.toThrow('still active');
  h.model.release();
  await client.runs.await(runId);
  await expect(h.goOn(runId)).rejects.toThrow('has completed');

  const failed = await h.say('more');
  await expect(h.goOn(runId)).rejects.toThrow('latest turn can be continued');
  const { items } = await client.sessions.readHistory(sessionId);
  await client.sessions.rewindSession(sessionId, {
    historyBoundary: items[1].historyBoundary,
    expectedHead: items.at(-1).id,
  });
  await expect(h.goOn(failed.runId)).rejects.toThrow('no longer on the active branch');

  const turn = await client.agents.spawn(sessionId, { requestId: 'r', taskName: 'help', objective: 'Help.' });
  const agent = await client.runs.await(turn.runId);
  await expect(
    client.runs.continue({ sessionId: agent.sessionId, runId: agent.runId, requestId: 'r' }),
  ).rejects.toThrow('Follow up');

  const input = { questions: [{ question: 'Well?' }] };
  const byHand = await client.runs.startTool({ sessionId, inputId: 't', name: 'ask_user', input });
  await client.runs.stop(byHand.runId);
  await client.runs.await(byHand.runId);
  await expect(h.goOn(byHand.runId)).rejects.toThrow('a tool call that you started');
});

test("a Run on a leased key never goes on with the Host's own", async () => {
  const h = await open({ script: [refused, { text: 'Done.' }] });
  const asked: string[] = [];
  const lender = await h.connect({
    async authorizeExecution({ kind, method }, { credentials }) {
      asked.push(`${kind} ${method}`);
      const { id } = await credentials.registerScoped({ providers: ['scripted'] }, () => 'lent-key');
      return { credential: { leaseId: id, mode: 'scoped', providers: ['scripted'] } };
    },
  });
  const { runId } = await h.say('work', {}, lender);
  await expect(h.goOn(runId)).rejects.toMatchObject({ code: 'credential_unavailable' });
  expect((await h.client.runs.await((await h.goOn(runId, 'r', lender)).runId)).phase).toBe('completed');
  expect(asked.at(-1)).toBe('input runs.continue');
});

test('an outside agent that died is told the conversation, and asked to go on', async () => {
  const { client, sessionId, say, logged } = await openOutside();
  const { runId } = await say(steps({ say: 'Half' }, { die: 'Out of memory' }));
  const next = await client.runs.continue({ sessionId, runId, requestId: 'r' });
  await client.runs.await(next.runId);
  expect(logged('prompt')[1].prompt.map(({ text }) => text)).toEqual([
    expect.stringContaining('[assistant]\nHalf'),
    expect.stringContaining('asks you to go on'),
  ]);
});
