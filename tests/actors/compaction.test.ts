import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { echo, openHistory } from '../support/history.ts';

const window = 40_000;
const overflow = { error: { kind: 'context_overflow', message: 'The prompt is too long.' } };
/** A text of about that many tokens, which starts with its name. */
const sized = (name, tokens) => `${name} `.padEnd(tokens * 3.6, 'word ');
const summaryOf = (number) => `The conversation so far was shortened to this summary:\n\nsummary ${number}`;

/** A model with no usage. Its summaries are numbered, unless `summaries` has others. */
async function openSession({
  turns = 4,
  tokens = 1000,
  summaries = [],
  reply = () => ({ text: 'ok' }),
  ...options
} = {}) {
  let count = 0;
  const script = (request) =>
    request.purpose === 'compaction' ? (summaries.shift() ?? { text: `summary ${++count}` }) : reply(request);
  const providers = {
    small: { model: 'small', contextWindow: window, send: (...args) => h.model.send(...args) },
  };
  const h = await openHistory({ script, config: { provider: 'small' }, host: { providers }, ...options });
  for (let turn = 1; turn <= turns; turn++) await h.say(sized(`turn${turn}`, tokens));
  return {
    ...h,
    compact: (more?) => h.sessions.compact(h.sessionId, more),
    asked: () =>
      h.model.requests
        .filter(({ purpose }) => purpose === 'compaction')
        .map(({ messages }) => messages[0].text),
    /** What the model is sent next: the first word of each message, or all of a summary. */
    async context(sessionId = h.sessionId) {
      expect((await h.say('next', { sessionId })).phase).toBe('completed');
      return h.sent().map((text) => (text.startsWith('The conversation') ? text : text.split(' ')[0]));
    },
  };
}
const whole = ['turn1', 'ok', 'turn2', 'ok', 'turn3', 'ok', 'turn4', 'ok', 'next'];

describe('by hand', () => {
  test('it sums up the older turns, keeps the recent ones whole, and leaves the history', async () => {
    const h = await openSession();
    const before = await h.texts();
    const { compacted, tokensBefore, tokensAfter, entryId } = await h.compact({
      instructions: 'Keep the paths.',
    });
    expect([compacted, Math.round((tokensBefore - tokensAfter) / 100)]).toEqual([true, 20]);
    expect(h.asked()).toEqual([expect.stringMatching(/turn1 .*turn2 .*Keep the paths\.$/s)]);
    expect(h.asked()[0]).not.toContain('turn3');
    expect(await h.texts()).toEqual([...before, 'summary 1']);
    expect(h.view().items.at(-1)).toMatchObject({ id: entryId, type: 'summary' });
    expect((await h.client.statistics.read(h.sessionId)).contexts[0].tokens).toBe(tokensAfter);
    expect(await h.context()).toEqual([summaryOf(1), ...whole.slice(4)]);
    expect(h.sent()[1]).toBe(sized('turn3', 1000));
  });

  test('a second takes in the first, and each holds across a restart, a fork and a rewind', async () => {
    const h = await openSession();
    await h.compact();
    await h.restart();
    await h.compact();
    expect(h.asked()[1]).toMatch(/summary 1.*turn3/s);
    expect(h.asked()[1]).not.toMatch(/turn[124]/);
    const [second, first] = [
      [summaryOf(2), ...whole.slice(6)],
      [summaryOf(1), ...whole.slice(4)],
    ];
    expect(await h.context((await h.fork()).id)).toEqual(second);
    expect(await h.context((await h.fork('summary 1')).id)).toEqual(first);
    expect(await h.context()).toEqual(second);
    await h.rewind('summary 1');
    expect(await h.context()).toEqual(first);
    await h.rewind('summary 1', { before: true });
    expect(await h.context()).toEqual(whole);
  });

  test('where there is nothing to win, nothing changes', async () => {
    const h = await openSession({ turns: 0 });
    expect([(await h.compact()).compacted, h.asked()]).toEqual([false, []]);
    await h.say('hi');
    const { compacted, tokensBefore, tokensAfter } = await h.compact();
    expect([compacted, tokensBefore - tokensAfter, await h.texts()]).toEqual([false, 0, ['hi', 'ok']]);
  });

  test('it can be stopped', async () => {
    const h = await openSession({ summaries: [{ text: 'half', hold: true }] });
    const refused = h.compact().catch((error) => error);
    await h.model.request(5);
    const { runId } = await h.until(({ activity }) => activity.state === 'compacting' && activity);
    await h.client.runs.stop(runId);
    expect(await refused).toMatchObject({ code: 'conflict', message: expect.stringContaining('stopped') });
    expect(await h.context()).toEqual(whole);
  });

  test('a Host that is lost in the middle leaves the context as it was', async () => {
    const h = await openSession({ summaries: [{ text: 'half', hold: true }] });
    h.compact().catch(() => {});
    await h.model.request(5);
    await h.crash();
    await h.restart();
    expect(await h.context()).toEqual(whole);
  });

  test.each([
    ['is empty', { text: ' ' }, 'internal', /as it was.*empty summary/],
    ['overflows too', overflow, 'too_large', /as it was.*too long/],
  ])('it gives up after a few tries, each reading less, if the summary %s', async (_, reply, code, words) => {
    const h = await openSession({ summaries: Array(9).fill(reply) });
    await expect(h.compact()).rejects.toMatchObject({ code, message: expect.stringMatching(words) });
    const lengths = h.asked().map(({ length }) => length);
    expect(lengths).toHaveLength(limits.compactionTries);
    expect(lengths).toEqual(lengths.toSorted((a, b) => b - a));
    expect(await h.context()).toEqual(whole);
  });
});

