import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { argumentsOf } from '../../src/host/features/mcp/commands.ts';
import { openMcp } from '../support/mcp.ts';
import { call, calling } from '../support/requests.ts';

const fromHere = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const asking = (...args: string[]) => ({
  command: process.execPath,
  args: [fromHere('../support/asking-mcp-server.mjs'), ...args],
});
const everything = {
  command: process.execPath,
  args: [fromHere('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
};
const form = (properties: object, required: string[] = []) => ({
  message: 'Who are you?',
  requestedSchema: { type: 'object', properties, required },
});
const named = form({ name: { type: 'string' } }, ['name']);

async function open(...args: Parameters<typeof openMcp>) {
  const w = await openMcp(...args);
  const seen = new Set<string>();
  async function asked() {
    const next = await w.until((view) => view.interactions.find((it) => !seen.has(it.requestId)), {
      timeoutMs: 30_000,
    });
    seen.add(next.requestId);
    const respond = (answers?: (string | string[])[]) =>
      w.client.interactions.respond(
        next.requestId,
        answers ? { kind: 'question', answers } : { kind: 'cancel' },
      );
    return { ...next, questions: Object(next.options).questions, respond };
  }
  async function sent(text: string) {
    await w.client.runs.await((await w.submit(text)).runId as string);
    return JSON.stringify(w.model.requests.at(-1)?.messages.at(-1));
  }
  return { ...w, asked, sent };
}

test('server-everything: resources, links, prompts and its form of every kind of field', async () => {
  const w = await open({ all: everything });
  const list = (await w.use('mcp__all__list_resources')).text;
  expect(list).toMatch(/^demo:\/\/resource\/static.*Templates:\ndemo:\/\/resource\/dynamic\/\w+\/\{/s);
  const [, uri] = /\[Resource (\S+text\S+)\]/.exec((await w.use('mcp__all__get-resource-links')).text) ?? [];
  expect((await w.use('mcp__all__read_resource', { uri })).text).toContain('plaintext resource');
  expect((await w.use('mcp__all__read_resource', { uri: 'demo://none' })).tool?.isError).toBe(true);
  expect(await w.sent('/mcp__all__args-prompt "New York" state=NY')).toContain('New York, NY');

  const runId = await w.start('mcp__all__trigger-elicitation-request');
  const { questions, respond } = await w.asked();
  expect(questions.filter((it) => !it.question.includes('"all"'))).toEqual([]);
  await respond([
    'Ada',
    'Yes',
    '',
    'nope',
    '',
    '2026-02-30',
    '1.5',
    '7',
    '',
    [],
    'wonder woman',
    ['Salmon', 'Tuna'],
    'Dogs',
  ]);
  const again = await w.asked();
  expect(again.questions.map((it) => /not fit.*(email|date|whole number)/.exec(it.question)?.[1])).toEqual([
    'email',
    'date',
    'whole number',
  ]);
  await again.respond(['ada@example.com', '', '9']);
  const { text } = await w.ended(runId);
  expect(JSON.parse(text.slice(text.indexOf('{'))).content).toEqual({
    ...{ name: 'Ada', check: true, firstLine: 'It was a dark and stormy night.', email: 'ada@example.com' },
    ...{ integer: 9, number: 7, untitledSingleSelectEnum: 'Monica', untitledMultipleSelectEnum: ['Guitar'] },
    ...{ titledSingleSelectEnum: 'hero-3', titledMultipleSelectEnum: ['fish-2', 'fish-1'] },
    legacyTitledEnum: 'pet-2',
  });
}, 60_000);

describe.each(['legacy', 'modern'])('on a %s revision', { timeout: 60_000 }, (era) => {
  test('a server with no tools gives resources and commands, which are listed without starting it', async () => {
    const w = await open({ s: asking(era, 'bare') }, { config: { permissionMode: 'plan' } });
    const commands = async () =>
      (await w.client.catalog.commands({ projectId: w.projectId })).commands.filter(
        (it) => it.source === 'mcp',
      );
    expect(await commands()).toEqual([]);
    expect((await w.status('s'))?.state).toBe('idle');
    expect(await w.sent("/mcp__s__greet Ada don't  go")).toContain(String.raw`\"what\":\"don't  go\"`);
    await expect(w.submit('/mcp__s__greet')).rejects.toThrow(
      'It needs "who". Write: /mcp__s__greet <who> [what]',
    );
    await expect(w.submit('/mcp__s__great')).rejects.toThrow('It has: /mcp__s__greet');
    expect(await w.sent('See @s:notes://plan, and @t:notes://x.')).toContain('Ship on Friday.');
    await expect(w.submit('See @s:notes://none')).rejects.toThrow('notes://none');

    const runId = await w.start('mcp__s__read_resource', { uri: 'notes://plan' });
    const { requestId } = await w.asked();
    await w.client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });
    expect((await w.ended(runId)).text).toBe('[Resource notes://plan]\nShip on Friday.');

    await w.restart();
    expect(await commands()).toMatchObject([{ name: 'mcp__s__greet', argumentHint: '<who> [what]' }]);
    expect((await w.status('s'))?.state).toBe('idle');
  });

  test('a question stops the clock, and is answered, declined, expired or stopped', async () => {
    const script = [calling(call('mcp__s__ask', named)), { text: 'Done.' }];
    const w = await open({ s: { ...asking(era), timeoutMs: 1500 } }, { script });
    expect((await w.tools()).map((it) => it.toolName)).toEqual(['ask', 'pay', 'release', 'wait']);
    const after = async (
      act: (asked: Awaited<ReturnType<typeof w.asked>>) => unknown,
      input: object = named,
    ) => {
      const runId = await w.start('mcp__s__ask', input);
      await act(await w.asked());
      return w.ended(runId);
    };
    const slowly = await after((it) => sleep(1600).then(() => it.respond(['Ada'])));
    expect(JSON.parse(slowly.text)).toEqual({ action: 'accept', content: { name: 'Ada' } });
    expect((await after((it) => it.respond())).text).toBe('{"action":"decline"}');
    const expired = await after((it) => w.clock.advance(Number(it.expiresAt) - w.clock.now()));
    expect(expired.text).toBe('{"action":"cancel"}');
    const link = { mode: 'url', elicitationId: '1', message: 'Sign in.', url: 'https://аpple.example/in' };
    const opened = await after(({ questions, respond }) => {
      expect(questions[0].question).toContain('https://xn--pple-43d.example/in');
      return respond(questions[0].choices);
    }, link);
    expect(opened.text).toBe('{"action":"accept"}');

    const unattended = { sessionId: w.sessionId, inputId: randomUUID(), text: 'Go.', unattended: true };
    await w.client.inputs.submit(unattended);
    await w.until(({ items }) => items.at(-1)?.text === 'Done.');
    expect(w.view().items.findLast((it) => it.tool)?.text).toBe('{"action":"decline"}');

    expect((await after((it) => w.client.runs.stop(it.runId))).tool?.status).toBe('unknown');
    expect(await w.client.interactions.list({})).toEqual([]);
  });

  test('a question goes only to the Session whose call it is from', async () => {
    const w = await open({ s: asking(era) });
    const { id: sessionId } = await w.client.sessions.create({ projectId: w.projectId });
    const inOther = async (name: string, input = {}) =>
      (await w.client.runs.startTool({ sessionId, inputId: randomUUID(), name, input })).runId;
    const waiting = await w.start('mcp__s__wait');
    await w.until(({ items }) => items.at(-1)?.tool?.status === 'executing');
    await inOther('mcp__s__ask', named);
    const third = await w.client.sessions.create({ projectId: w.projectId });
    const release = { sessionId: third.id, inputId: randomUUID(), name: 'mcp__s__release', input: {} };
    await w.client.runs.startTool(release);
    await expect
      .poll(() => w.client.interactions.list({}), { timeout: 20_000 })
      .toMatchObject([{ sessionId }]);
    expect((await w.ended(waiting)).text).toBe('"Released."');
  });
});

test('a call that needs a page to be visited is sent again once it was', async () => {
  const w = await open({ s: asking() });
  const runId = await w.start('mcp__s__pay');
  const { questions, respond } = await w.asked();
  expect(questions[0].question).toMatch(/Pay first.*https:\/\/pay.example\/1$/s);
  await respond(['yes']);
  expect((await w.ended(runId)).text).toBe('"Paid."');
}, 30_000);

test("after one Session's call was stopped, another is not asked what may be its question", async () => {
  const w = await open({ s: asking() });
  const { id: sessionId } = await w.client.sessions.create({ projectId: w.projectId });
  await w.tools();
  const start = { sessionId, inputId: randomUUID(), name: 'mcp__s__ask', input: named };
  const { runId } = await w.client.runs.startTool(start);
  await expect.poll(() => w.client.interactions.list({}), { timeout: 20_000 }).toHaveLength(1);
  await w.client.runs.stop(runId);
  await w.client.runs.await(runId);
  expect((await w.use('mcp__s__ask', named)).text).toMatch(/^{"action":"cancel"}\n.*nobody was asked/);
}, 30_000);

test.each([
  ['a b c', { who: 'a', what: 'b c' }],
  ['what="x y" \'a b\'', { who: 'a b', what: 'x y' }],
  ['a x=1', { who: 'a', what: 'x=1' }],
  ['who=a who=b', '"who" is given twice'],
  ['who=a what=b c', 'more than it takes'],
])('the arguments %s', (line, wanted) => {
  const prompt = {
    name: 'p',
    description: '',
    arguments: [{ name: 'who', required: true }, { name: 'what' }],
  };
  if (typeof wanted === 'string') expect(() => argumentsOf('p', prompt, line)).toThrow(wanted);
  else expect(argumentsOf('p', prompt, line)).toEqual(wanted);
});
