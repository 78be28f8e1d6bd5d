import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { Exchange } from '../../src/providers/exchange.ts';
import { habitsOf } from '../../src/providers/habits.ts';
import { toMessages } from '../../src/providers/messages.ts';
import { Reuse } from '../../src/providers/reuse.ts';
import { send } from '../../src/providers/send.ts';
import { fillMarks, Marks, writeMessages } from '../../src/providers/written.ts';
import { readTool, user } from './support.ts';

afterEach(() => vi.restoreAllMocks());

const awkward = 'é "quoted" \\ \n\u0000 😀 \ud83d {"role":"assistant", $& ';
const text = fc.constantFrom('', 'short', awkward, awkward.repeat(60), 'word '.repeat(500), ' '.repeat(3000));
const attachments = fc.option(fc.subarray([{ path: 'a' }, { path: 'b' }], { minLength: 1 }), {
  nil: undefined,
});
const toolId = fc.constantFrom('call_1', 'call_2', 'not legal', undefined);
const calls = fc.array(fc.record({ text, attachments, toolId }), { maxLength: 9 });
const kind = (type, more = {}) => fc.record({ type: fc.constant(type), ...more });
const change = fc.oneof(
  { weight: 4, arbitrary: kind('reply', { text, calls }) },
  { weight: 2, arbitrary: kind('say', { text, attachments }) },
  ...['rewind', 'mask', 'compact', 'model', 'image', 'setting'].map((it) => kind(it, { at: fc.nat() })),
  kind('fork'),
);

/** Keeps each body as it came, and refuses it. */
async function recorder() {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(Buffer.concat(await request.toArray()).toString('latin1'));
    response.writeHead(400).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { bodies, baseUrl: `http://127.0.0.1:${server.address().port}` };
}

function apply(state, { type, at, text, attachments, calls }) {
  const { entries, images } = state;
  const place = at % (entries.length + 1);
  const origin = { requestId: `r${state.replies++}`, provider: 'own', model: state.model };
  if (type === 'say') entries.push({ type: 'user', text, attachments });
  if (type === 'reply') {
    entries.push({ type: 'thinking', text: 'Hmm.', origin }, { type: 'assistant', text, origin });
    for (const { toolId, ...result } of calls) {
      const tool = { toolId, name: 'read', input: { path: result.text }, status: 'completed' };
      entries.push({ type: 'tool', origin, tool, ...result });
    }
  }
  if (type === 'rewind') entries.length = Math.max(1, place);
  if (type === 'fork') state.entries = [...entries];
  if (type === 'mask')
    state.entries = entries.map((it, at) => (at < place && it.tool ? { ...it, text: '[Old]' } : it));
  if (type === 'compact') state.entries = [{ type: 'summary', text: `${at}` }, ...entries.slice(place)];
  if (type === 'model') state.model = state.models[at % state.models.length];
  if (type === 'image' && at % 3) images.set('a', { mediaType: 'image/png', data: btoa(`new ${at}`) });
  else if (type === 'image') images.delete('a');
  if (type === 'setting') state.flags = at % 16;
}

