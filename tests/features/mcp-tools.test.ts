import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toResult } from '../../src/host/features/mcp/result.ts';
import { saveFile } from '../support/files.ts';
import { allowOnce } from '../support/host.ts';
import { mockServer, openTrustedMcp } from '../support/mcp.ts';
import { call, calling, png, resultsIn } from '../support/requests.ts';

const tool = (name: string, inputSchema: object = { type: 'object' }) => ({ name, inputSchema });

test('every name is legal, distinct and stable, and reaches its own tool', async () => {
  const names = [`${'x'.repeat(64)}first!`, `${'x'.repeat(64)}second`, 'a.b', 'a_b', 'b__c', 'c'];
  const tools = names.map((name) => tool(name));
  const offeredBy = async (listed: object[]) => {
    const server = mockServer({ tools: listed });
    const w = await openTrustedMcp({ a: server, a__b: server, 'my server.v2': server });
    await w.tools();
    await w.say('hello');
    return w;
  };
  const [w, reversed] = [await offeredBy(tools), await offeredBy(tools.toReversed())];
  const aliases = w.offered().map(({ name }) => name);
  expect(new Set(aliases).size).toBe(18);
  for (const alias of aliases) expect(alias).toMatch(/^mcp__[\w-]{1,59}$/);
  expect(aliases).toContain('mcp__a__a_b');
  expect(JSON.stringify(reversed.offered())).toBe(JSON.stringify(w.offered()));
  for (const { name, toolName } of await w.tools('a'))
    expect((await w.use(name)).text).toBe(`Ran ${toolName}.`);
});

test('an odd schema is adapted or left out with a warning, and the other tools load', async () => {
  const [text, number] = [{ type: 'string' }, { type: 'number' }];
  const $defs = {
    byId: { type: 'object', properties: { key: number, id: number }, required: ['key', 'id'] },
  };
  const anyOf = [{ properties: { key: text }, required: ['key'] }, { $ref: '#/$defs/byId' }];
  const tools = [
    tool('either', { anyOf, $defs }),
    tool('list', { type: 'array' }),
    tool('typo', { type: 'object', properties: { a: { type: 'text' } } }),
    tool('python', { type: 'object', properties: { a: { type: 'string', pattern: '(?P<a>\\_)' } } }),
    tool('unwanted'),
    { name: 'bare' },
    { name: 'bare' },
    null,
  ];
  const w = await openTrustedMcp(
    { s: mockServer({ tools }, { excludeTools: ['unwanted'] }) },
    { script: [{ text: 'Done.' }] },
  );
  const listed = await w.tools();
  expect(listed.map(({ toolName }) => toolName)).toEqual(['bare', 'either', 'python']);
  expect(listed[0]?.inputSchema).toEqual({ type: 'object', properties: {} });
  await w.say('go');
  const offered = w.model.requests[0]?.tools.find(({ name }) => name === 'mcp__s__either');
  const properties = { key: { anyOf: [text, number] }, id: number };
  expect(offered?.inputSchema).toEqual({ type: 'object', properties, required: ['key'] });
  expect((await w.status('s'))?.warnings).toEqual(
    [/"list" is left out/, /"typo" is left out/, /twice/, /left out/].map((it) => expect.stringMatching(it)),
  );
});

test('a tool that a call adds is in the next request', async () => {
  const script = [calling(call('mcp__s__grow')), calling(call('mcp__s__grown')), { text: 'Done.' }];
  const w = await openTrustedMcp({ s: mockServer() }, { script });
  await w.tools();
  await w.say('go');
  expect(w.model.requests[1]?.tools.map(({ name }) => name)).toContain('mcp__s__grown');
  expect(resultsIn(w.model.requests[2]!).map(({ text }) => text)).toEqual(['Grew.', 'Ran grown.']);
});

