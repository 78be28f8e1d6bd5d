import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { estimateTokens } from '../../src/providers/estimate.ts';
import { openHistory } from '../support/history.ts';
import { openHost } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { openMock } from '../support/requests.ts';
import { tool } from './runs-world.ts';

const use = (name: string, input: object) => ({ name, input });
const dump = (name: string, tokens = 1000) => use('dump', { name, tokens });
const output = (name: string, tokens: number) =>
  `${`${name} `.padEnd(tokens * 1.8, 'word ')}\nmiddle-of-${name}\n`.padEnd(tokens * 3.6, 'more ');
const isStub = (text: string) => text.includes('[Old, so left out');
const numbered = (count: number, tokens?: number) =>
  Array.from({ length: count }, (_, at) => dump(`n${at}`, tokens));

async function openSession(contextWindow = 40_000, usageOf = (_request) => undefined) {
  const providers = { small: { model: 'small', contextWindow, send: (...args) => h.model.send(...args) } };
  const tools = [tool('dump', async ({ name, tokens }) => output(name, tokens))];
  let replies = [];
  const h = await openHistory({
    script: (request) =>
      request.purpose === 'compaction'
        ? { text: 'summary' }
        : { usage: usageOf(request), ...(replies.shift() ?? { text: 'ok' }) },
    config: { provider: 'small', permissionMode: 'full-access' },
    host: { providers, tools },
  });
  const last = () => h.model.requests.at(-1);
  const results = (request = last()) =>
    request.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
  /** One Run, with a reply for each call or list of calls. Gives the results as the model then has them. */
  async function play(steps, more = {}) {
    replies = steps.map((step) => (step.text || step.tools ? step : { tools: [step].flat() }));
    expect(await h.say('go', more)).toMatchObject({ phase: 'completed' });
    return results();
  }
  return {
    ...h,
    last,
    results,
    play,
    ask: async (input, more?) => (await play([use('read_history', input)], more)).at(-1),
  };
}
const offersHistory = ({ tools }) => tools.some(({ name }) => name === 'read_history');
const sizeOf = (request) => Object.values(estimateTokens(request)).reduce((a, b) => a + b);

test('the first request in a repository, with default settings, is under 16 KB', async () => {
  const mock = await openMock({ contextWindow: 200_000 });
  const paths = [
    'README.md',
    'LICENSE',
    'package-lock.json',
    'tsconfig.json',
    'src/a.ts',
    'docs/a.md',
    'test/a.ts',
  ];
  const files = Object.fromEntries(paths.map((path) => [path, '{}']));
  files['package.json'] = JSON.stringify({ scripts: { build: 'tsc', lint: 'eslint .', test: 'vitest' } });
  const h = await openHost({ files, config: { provider: 'mock', providers: { mock: mock.provider } } });
  execFileSync('git', ['init', '--quiet'], { cwd: h.workDir, env: { PATH: process.env.PATH } });
  await h.say('Make the failing test pass.');
  const { headers, messages } = mock.requests[0];
  expect(textOf(messages[0])).toContain('npm test');
  expect(Number(headers['content-length'])).toBeLessThan(16_000);
});