test.each([
  ['chat', { protocol: 'openai-chat' }, ['m', 'mistral-large', 'gemma-3']],
  ['ollama', { protocol: 'openai-chat', ollama: { canThink: true } }, ['m', 'mistral-large']],
  ['responses', { protocol: 'openai-responses' }, ['gpt-5', 'm']],
  ['azure', { protocol: 'azure' }, ['gpt-5', 'm']],
  ['anthropic', { protocol: 'anthropic' }, ['claude-sonnet-4-5', 'm']],
  ['google', { protocol: 'google' }, ['gemini-2.5-pro', 'gemini-3-flash']],
  [
    'bedrock',
    { protocol: 'bedrock', region: 'eu-west-1' },
    ['anthropic.claude-sonnet-4-5', 'amazon.nova-pro'],
  ],
  ['vertex', { protocol: 'vertex', project: 'p' }, ['gemini-2.5-pro', 'claude-sonnet-4-5']],
])('%s: a request made of kept parts is the one made afresh, byte for byte', async (_, address, models) => {
  const { bodies, baseUrl } = await recorder();
  const call = {
    apiKey: 'key',
    signal: new AbortController().signal,
    timeouts: { firstByteMs: 0, idleMs: 0 },
    onDelta() {},
  };
  async function bodyOf({ entries, images, model, flags }, told?) {
    const replayReasoning = !!(flags & 1);
    const habits = habitsOf(flags & 2 ? 'deepseek' : undefined, model);
    const facts = { habits, replayReasoning, images: !(flags & 4), refusedFields: new Set() };
    const endpoint = { name: 'own', baseUrl, contextWindow: 1e6, ...address, ...facts };
    const messages = toMessages(entries, { provider: 'own', model, replayReasoning }, images, told);
    const frame = flags & 8 ? { system: '', tools: [] } : { system: 'Be brief.', tools: [readTool] };
    await send(
      endpoint,
      { sessionId: 's', purpose: 'primary', model, effort: 'auto', messages, ...frame },
      call,
    );
    expect(bodies).toHaveLength(1);
    return bodies.pop();
  }

  const holds = fc.asyncProperty(fc.array(change, { minLength: 8, maxLength: 16 }), async (changes) => {
    const images = new Map(
      ['a', 'b'].map((it) => [it, { mediaType: 'image/png', data: btoa(it.repeat(9)) }]),
    );
    const entries = [{ type: 'user', text: 'First.' }];
    const state = { entries, images, models, model: models[0], flags: 0, replies: 0 };
    const told = new Reuse();
    for (const each of changes) {
      apply(state, each);
      const kept = await bodyOf(state, told);
      // No object is shared, and the protocol's writer gets the texts and images themselves.
      const spies = [
        vi.spyOn(Exchange.prototype, 'lighten').mockImplementation((request) => request),
        vi.spyOn(Marks.prototype, 'withoutImages').mockImplementation((message) => message),
      ];
      const fresh = await bodyOf(structuredClone(state));
      for (const spy of spies) spy.mockRestore();
      expect(kept).toBe(fresh);
      JSON.parse(kept);
    }
  });
  await fc.assert(holds, { seed: Number(process.env.SEED ?? 21), numRuns: Number(process.env.RUNS ?? 6) });
});

describe('what is kept', () => {
  const habits = habitsOf(undefined, 'm');
  const writer = () => vi.fn((message) => message);
  const write = (messages, toObject) => writeMessages({ system: '', messages }, messages, toObject, habits);

  test('only new messages are written, and an image is not copied again', () => {
    const toObject = writer();
    const image = { mediaType: 'image/png', data: 'A'.repeat(5000) };
    const messages = [user('first', { images: [image] })];
    const bytes = write(messages, toObject).find(({ length }) => length === 5000);
    while (messages.length < 50) {
      messages.push(user(`${messages.length}`));
      const body = write(messages, toObject);
      expect(body.find(({ length }) => length === 5000)).toBe(bytes);
      expect(body.join('')).toBe(JSON.stringify(messages).slice(1, -1));
    }
    expect(toObject).toHaveBeenCalledTimes(50);
  });

  test('past the bound the oldest conversation is written anew, and one too long for it every time', () => {
    const { keptRequestBytes } = limits;
    onTestFinished(() => void Object.assign(limits, { keptRequestBytes }));
    Object.assign(limits, { keptRequestBytes: 10_000 });
    const toObject = writer();
    const isWritten = (messages) => write(messages, toObject.mockClear()) && toObject.mock.calls.length > 0;
    const conversations = Array.from({ length: 6 }, () => [user('x'.repeat(2000))]);
    expect(conversations.map(isWritten)).not.toContain(false);
    expect([conversations[5], conversations[4], conversations[0]].map(isWritten)).toEqual([
      false,
      false,
      true,
    ]);
    const long = [user('x'.repeat(6000))];
    expect([long, long].map(isWritten)).toEqual([true, true]);
  });

  test('a long text that a library puts in JSON inside JSON is escaped as often', () => {
    const [messages, marks] = [[user(awkward.repeat(60))], new Marks()];
    const twice = (list) => JSON.stringify({ inner: JSON.stringify(list) });
    const body = fillMarks({ messages }, twice(messages.map((it) => marks.withoutLongs(it))), marks);
    expect(body.join('')).toBe(twice(messages));
  });
});
