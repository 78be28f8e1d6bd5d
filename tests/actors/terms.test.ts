import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { describe, expect, test } from 'vitest';
import { decline } from '../../src/cli/print/decline.ts';
import { limits } from '../../src/contract/limits.ts';
import type { Reply, TestHostOptions } from '../../src/testing/index.ts';
import { allowOnce, gate, openHost, reject } from '../support/host.ts';

const done = { text: 'Done.' };
const use = (name: string, input: object) => ({ tools: [{ name, input }] });
const write = (path: string) => use('write', { path, content: 'x' });
const bash = (command: string) => use('bash', { command });
const outputSchema = { type: 'object', required: ['bugs'], properties: { bugs: { type: 'integer' } } };

async function open(script: TestHostOptions['script'], config: object = {}, files = {}) {
  const h = await openHost({ script, files, config: { permissionMode: 'ask', sandbox: 'off', ...config } });
  const other = join(h.workDir, '../other');
  mkdirSync(other);
  return {
    ...h,
    other,
    has: (path: string) => existsSync(join(h.workDir, path)),
    /** Rejects the next permission, and gives it. */
    async reject() {
      const asked = await h.pending();
      await h.client.interactions.respond(asked.requestId, reject);
      await h.until(({ interactions }) => interactions.every((it) => it.requestId !== asked.requestId));
      return asked;
    },
    goOn: async (runId: string, more = {}) =>
      (await h.client.runs.continue({ sessionId: h.sessionId, runId, requestId: randomUUID(), ...more }))
        .runId,
  };
}

describe('an output schema', () => {
  test('is told to the model, and judged before the check runs', async () => {
    const replies = [{ text: '{"bugs": "two"}' }, { text: '```json\n{"bugs": 2}\n```' }, done];
    const h = await open(replies, { permissionMode: 'full-access' });
    const run = await h.say('count', { outputSchema, until: 'echo >> ran' });
    expect(run).toMatchObject({ phase: 'completed', result: { output: { bugs: 2 } } });
    const [first, second] = h.model.requests.map(({ messages }) => JSON.stringify(messages));
    expect([first, second]).toEqual([
      expect.stringContaining('integer'),
      expect.stringContaining('must be integer'),
    ]);
    expect(readFileSync(join(h.workDir, 'ran'), 'utf8')).toBe('\n');
    expect((await h.say('and now')).result).not.toHaveProperty('output');
  });

  test('is asked for a bounded number of times, and Continue keeps it', async () => {
    const h = await open([...Array(limits.outputRounds + 1).fill(done), { text: 'null' }]);
    const run = await h.say('count', { outputSchema: { type: 'null' } });
    expect([run.error?.kind, run.result]).toEqual(['invalid_output', undefined]);
    expect((await h.client.runs.await(await h.goOn(run.runId))).result?.output).toBeNull();
  });
});