describe('masking', () => {
  test('old output becomes stubs in rare steps, before any summary, and the history keeps it', async () => {
    const h = await openSession();
    const shown = await h.play(numbered(45));
    const { requests } = h.model;
    expect(requests.filter(({ purpose }) => purpose === 'compaction')).toEqual([]);
    expect(shown[0]).toBe('[Old, so left out: 3,600 characters. See read_history, entry 2.]');
    for (const request of requests) expect(h.results(request).slice(-10).filter(isStub)).toEqual([]);
    const breaks = requests.slice(1).filter(({ messages }, at) => {
      const before = requests[at].messages;
      return JSON.stringify(messages.slice(0, before.length)) !== JSON.stringify(before);
    });
    expect(breaks).toHaveLength(3);
    expect(requests.find(offersHistory)).toBe(breaks[0]);
    expect(await h.texts()).toContain(output('n0', 1000));
    expect((await h.texts()).filter((text) => text.startsWith('Old tool output'))).toHaveLength(3);
  });

  test("a provider's overflow is met by masking first, and by a summary if that is not enough", async () => {
    const overflow = { tools: [], error: { kind: 'context_overflow', message: 'The prompt is too long.' } };
    for (const times of [1, 2]) {
      const h = await openSession();
      expect((await h.play(numbered(9, 2000))).some(isStub)).toBe(false);
      await h.play(Array(times).fill(overflow));
      expect(h.model.requests.filter(({ purpose }) => purpose === 'compaction')).toHaveLength(times - 1);
      if (times === 1) expect(h.results().some(isStub)).toBe(true);
    }
  });

  test('a lesson is drafted from the output, since its drafter has no way to look it up', async () => {
    const h = await openSession();
    expect((await h.play([dump('first', 200), ...numbered(24)]))[0]).toSatisfy(isStub);
    const count = h.model.requests.length;
    await h.client.learning.review({ sessionId: h.sessionId, requestId: 'one' });
    await h.model.request(count + 1);
    expect(JSON.stringify(h.last().messages)).toMatch(/^(?!.*Old, so left out).*first word/);
  });

  test('it holds across a restart and a fork, and a rewind takes it back', async () => {
    const h = await openSession();
    await h.play([...numbered(12), { text: 'halfway' }]);
    const shown = await h.play(numbered(12));
    expect(shown.some(isStub)).toBe(true);
    await h.restart();
    expect(await h.play([])).toEqual(shown);
    expect(await h.play([], { sessionId: (await h.fork()).id })).toEqual(shown);
    await h.rewind('halfway');
    expect([(await h.play([])).some(isStub), offersHistory(h.last())]).toEqual([false, false]);
  });

  test('instructions stay, a long param goes, and a file that was masked is still guarded', async () => {
    const h = await openSession();
    const [long, path] = ['a line of text\n'.repeat(100), join(h.workDir, 'old.txt')];
    for (const name of ['old.txt', 'SKILL.md']) writeFileSync(join(h.workDir, name), long);
    const todos = [{ content: long, status: 'pending' }];
    const first = [
      use('read', { path: 'old.txt' }),
      use('write', { path: 'new.txt', content: long }),
      use('read', { path: 'SKILL.md' }),
      use('todo_write', { todos }),
    ];
    const shown = await h.play([first, ...numbered(22)]);
    expect(shown.slice(0, 4).map(isStub)).toEqual([true, true, false, false]);
    expect(shown[0]).toContain('Read it again');
    expect(shown[1]).toMatch(/^Created new.txt.*\n.*the param content/);
    expect(h.last().messages[1].parts.map(({ input }) => input)).toEqual([
      { path: 'old.txt' },
      { path: 'new.txt' },
      { path: 'SKILL.md' },
      { todos },
    ]);
    expect(await h.ask({ entry: 3 })).toContain(JSON.stringify(long));

    writeFileSync(path, 'theirs\n');
    const write = use('write', { path, content: 'mine\n' });
    const [refused, reread] = (await h.play([write, first[0], write])).slice(-3);
    expect([refused, reread]).toEqual([expect.stringContaining('has changed since'), '1\ttheirs']);
    expect(readFileSync(path, 'utf8')).toBe('mine\n');
  });

  test.each([8192, 16_384])('a window of %i is never passed, and each result is seen', async (window) => {
    const h = await openSession(window);
    await h.play(numbered(30, 5000));
    const asked = h.model.requests.filter(({ purpose }) => purpose === 'primary');
    expect(Math.max(...asked.map(sizeOf))).toBeLessThan(window * 0.9);
    expect(asked.slice(1).map((request) => h.results(request).at(-1)?.split(' ')[0])).toEqual(
      numbered(30).map(({ input }) => input.name),
    );
  });
});

