import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { isAlive, mockAgent, openOutside, steps } from '../support/outside.ts';
import { refusal } from '../support/requests.ts';

/** An agent with no library, so that many start quickly. `turn` is the code that it runs at each prompt. */
const bare = (turn: string) => ({
  command: process.execPath,
  args: [
    '-e',
    `const send = (it) => console.log(JSON.stringify({ jsonrpc: '2.0', ...it }));
    const tell = (update) => send({ method: 'session/update', params: { sessionId: 's', update } });
    require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (method === 'session/cancel') return send({ id: globalThis.asked, result: { stopReason: 'cancelled' } });
      if (method !== 'session/prompt') return send({ id, result: { protocolVersion: 1, sessionId: 's' } });
      globalThis.asked = id;
      fs.appendFileSync('agent.jsonl', JSON.stringify({ pid: process.pid }) + '\\n');
      ${turn}
    });`,
  ],
});

test('past the cap on processes a Run fails, until an idle one can make room', async () => {
  const { client, projectId, say, submit, logged } = await openOutside(bare(''));
  const runIds: string[] = [];
  for (let number = 0; number < limits.outsideAgents; number++) {
    await client.sessions.create({ projectId, sessionId: `s${number}` });
    runIds.push((await submit('Wait.', { sessionId: `s${number}` })).runId!);
  }
  const reaches = (count: number) => expect.poll(() => logged('pid').length, { timeout: 40_000 }).toBe(count);
  await reaches(limits.outsideAgents);
  expect(await say('One more.')).toMatchObject({
    phase: 'failed',
    error: { message: expect.stringContaining('outsideAgents') },
  });

  await client.runs.stop(runIds[0]);
  await client.runs.await(runIds[0]);
  await submit('Again.');
  await reaches(limits.outsideAgents + 1);
  expect(logged('pid').filter(({ pid }) => isAlive(pid))).toHaveLength(limits.outsideAgents);
}, 90_000);

test.each([
  [
    'calls',
    `for (let n = 0; n <= ${limits.outsideCallsPerTurn}; n++) tell({ sessionUpdate: 'tool_call', toolCallId: 'c' + n, title: 'A', status: 'completed' })`,
  ],
  [
    'bytes',
    `for (let n = 0; n < 70; n++) tell({ sessionUpdate: 'session_info_update', title: 'x'.repeat(2 ** 20) })`,
  ],
])(
  'a turn with too many %s fails, and its process ends',
  async (_, turn) => {
    const { say, logged } = await openOutside(bare(turn));
    expect(await say('Go.')).toMatchObject({ phase: 'failed', error: { kind: 'output_limit' } });
    expect(isAlive(logged('pid')[0].pid)).toBe(false);
  },
  90_000,
);

test('a long history is carried over with its middle cut', async () => {
  const { say, logged } = await openOutside();
  await say(steps({ die: 'x'.repeat(10) }, { say: 'y'.repeat(limits.outsideHistoryLength) }));
  await say('Go on.');
  const [{ text }] = logged('prompt')[1].prompt;
  expect(text).toContain('characters cut');
  expect(text.length).toBeLessThan(limits.outsideHistoryLength + 500);
});

test('registrations are bounded in size and number', async () => {
  const { client } = await openOutside();
  const add = (registrationId: string, ...args: string[]) =>
    client.registrations.upsert({ registrationId, ...mockAgent(...args) });
  await expect(add('large', 'x'.repeat(limits.registrationLength))).rejects.toMatchObject(
    refusal('too_large', 'registrationLength'),
  );
  await Promise.all(Array.from({ length: limits.registrations }, (_, number) => add(`a${number}`)));
  await expect(add('more')).rejects.toMatchObject(refusal('overloaded', 'registrations'));
});
