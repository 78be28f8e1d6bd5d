import fc from 'fast-check';
import { expect, test } from 'vitest';
import { estimateEntry, estimateTokens } from '../../src/providers/estimate.ts';
import { toMessages } from '../../src/providers/messages.ts';
import { ask, chatMock, png, readTool, user } from './support.ts';

const origin = { requestId: 'r1', provider: 'own', model: 'm' };
const images = new Map([['here.png', png]]);
const tell = (entries, rest = {}) =>
  toMessages(entries, { ...origin, replayReasoning: false, ...rest }, images);
const said = (text, rest = {}) => ({ type: 'user', text, ...rest });
const called = (tool, text = '', rest = {}) => ({
  type: 'tool',
  origin,
  text,
  tool: { name: 'read', input: {}, status: 'completed', ...tool },
  ...rest,
});

test('calls that were stopped or lost each have one result', () => {
  const messages = tell([
    said('go'),
    called({ toolId: 'a', status: 'executing' }, 'half of the out'),
    { type: 'notice', text: 'The Host restarted.' },
    called({ toolId: 'a', status: 'not_executed' }, 'Stopped first.'),
    called({ input: 'junk', inputError: 'Bad JSON', isError: true }, 'Bad JSON'),
    called({ name: 'my.tool' }),
    said('again'),
  ]);
  expect(messages.map(({ role }) => role)).toEqual([
    'user',
    'assistant',
    'tool',
    'tool',
    'tool',
    'tool',
    'user',
  ]);
  expect(messages[1].parts[2].input).toEqual({});
  expect(messages.slice(2, 6)).toMatchObject([
    { toolId: 'a', isError: true, text: expect.stringContaining('may or may not') },
    { toolId: 't00000001', isError: true, text: 'Stopped first.' },
    { toolId: 't00000002', isError: true },
    { name: 'my_tool', isError: false, text: '(no output)' },
  ]);
});

test('a reply that was stopped in its reasoning leaves no message', () => {
  const stub = { type: 'thinking', origin, text: 'Hm', partial: true };
  expect(tell([said('a'), stub, said('b')], { replayReasoning: true })).toEqual([user('a'), user('b')]);
});

test.each([
  ['signed', { providerData: { signature: 's' } }, {}, true],
  ['unsigned', {}, {}, false],
  ['unsigned but wanted', {}, { replayReasoning: true }, true],
  ['partial', { partial: true, providerData: { signature: 's' } }, { replayReasoning: true }, false],
  ["another model's", { providerData: { signature: 's' } }, { model: 'n', replayReasoning: true }, false],
  ["another provider's", { providerData: { signature: 's' } }, { provider: 'p' }, false],
])('reasoning that is %s', (_name, fields, target, isKept) => {
  const reply = [{ type: 'thinking', origin, text: 'Hm', ...fields }, called({})];
  const { parts } = tell([said('a'), ...reply], target)[1];
  expect(parts.map(({ type }) => type)).toEqual(isKept ? ['thinking', 'tool'] : ['tool']);
});

test("a summary, a person's own call and a lost image are told as the user's words", () => {
  const messages = tell([
    { type: 'summary', text: 'We fixed it.' },
    called({ name: 'bash', input: { command: 'ls' } }, 'a.txt', { origin: undefined }),
    said('look', { attachments: [{ path: 'here.png' }, { path: 'gone.png' }] }),
  ]);
  expect(messages).toEqual([
    user(expect.stringContaining('We fixed it.')),
    user(expect.stringMatching(/bash.*ls.*a\.txt/s)),
    user(expect.stringMatching(/^look.*no longer available/s), { images: [png] }),
  ]);
});

const text = fc.oneof(fc.constantFrom('', ' \n', 'half \ud83d', '\ude00'), fc.string({ unit: 'binary' }));
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const attachments = maybe(
  fc.array(fc.record({ path: fc.constantFrom('here.png', 'gone.png') }), { maxLength: 2 }),
);
const anyOrigin = fc.record({
  requestId: fc.constantFrom('r1', 'r2'),
  provider: fc.constant('own'),
  model: fc.constantFrom('m', 'n'),
});
const providerData = maybe(fc.constant({ anthropic: { signature: 's' } }));
const tool = fc.record({
  toolId: maybe(fc.oneof(text, fc.constantFrom('a', 't00000001', 'functions.read:0', 'x'.repeat(99)))),
  name: fc.oneof(text, fc.constant('n'.repeat(99))),
  input: fc.oneof(fc.jsonValue(), fc.dictionary(text, fc.array(text))),
  status: fc.constantFrom('prepared', 'executing', 'completed', 'not_executed', 'unknown'),
});
const anyEntries = fc.array(
  fc.oneof(
    fc.record({ type: fc.constantFrom('user', 'notice', 'error', 'summary'), text, attachments }),
    fc.record({
      type: fc.constantFrom('assistant', 'thinking'),
      text,
      origin: anyOrigin,
      providerData,
      partial: fc.boolean(),
    }),
    fc.record({ type: fc.constant('tool'), text, origin: maybe(anyOrigin), tool, attachments }),
  ),
  { maxLength: 15 },
);

test('any entries give a history that a strict provider accepts', async () => {
  const { own, mock } = await chatMock();
  const isAccepted = async (entries, replayReasoning) => {
    const messages = tell(entries, { replayReasoning });
    fc.pre(messages.length > 0);
    const { failure } = await ask(own, { messages });
    expect(failure).toBeUndefined();
  };
  await fc.assert(fc.asyncProperty(anyEntries, fc.boolean(), isAccepted), { seed: 1, numRuns: 300 });
  expect(mock.faults).toEqual([]);
});

test('the mock does refuse a history that is wrong', async () => {
  const { own, mock } = await chatMock();
  const unanswered = { role: 'assistant', parts: [{ type: 'tool', toolId: 'a', name: 'read', input: {} }] };
  const { failure } = await ask(own, { messages: [user('a'), unanswered, user('b')] });
  expect(failure.kind).toBe('invalid_request');
  expect(mock.faults).toHaveLength(1);
});

test('a later turn changes no byte of the earlier ones', () => {
  const keepsPrefix = (earlier, later) => {
    const before = tell(earlier);
    const after = tell([...earlier, said('next'), ...later]);
    expect(JSON.stringify(after.slice(0, before.length))).toBe(JSON.stringify(before));
  };
  fc.assert(fc.property(anyEntries, anyEntries, keepsPrefix), { seed: 2, numRuns: 300 });
});

test('estimates count CJK, images and tools, and agree between entries and messages', () => {
  expect(estimateEntry(said('word '.repeat(1000))) / 1000).toBeCloseTo(1.4, 1);
  expect(estimateEntry(said('字'.repeat(1000))) / 1000).toBeCloseTo(1, 1);
  expect(estimateEntry({ type: 'notice', text: 'unseen' })).toBe(0);

  const entry = said('look', { attachments: [{ path: 'here.png' }] });
  const estimate = estimateTokens({ system: 'x'.repeat(360), tools: [readTool], messages: tell([entry]) });
  expect(estimate).toMatchObject({ system: 100, messages: estimateEntry(entry) });
  expect(estimate.messages).toBeGreaterThan(1000);
  expect(estimate.tools).toBeGreaterThan(20);
});