describe('what an Input allows', () => {
  test("holds for its agents, and for no queued Input of another client's", async () => {
    const hold = gate();
    const [root, agent]: Reply[][] = [
      [
        { ...use('agent_spawn', { taskName: 'w', objective: 'Work.' }), hold },
        use('agent_wait', {}),
        done,
        bash('touch later'),
        done,
      ],
      [bash('touch by-agent'), write('refused'), done],
    ];
    const h = await open(({ sessionId }) => (sessionId === h.sessionId ? root : agent)?.shift());
    const { runId } = await h.submit('go', { allow: ['Bash(touch:*)'] });
    await h.submit('me too', {}, await h.connect());
    hold.open();
    await h.reject();
    const { receipt } = await h.client.runs.await(runId!);
    expect(receipt?.denied).toMatchObject([{ toolName: 'write', title: 'refused', actorPath: '/root/w' }]);
    expect((await h.reject()).options).toMatchObject({ input: { command: 'touch later' } });
    expect([h.has('by-agent'), h.has('later')]).toEqual([true, false]);
  });

  test('outlives a restart, as do the refusals so far, but is not left to Continue', async () => {
    const hold = gate();
    const h = await open([
      write('no'),
      write('asked'),
      write('a.txt'),
      { ...done, hold },
      write('b.txt'),
      done,
    ]);
    const { runId } = await h.submit('go', { allow: ['Edit(*.txt)'] });
    await h.reject();
    const { requestId } = await h.pending();
    await h.crash();
    await h.restart();
    await h.client.host.status();
    await h.client.interactions.respond(requestId, allowOnce);
    await h.until(({ items }) => items.some(({ text }) => text === 'Done.'));
    await h.client.runs.stop(runId!);
    expect((await h.client.runs.await(runId!)).receipt?.denied).toMatchObject([{ title: 'no' }]);
    await h.goOn(runId!);
    await h.reject();
    expect([h.has('a.txt'), h.has('b.txt')]).toEqual([true, false]);
  });

  test('lifts no rule, and no guard in an added folder', async () => {
    const settings = { permissions: { deny: ['Edit(no.txt)'], ask: ['Bash(touch:*)'] } };
    const h = await open(
      [
        write('../other/a'),
        write('no.txt'),
        bash('rm a'),
        use('nothing', {}),
        bash('touch b'),
        write('../other/.envrc'),
        done,
      ],
      { permissionMode: 'accept-edits', execPolicy: { forbid: ['rm'] } },
      { '.claude/settings.json': JSON.stringify(settings) },
    );
    const { runId } = await h.submit('go', { allow: ['Bash', 'Edit(no.txt)'], addDirs: ['../other'] });
    await h.reject();
    await h.reject();
    const { receipt } = await h.client.runs.await(runId!);
    expect(receipt?.denied?.map(({ reason }) => reason)).toEqual(
      [/deny rule/, /forbids/, /ask rule.*Rejected/, /run later.*Rejected/].map((it) =>
        expect.stringMatching(it),
      ),
    );
    expect(h.has('../other/a')).toBe(true);
  });

  test.each([
    ['a new file', write('app/[id].tsx')],
    ['a file outside', write('../other/new/a')],
    ['a read outside', use('read', { path: '../other/seen' })],
    ['a search outside', use('grep', { pattern: 'x', path: '../other' })],
    ['.env', use('read', { path: '.env' })],
    ['commands', bash('mkdir a && touch b')],
    ['a broad program', bash('rm -f a')],
  ])('the rule that -p advises does allow %s', async (_, call) => {
    const h = await open([call, done, call, done], {}, { '.env': 'A=1' });
    writeFileSync(join(h.other, 'seen'), 'x');
    const { runId } = await h.submit('go');
    let advice = '';
    await decline(await h.reject(), 'ask', async (report) => (advice += Object(report).text));
    await h.client.runs.await(runId!);
    const words = split(/pass (.*?)(, or|\.$)/.exec(advice)![1]!);
    const allow = words.filter((word) => word !== '--allow');
    const again = await Promise.race([h.say('again', { allow }), h.pending()]);
    expect(again, advice).toMatchObject({ phase: 'completed' });
    expect(again).not.toHaveProperty('receipt.denied');
  });
});

test('a receipt lists so many refusals, by hooks too, and counts the rest', async () => {
  const tools = Array.from({ length: limits.receiptDenials + 2 }, (_, at) => write(`${at}`).tools[0]!);
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: 'echo Never. >&2; exit 2' }] }] };
  const h = await open([bash('ls'), { tools }, done], { permissionMode: 'plan', hooks });
  const { denied, moreDenied } = (await h.say('go')).receipt!;
  expect([denied?.length, moreDenied]).toEqual([limits.receiptDenials, 3]);
  expect(denied?.[0]?.reason).toContain('Never.');
});

test('terms that cannot be kept are refused, and nothing is stored', async () => {
  const hold = gate();
  const h = await open([{ ...done, hold }]);
  for (const [more, cause] of [
    [{ allow: ['Bash(ls'] }, 'Tool(pattern)'],
    [{ allow: ['Bash(ls:*), Bash(pwd)'] }, 'one rule'],
    [{ allow: ['WebFech'] }, 'web_fetch'],
    [{ addDirs: ['nowhere'] }, 'not a folder'],
    [{ addDirs: ['/'] }, 'home folder'],
    [{ outputSchema: { type: 'whole' } }, 'no valid JSON Schema'],
    [{ outputSchema: { title: 'x'.repeat(limits.outputSchemaLength) } }, 'outputSchemaLength'],
  ] as const)
    await expect(h.submit('go', more as never)).rejects.toThrow(cause);
  expect(h.view().items).toEqual([]);
  const { runId: targetRunId } = await h.submit('go', { inputId: 'one' });
  await expect(h.submit('go', { inputId: 'one', allow: ['Bash'] })).rejects.toThrow('other content');
  await expect(h.submit('x', { delivery: 'steer', targetRunId, allow: ['Bash'] })).rejects.toThrow('A steer');
  hold.open();
});
