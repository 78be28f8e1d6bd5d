import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import type { Reply } from '../../src/testing/index.ts';
import { openHost } from '../support/host.ts';
import { fullAccess, tool } from './runs-world.ts';

const read = (path: string) => ({ name: 'read', input: { path } });
const reply = (...tools: object[]) => ({ tools }) as Reply;
const times = (count: number, replies: (at: number) => Reply[]) =>
  Array.from({ length: count }, (_, at) => replies(at)).flat();
const warnings = ({ messages }) => messages.filter(({ text }) => text?.includes('You have repeated')).length;
const many = limits.loopRepeats + 1;

test.for<[string, number, (at: number) => Reply[]]>([
  ['one call', 1, () => [reply(read('a'))]],
  ['a cycle', 2, () => [reply(read('a')), reply(read('b'))]],
  ['a group, in any order', 1, (at) => [reply(read(at % 2 ? 'a' : 'b'), read(at % 2 ? 'b' : 'a'))]],
])('%s gets one warning, and then ends the Run unless a person says otherwise', async ([, length, cycle]) => {
  const h = await openHost({ script: times(many, cycle) });
  const { runId } = await h.submit('go');
  await h.client.interactions.respond((await h.pending()).requestId, { kind: 'cancel' });
  expect((await h.client.runs.await(runId)).error).toEqual({
    kind: 'loop',
    message: expect.stringContaining('`read a`'),
  });
  expect(h.model.requests.map(warnings)).toEqual([
    ...Array(limits.loopWarning * length).fill(0),
    ...Array((limits.loopRepeats - limits.loopWarning) * length).fill(1),
  ]);
});

test("the question outlives the Host, and the person's own words reach the model", async () => {
  const h = await openHost({ script: [...times(many, () => [reply(read('a'))]), { text: 'Done.' }] });
  const { runId } = await h.submit('go');
  const { requestId } = await h.pending();
  await h.crash();
  await h.restart();
  await h.client.host.status();
  await h.client.interactions.respond(requestId, { kind: 'question', answers: ['It is in docs/.'] });
  expect((await h.client.runs.await(runId)).phase).toBe('completed');
  expect(h.model.requests[limits.loopRepeats].messages.at(-1).text).toContain('It is in docs/.');
});

test('polling whose result changes, and the same test between different edits, are no loops', async () => {
  let polls = 0;
  const edit = (at: number) => ({ name: 'write', input: { path: `file${at}`, content: 'x' } });
  const h = await openHost({
    config: fullAccess,
    host: { tools: [tool('poll', () => `${polls++}%`), tool('test', () => '1 failed')] },
    script: [
      ...times(many, () => [reply({ name: 'poll', input: {} })]),
      ...times(many, (at) => [reply(edit(at)), reply({ name: 'test', input: {} })]),
      { text: 'Done.' },
    ],
  });
  expect((await h.say('go')).phase).toBe('completed');
  expect(warnings(h.model.requests.at(-1))).toBe(0);
});

test('waiting for a job is no loop, and asking after it without waiting is', async () => {
  let step = 0;
  const h = await openHost({
    config: { ...fullAccess, sandbox: 'off' },
    script({ messages }) {
      const jobId = /jobId \\"([^\\]+)/.exec(JSON.stringify(messages))?.[1];
      if (!jobId) return reply({ name: 'bash', input: { command: 'sleep 60', background: true } });
      return reply({ name: 'job_output', input: { jobId, waitMs: ++step <= many ? 5 : 0 } });
    },
  });
  await h.submit('go');
  await h.pending();
  expect(step).toBe(many + limits.loopRepeats);
});

test('with nobody to ask, the Run ends at once', async () => {
  const h = await openHost({ script: () => reply(read('a')) });
  expect((await h.say('go', { unattended: true })).error.kind).toBe('loop');
  expect(h.model.requests).toHaveLength(limits.loopRepeats);
});