test('an image goes by its bytes, and what cannot be shown is named', async () => {
  const content = [
    { type: 'image', mimeType: 'image/jpeg', data: png.data },
    { type: 'image', mimeType: 'image/png', data: btoa('no image') },
    { type: 'resource', resource: { uri: 'note://1', text: 'Milk' } },
  ];
  const results = [{ content }, { content: [], structuredContent: { n: 1 }, isError: true }, { content: 3 }];
  const script = [calling(...results.map((result) => call('mcp__s__answer', { result }))), { text: 'Done.' }];
  const w = await openTrustedMcp({ s: mockServer() }, { script });
  await w.tools();
  await w.say('go');
  expect(resultsIn(w.model.requests[1]!)).toMatchObject([
    { images: [png], text: expect.stringMatching(/8 bytes, which cannot be shown.*note:\/\/1\]\nMilk/s) },
    { text: '{"n":1}', isError: true },
    { isError: true, text: expect.not.stringContaining('outcome is unknown') },
  ]);
});

test.each([
  [['2 rows'], { rows: ['a', 'b'] }, '2 rows\n{"rows":["a","b"]}'],
  [['{"a": 1}'], { a: 1, b: 2 }, '{"a": 1}\n{"a":1,"b":2}'],
  [['{\n  "b": 2,\n  "a": 1.0\n}'], { a: 1, b: 2 }, undefined],
  [['Found:\n```json\n{"a": 1, "b": 2}\n```'], { a: 1, b: 2 }, undefined],
  [['Sunny'], { result: 'Sunny' }, undefined],
  [['{"a": 1}', '{"a": 2}'], { result: [{ a: 1 }, { a: 2 }] }, undefined],
])('structured data is added to %j only where that lacks it', async (texts, structuredContent, expected) => {
  const content = texts.map((text) => ({ type: 'text' as const, text }));
  expect((await toResult({ content, structuredContent })).text).toBe(expected ?? texts.join('\n'));
});

test.each([
  ['plan', 'look', 'asks'],
  ['plan', 'grow', 'not_executed'],
  ['ask', 'look', 'asks'],
  ['accept-edits', 'look', 'asks'],
  ['full-access', 'grow', 'completed'],
] as const)('in %s mode, %s %s', async (permissionMode, name, outcome) => {
  const w = await openTrustedMcp({ s: mockServer() }, { config: { permissionMode } });
  const runId = await w.start(`mcp__s__${name}`);
  if (outcome === 'asks') await w.client.interactions.respond((await w.pending()).requestId, allowOnce);
  expect((await w.ended(runId)).tool?.status).toBe(outcome === 'asks' ? 'completed' : outcome);
});

test("a grant for a whole server covers its tools, but not another server's or plan mode", async () => {
  const w = await openTrustedMcp(
    { s: mockServer(), s2: mockServer() },
    { config: { permissionMode: 'ask' } },
  );
  const first = await w.start('mcp__s__look');
  const { requestId, options } = await w.pending();
  expect(options).toMatchObject({ grantSuggestions: [{ value: 'mcp__s__look' }, { value: 'mcp__s__*' }] });
  await w.client.interactions.respond(requestId, {
    kind: 'permission',
    decision: { type: 'allow_always', suggestionId: 'tool-2' },
  });
  await w.ended(first);
  expect((await w.use('mcp__s__grow')).text).toBe('Grew.');
  await w.client.sessions.updateSettings(w.sessionId, { permissionMode: 'plan' });
  expect((await w.use('mcp__s__grow')).text).toMatch(/Plan mode/);
  await w.start('mcp__s2__look');
  expect(await w.pending()).toMatchObject({ options: { toolName: 'mcp__s2__look' } });
});