describe('under pressure', () => {
  test('with no usage from the provider, the estimate keeps every request inside the window', async () => {
    const h = await openSession({ turns: 17, tokens: 4000 });
    // Which of these depends on how much of the window the tools take.
    expect(h.asked().length).toBeOneOf([2, 3]);
    expect(Math.max(...h.model.requests.map((request) => JSON.stringify(request).length / 3.6))).toBeLessThan(
      window * 0.85,
    );
    expect(h.sent().at(-1)).toBe(sized('turn17', 4000));
  });

  test("the provider's count decides where it is above the estimate, and so does the threshold", async () => {
    const h = await openSession({
      tokens: 100,
      reply: () => ({ text: 'ok', usage: { input: window * 0.7 } }),
    });
    expect(h.asked()).toEqual([]);
    await h.sessions.updateSettings(h.sessionId, { compactionThreshold: 0.6 });
    expect(await h.context()).toEqual([summaryOf(1), ...whole.slice(6)]);
  });

  test('inside one long turn it cuts between replies, and the Run goes on', async () => {
    // Instructions, since other output would be masked.
    const read = { name: 'read', input: { path: 'a/SKILL.md' } };
    const h = await openSession({ turns: 0, files: { 'a/SKILL.md': `${sized('a', 500)}\n`.repeat(6) } });
    h.model.script(...Array(5).fill({ thinking: 'hm', text: 'reading', tools: [read, read] }));
    expect((await h.say('go')).result.text).toBe('ok');
    expect(h.asked()).toEqual([expect.stringContaining('[user]\ngo')]);
    const { messages } = h.model.requests.at(-1);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool']);
    expect(h.sent().slice(0, 2)).toEqual([summaryOf(1), 'reading read() read()']);
  });

  test('a summary that fails is told, and the Run goes on without asking again at each step', async () => {
    const h = await openSession();
    await h.sessions.updateSettings(h.sessionId, { compactionThreshold: 0.1 });
    h.model.script({ text: '' }, { tools: [{ name: 'glob', input: { pattern: '*' } }] });
    expect((await h.context()).slice(0, -2)).toEqual(whole);
    expect(h.asked()).toHaveLength(1);
    expect((await h.items()).find(({ type }) => type === 'notice').text).toMatch(
      /Compaction failed.*empty summary/,
    );
  });
});

describe('on an overflow', () => {
  const strict = (request) =>
    JSON.stringify(request.messages).length > window * 3.6 ? overflow : echo(request);

  test('a summary request is retried after a visible wait, and the request is then made again', async () => {
    const h = await openSession({ tokens: 100 });
    h.model.script(overflow, { error: { message: 'Down.', retryable: true } });
    const context = h.context();
    const { retry } = await h.until(({ runs }) => runs.find((run) => run.retry));
    expect(retry).toMatchObject({ compacting: true, reason: expect.stringContaining('Down.') });
    await h.clock.advance(retry.waitMs);
    expect(await context).toEqual([summaryOf(1), ...whole.slice(6)]);
  });

  test('a huge Input fails by itself, takes nothing from the context, and does not end the Session', async () => {
    const h = await openSession({ reply: strict });
    const { error } = await h.say(sized('huge', 10 * window));
    expect(error).toEqual({
      kind: 'context_overflow',
      message: expect.stringMatching(/too long.*shorten the message/),
    });
    expect(h.asked()).toEqual([]);
    expect(await h.context()).toEqual([summaryOf(1), 'next']);
    expect(h.asked()[0].length / 3.6).toBeLessThan(window * 0.7);
    for (const turn of [1, 2, 3, 4]) expect(h.asked()[0]).toContain(sized(`turn${turn}`, 1000));
  });

  test.each([
    [0, 0],
    [4, 2],
  ])('when nothing ever fits, after %i turns, it gives up and names the cause', async (turns, summaries) => {
    let isFull = false;
    const h = await openSession({ turns, reply: () => (isFull ? overflow : { text: 'ok' }) });
    isFull = true;
    const { error } = await h.say('again');
    expect(error).toEqual({
      kind: 'context_overflow',
      message: expect.stringMatching(/too long.*larger window/),
    });
    expect([h.asked().length, h.sent().at(-1)]).toEqual([summaries, 'again']);
  });

  test('a summary that is no shorter fails the Run, and changes nothing', async () => {
    const h = await openSession({ summaries: Array(3).fill({ text: sized('long', 9000) }) });
    h.model.script(overflow);
    expect((await h.say('again')).error).toEqual({
      kind: 'compaction',
      message: expect.stringContaining('no shorter'),
    });
    expect(await h.context()).toEqual(whole.toSpliced(-1, 0, 'again'));
  });
});