describe('the results of one reply', () => {
  test('share a budget: small ones stay whole, and the rest of a large one can be had', async () => {
    const h = await openSession();
    const shown = await h.play([[dump('small', 100), ...numbered(12, 12_000)]]);
    expect(h.model.requests.map(sizeOf).map((size) => size < 15_000)).toEqual([true, true]);
    expect(shown[0]).toBe(output('small', 100));
    const [start, entry, offset] = /^(.*)\n\[No room for .*entry (\d+), offset (\d+)/s
      .exec(shown[1])
      .slice(1);
    expect(offersHistory(h.last())).toBe(true);
    const [, rest] = /^.*?\n(.*)\n\[Of /s.exec(await h.ask({ entry: Number(entry), offset: Number(offset) }));
    expect([rest.length > 10_000, output('n0', 12_000).startsWith(start + rest)]).toEqual([true, true]);
    expect(h.results().slice(0, 13).join() === shown.join()).toBe(true);
  });

  test('a read is cut between lines, and write knows which the model never got', async () => {
    const h = await openSession(16_384);
    writeFileSync(join(h.workDir, 'big.txt'), 'a line of some length, as in code\n'.repeat(1000));
    const [page] = await h.play([use('read', { path: 'big.txt' })]);
    const [last, next] = /\n(\d+)\t.*code\n\[No room .* offset (\d+)\.]$/.exec(page).slice(1).map(Number);
    expect([next, offersHistory(h.last())]).toEqual([last + 1, false]);
    expect((await h.play([use('write', { path: 'big.txt', content: '' })])).at(-1)).toContain(
      `lines ${next}-1000`,
    );
  });
});

describe('read_history', () => {
  test('finds and rereads what a summary replaced, on this branch alone', async () => {
    const h = await openSession();
    await h.play([dump('early'), { text: 'kept' }]);
    await h.play([dump('undone')]);
    await h.rewind('kept');
    const { id: sessionId } = await h.sessions.create({ projectId: h.projectId });
    await h.play([dump('foreign')], { sessionId });
    await h.note('middle-of-a-notice');
    await h.play([dump('late')]);
    await h.sessions.compact(h.sessionId);
    expect([(await h.play([])).join().includes('early'), offersHistory(h.last())]).toEqual([false, true]);

    const hits = (await h.ask({ query: 'MIDDLE-of' })).split('\n');
    expect(hits).toEqual([
      expect.stringContaining('middle-of-late'),
      expect.stringMatching(/^\[Entry 2, dump early] at offset 1801: .*middle-of-early/),
    ]);
    expect(await h.ask({ entry: 2 })).toContain(output('early', 1000));
    const run = await h.ask({ entry: 1, count: 4 });
    expect(run).toMatch(/^\[Entry 1, user]\ngo\n.*Entry 2.*\[Entry 3, assistant]\nkept$/s);
    expect(await h.ask({ entry: 9999 })).toMatch(/no entry 9999/);
    expect(await h.ask({ entry: 1, query: 'x' })).toMatch(/either/);
  });

  test('pages its matches', async () => {
    const h = await openSession();
    await h.play([numbered(25, 30)]);
    const first = (await h.ask({ query: 'middle-of' })).split('\n');
    const offset = Number(/offset (\d+)/.exec(first.pop())[1]);
    const all = [...first, ...(await h.ask({ query: 'middle-of', offset })).split('\n')];
    expect([first.length, new Set(all).size]).toEqual([20, 25]);
  });
});

describe('where the tokens went', () => {
  test('by tool, result, file and agent, as the model has them, and no word of a cache that is not reported', async () => {
    const h = await openSession(40_000, () => ({ input: 5000, output: 10 }));
    writeFileSync(join(h.workDir, 'a.txt'), 'a line of text\n'.repeat(100));
    const reads = ['a.txt', join(h.workDir, 'a.txt')].map((path) => use('read', { path }));
    await h.play([
      reads,
      use('agent_spawn', { taskName: 'scout', objective: 'look' }),
      { text: 'seen' },
      dump('huge', 13_000),
    ]);
    const { tools, results, files, agents, cache } = await h.client.statistics.readTokens(h.sessionId);
    expect(tools.map(({ name }) => name)).toEqual(['dump', 'read', 'agent_spawn']);
    expect(results[0]).toMatchObject({ name: 'dump huge', tokens: tools[0].tokens });
    expect(tools[0].tokens / (h.results().at(-1).length / 3.6)).toBeCloseTo(1, 1);
    expect(files).toEqual([{ name: 'a.txt', tokens: tools[1].tokens }]);
    expect([agents, cache]).toEqual([[{ name: '/root/scout', tokens: 5010 }], undefined]);
  });

  test('each cache miss has its cause, and a hit is none', async () => {
    let [cached, usedAt] = ['', 0];
    const usageOf = ({ model, tools, system, messages }) => {
      const text = JSON.stringify([model, tools, system, messages]);
      let same = 0;
      while (clock.now() - usedAt < 600_000 && same < cached.length && text[same] === cached[same]) same++;
      [cached, usedAt] = [text, clock.now()];
      return { input: Math.floor(text.length / 4), cacheRead: Math.floor(same / 4) };
    };
    const h = await openSession(40_000, usageOf);
    const { clock } = h;
    await h.play([...numbered(3), { text: 'early' }]);
    await h.sessions.updateSettings(h.sessionId, { model: 'other' });
    await h.play([]);
    await h.sessions.updateSettings(h.sessionId, { permissionMode: 'plan' });
    await h.play([]);
    await clock.advance(600_000);
    await h.play([]);
    cached = '';
    await h.play(numbered(22));
    expect((await h.client.statistics.readTokens(h.sessionId)).maskedResults).toBeGreaterThan(9);
    await h.rewind('early');
    await h.play([dump('kept', 2000)]);
    await h.restart();
    await h.sessions.compact(h.sessionId);
    await h.play([]);
    const { causes, latest } = (await h.client.statistics.readTokens(h.sessionId)).cache;
    expect(latest.map(({ cause }) => cause).join(' ')).toBe(
      'first model system idle provider masking rewind compaction',
    );
    expect(causes[0]).toEqual({ cause: 'masking', count: 1, tokens: latest[5].tokens });
  });
});