test('many tools are offered through a search, and the gate and people see the real one', async () => {
  const many = Array.from({ length: 40 }, (_, at) => ({
    ...tool(`thing_${at}`),
    description: 'Gets a thing.',
  }));
  const schema = { type: 'object', properties: { result: { type: 'object' } } };
  const tools = [...many, { ...tool('answer', schema), description: 'Replies to an issue.' }];
  const w = await openTrustedMcp(
    { s: mockServer({ tools, pageSize: 50 }) },
    { config: { permissionMode: 'ask' } },
  );
  await w.tools();
  const result = { content: [{ type: 'text', text: 'Replied.' }] };
  const wrapped = call('mcp_call', { name: 'mcp__s__answer', arguments: JSON.stringify({ result }) });
  w.model.script(
    calling(call('mcp_search', { query: 'get the issues' }), call('mcp_search', { query: 'thing_1' })),
    calling(wrapped, call('mcp_call', { name: 'thing_2', arguments: {} }), call('mcp__s__thing_3')),
    calling(
      call('mcp_call', { name: 'thing_2', arguments: '{' }),
      call('mcp_call', { name: 'thing_2', x: 1 }),
    ),
  );
  const ended = w.say('go');
  const { requestId, options } = await w.pending();
  expect(options).toMatchObject({ toolName: 'mcp__s__answer' });
  const decision = { type: 'allow_always', suggestionId: 'tool-2' } as const;
  await w.client.interactions.respond(requestId, { kind: 'permission', decision });
  await ended;

  const [first, last] = [w.model.requests[0], w.model.requests.at(-1)];
  expect([w.offered(), last.tools]).toEqual([[], first.tools]);
  expect(first.tools.at(-2).description).toContain('mcp__s__NAME: answer, thing_0, thing_1,');
  const [byWords, byName, ...called] = resultsIn(last).map(({ text }) => text);
  expect(JSON.parse(byWords.split('\n')[0])).toMatchObject({ name: 'mcp__s__answer', inputSchema: schema });
  expect(JSON.parse(byName).name).toBe('mcp__s__thing_1');
  expect(called.slice(0, 3)).toEqual(['Replied.', 'Ran thing_2.', 'Ran thing_3.']);
  expect(called.slice(3)).toEqual([
    expect.stringContaining('not valid JSON'),
    expect.stringMatching(/\bx\b/),
  ]);
  expect((await w.client.statistics.readTokens(w.sessionId)).servers).toMatchObject([{ name: 's' }]);
  expect(last.messages[4].parts[0]).toMatchObject(wrapped);
  expect(w.view().items.map((it) => it.tool?.name)).toContain('mcp__s__thing_2');
});

test('a deny rule holds through mcp_call, and its tool is not found by a search', async () => {
  const w = await openTrustedMcp({ s: mockServer({ tools: [tool('thing_a'), tool('thing_b')] }) });
  saveFile(join(w.workDir, '.claude/settings.json'), '{"permissions": {"deny": ["mcp__s__thing_b"]}}');
  await w.tools();
  w.model.script(calling(call('mcp_search', { query: 'things' }), call('mcp_call', { name: 'thing_b' })));
  await w.say('go');
  expect(resultsIn(w.model.requests.at(-1)).map(({ text }) => text)).toEqual([
    expect.stringMatching(/^(?!.*thing_b).*thing_a/s),
    expect.stringContaining('forbids'),
  ]);
});

test("an agent's list of tools holds through mcp_call, and a few large schemas are searched too", async () => {
  const tools = ['a', 'b'].map((name) => tool(name, { type: 'object', description: 'word '.repeat(12_000) }));
  const w = await openTrustedMcp({ s: mockServer({ tools: [...tools, tool('other')] }) });
  await w.tools();
  w.model.script(
    calling(call('agent_spawn', { taskName: 'x', objective: 'go', tools: ['mcp__s__a', 'mcp__s__b'] })),
    calling(...['mcp__s__a', 'mcp__s__other', 'bash'].map((name) => call('mcp_call', { name }))),
  );
  await w.say('go');
  const { tools: offered } = w.model.requests[1];
  expect(offered.map(({ name }) => name)).toEqual(['mcp_search', 'mcp_call']);
  expect(offered[0].description).not.toContain('other');
  const refused = expect.stringContaining('There is no tool named');
  expect(resultsIn(w.model.requests[2]).map(({ text }) => text)).toEqual(['Ran a.', refused, refused]);
});
