import { describe, expect, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { isAlive, mockAgent, openOutside, steps } from '../support/outside.ts';

const call = {
  toolCallId: 'c1',
  title: 'Run the tests',
  kind: 'execute',
  rawInput: { command: 'touch ran' },
};
const output = (text: string) => [{ type: 'content', content: { type: 'text', text } }];
const node = (source: string) => ({ command: process.execPath, args: ['-e', source] });

test('its text, thoughts and calls are shown in order, and counted as one operation with no usage', async () => {
  const { say, view, client, sessionId } = await openOutside(mockAgent('chatty'));
  const change = { type: 'diff', path: 'a.txt', oldText: 'old\n', newText: 'new\n' };
  const run = await say(
    steps(
      { think: 'Hm.' },
      { say: 'Let me ' },
      { say: 'look.' },
      { call },
      { update: { toolCallId: 'c1', status: 'failed', content: output('1 failed') } },
      { call: { toolCallId: 'c1', title: 'Fix', kind: 'edit', status: 'completed', content: [change] } },
      { call: { toolCallId: 'c3', title: 'Forgotten' } },
      { say: 'Done.' },
    ),
  );
  expect(run).toMatchObject({ phase: 'completed', result: { text: 'Done.' } });
  expect(view().items.slice(1)).toMatchObject([
    { type: 'thinking', text: 'Hm.' },
    { type: 'assistant', text: 'Let me look.' },
    {
      text: '1 failed',
      tool: { name: 'mock:execute', title: 'Run the tests', outside: true, isError: true },
    },
    { tool: { name: 'mock:edit', status: 'completed', diff: expect.stringContaining('-old\n+new') } },
    { tool: { name: 'mock:other', status: 'unknown' } },
    { type: 'assistant', text: 'Done.' },
  ]);
  expect(await client.statistics.read(sessionId)).toMatchObject({
    ...{ operationCount: 1, requestCount: 0, physicalRequestCount: 0, coverage: 'partial' },
    ...{ usage: { total: 0 }, contexts: [], issues: [expect.stringContaining('outside agent')] },
  });
  const { records } = await client.statistics.readRequests(sessionId);
  expect(records).toMatchObject([{ state: 'completed', target: { kind: 'operation', runId: run.runId } }]);
  expect((await client.statistics.readTools(sessionId)).records).toHaveLength(3);
});

test('a failed check sends it back to work, with the output', async () => {
  const config = { permissionMode: 'full-access', sandbox: 'off' } as const;
  const { say, logged } = await openOutside(mockAgent(), { config });
  const until = 'test -e tried || { touch tried; echo still-$((1+1))-broken; false; }';
  expect(await say('Fix it.', { until })).toMatchObject({ phase: 'completed', failedChecks: 1 });
  expect(logged('prompt')[1].prompt[0].text).toMatch(/^\[A note from Troupe.*still-2-broken/s);
});

test('it gets the Project, the chosen model and its own variables, and no key or server of ours', async () => {
  const key = 'sk-of-the-first-host';
  const host = await openOutside({ ...mockAgent(), env: { OWN: 'yes' }, model: 'large' });
  const from = await host.connect({ env: { OPENAI_API_KEY: key, COPY: key, PLAIN: 'kept' } });
  await host.say(
    steps({ call: { ...call, status: 'completed', content: output('sk-of-the-first-host') } }),
    {},
    from,
  );
  const [{ env }] = host.logged('prompt');
  expect(env).toMatchObject({ OWN: 'yes', PLAIN: 'kept' });
  expect(JSON.stringify(env)).not.toContain(key);
  expect(host.logged('opened')[0].opened).toEqual({ cwd: host.workDir, mcpServers: [] });
  expect(host.logged('model')).toMatchObject([{ model: 'large' }]);
  expect(host.view().items.at(-1)?.text).toBe('[redacted]');
});

describe('its conversation', () => {
  test('is kept across turns, ends when idle, and is then carried over with a notice', async () => {
    const { say, logged, clock, view, client, sessionId } = await openOutside();
    await say('one');
    await say('two');
    const [first, second] = logged('prompt');
    expect(second).toMatchObject({ pid: first.pid, prompt: [{ text: 'two' }] });
    expect((await client.host.status()).busy).toBe(false);

    await clock.advance(limits.outsideIdleMs);
    await vi.waitFor(() => expect(isAlive(first.pid)).toBe(false), 5000);
    await say('three');
    expect(logged('prompt')[2].prompt).toMatchObject([
      { text: expect.stringMatching(/one[\s\S]*Heard: one[\s\S]*Heard: two/) },
      { text: 'three' },
    ]);
    expect(view().items.at(-2)).toMatchObject({ type: 'notice', text: expect.stringContaining('history') });
    const { transitions } = await client.inspect.timeline({ sessionId });
    const states = transitions.filter(({ machine }) => machine === 'outsideAgent').map(({ to }) => to);
    expect(states.slice(4, 8)).toEqual(['working.answering', 'idle', 'ending', 'ended']);
  });

  test('holds nothing that a rewind took away', async () => {
    const { say, logged, view, client, sessionId } = await openOutside();
    await say('one');
    await say('two');
    const { historyBoundary } = (await client.sessions.readHistory(sessionId)).items[1];
    await client.sessions.rewindSession(sessionId, {
      historyBoundary: historyBoundary!,
      expectedHead: view().head,
    });
    await say('three');
    const [first, , third] = logged('prompt');
    expect(isAlive(first.pid)).toBe(false);
    expect(third.prompt[0].text).toContain('Heard: one');
    expect(third.prompt[0].text).not.toContain('two');
  });

  test('is told what another provider said meanwhile', async () => {
    const { say, logged, client, sessionId, model } = await openOutside(mockAgent(), {
      script: [{ text: 'Mine.' }],
    });
    await say(steps({ call: { ...call, status: 'completed' } }, { say: 'Ran.' }));
    await client.sessions.updateSettings(sessionId, { provider: 'scripted' });
    await say('two');
    expect(JSON.stringify(model.requests[0].messages)).toContain('Ran.');
    await client.sessions.updateSettings(sessionId, { provider: 'mock' });
    await say('three');
    const [first, last] = logged('prompt');
    expect(last.pid).toBe(first.pid);
    expect(last.prompt[0].text).toContain('Mine.');
    expect(last.prompt[0].text).not.toContain('Ran.');
  });

  test('is not ours to compact', async () => {
    const { say, client, sessionId } = await openOutside();
    for (const text of ['one ', 'two ']) await say(text.repeat(30_000));
    await expect(client.sessions.compact(sessionId)).rejects.toThrow(/keeps its own context/);
  });
});

describe('a Stop', () => {
  test('that it confirms keeps its text and its process', async () => {
    const { submit, shows, client, say, logged, view } = await openOutside();
    const { runId } = await submit(steps({ say: 'Half' }, { hang: true }));
    await shows('Half');
    await client.runs.stop(runId!);
    expect((await client.runs.await(runId!)).phase).toBe('interrupted');
    expect(view().items.at(-1)).toMatchObject({ text: 'Half', partial: true });
    await say('next');
    expect(logged('prompt')[1]).toMatchObject({
      pid: logged('cancelled')[0].pid,
      prompt: [{ text: 'next' }],
    });
  });

  test.each([
    ['ignores', 'deaf'],
    ['confirms with a call still open', true],
  ])('that it %s ends all its processes', async (_, hang) => {
    const { submit, shows, client, logged, clock, view } = await openOutside();
    const { runId } = await submit(steps({ call }, { child: true }, { say: 'Busy' }, { hang }));
    await shows('Busy');
    await client.runs.stop(runId!);
    if (hang === 'deaf') await clock.advance(limits.outsideCancelMs);
    expect((await client.runs.await(runId!)).phase).toBe('interrupted');
    const [{ pid, child }] = logged('child');
    expect([isAlive(pid), isAlive(child)]).toEqual([false, false]);
    expect(view().items[1].tool?.status).toBe('unknown');
  });
});

test("an Exit cancels and ends the agent of that client's last turn, and no other", async () => {
  const { connect, say, submit, shows, logged } = await openOutside();
  const [early, late] = await Promise.all(
    ['early', 'late'].map((instanceId) =>
      connect({ clientInfo: { instanceId, instanceSecret: 's'.repeat(32) } }),
    ),
  );
  const leave = async (client: typeof early) => {
    await client.lifecycle.requestExit({ requestId: 'bye' });
    const read = () => client.lifecycle.readExit('bye');
    await expect.poll(async () => (await read()).cleanup.state, { timeout: 10_000 }).toBe('succeeded');
    return read();
  };
  await say('one', {}, early);
  const { runId } = await submit(steps({ say: 'Busy' }, { hang: true }), {}, late);
  await shows('Busy');
  expect(await leave(early)).toMatchObject({ runIds: [], operationIds: [] });
  expect(await leave(late)).toMatchObject({ runIds: [runId], operationIds: [expect.any(String)] });
  expect(logged('cancelled').map(({ pid }) => isAlive(pid))).toEqual([false]);
});

test('a crash leaves its turn and calls unknown, ends it, and asks for nothing again', async () => {
  const { submit, pending, crash, restart, client, sessionId, logged, say } = await openOutside();
  const { runId } = await submit(steps({ call }, { child: true }, { ask: { title: 'More' } }));
  await pending();
  await crash();
  await restart();
  expect((await client.runs.await(runId!)).phase).toBe('unknown');
  const { items } = await client.sessions.readHistory(sessionId);
  expect(items.flatMap(({ tool }) => tool?.status ?? [])).toEqual(['unknown', 'unknown']);
  expect(await client.interactions.list({ sessionId })).toEqual([]);
  expect((await client.statistics.readRequests(sessionId)).records).toMatchObject([{ state: 'unknown' }]);
  expect(isAlive(logged('child')[0].child)).toBe(false);
  expect((await say('And now?')).result?.text).toBe('Heard: And now?');
  expect(logged('prompt')[1].prompt[0].text).toContain('do none of it again');
});

test('deleting its Session ends it, for good', async () => {
  const { say, client, sessionId, logged } = await openOutside();
  await say('one');
  await client.sessions.delete(sessionId);
  expect(isAlive(logged('prompt')[0].pid)).toBe(false);
  await expect(client.sessions.read(sessionId)).rejects.toMatchObject({ code: 'not_found' });
});

describe('a failure', () => {
  test.each([
    ['a missing command', { command: 'no-such-agent' }, 'config', /`no-such-agent`.*not found. Install/],
    ['no login', mockAgent('login'), 'auth', /needs a login/],
    ['an early end', node('console.error("Bad flag"); process.exit(2)'), 'provider', /code was 2.*Bad flag/],
    ['junk', node('console.log("Usage: x")'), 'provider', /not ACP: Usage: x/],
  ])('by %s says so', async (_, launch, kind, message) => {
    const { say } = await openOutside(launch);
    const { phase, error } = await say('Hello');
    expect([phase, error]).toEqual(['failed', { kind, message: expect.stringMatching(message) }]);
    expect(error?.message).not.toContain('may have done');
  });

  test('by a program that never answers comes at the deadline', async () => {
    const { submit, client, clock, sessionId } = await openOutside({ command: 'sleep', args: ['600'] });
    const { runId } = await submit('Hello');
    const machines = async () =>
      (await client.inspect.timeline({ sessionId })).transitions.map((it) => it.machine);
    await expect.poll(machines, { timeout: 10_000 }).toContain('outsideAgent');
    await clock.advance(limits.outsideStartMs);
    expect((await client.runs.await(runId!)).error).toMatchObject({ kind: 'timeout' });
  });

  test('by silence in a turn ends it', async () => {
    const { say, client, logged } = await openOutside();
    await say('one');
    await client.config.patch({ timeouts: { firstByteMs: 300 } });
    expect((await say(steps({ hang: 'deaf' }))).error?.message).toContain('said nothing for 0.3 s');
    expect(isAlive(logged('prompt')[0].pid)).toBe(false);
  });

  const withFallback = { script: [{ text: 'Standing in.' }], config: { fallbackProviders: ['scripted'] } };

  test('before it had the work moves to a fallback', async () => {
    const { say } = await openOutside(node(''), withFallback);
    expect((await say('Hello')).result?.text).toBe('Standing in.');
  });

  test.each([
    [{ die: 'Out of memory' }, 'provider', /Out of memory\nIt may have done/],
    [{ end: 'max_tokens' }, 'output_limit', /limit of tokens/],
    [{ end: 'cancelled' }, 'provider', /before it had finished/],
  ])('by %j, once it had the work, is never retried', async (step, kind, message) => {
    const { say, logged, model, view } = await openOutside(mockAgent(), withFallback);
    const { error } = await say(steps({ say: 'Half' }, step));
    expect(error).toEqual({ kind, message: expect.stringMatching(message) });
    expect([logged('prompt').length, model.requests.length]).toEqual([1, 0]);
    expect(view().items[1]).toMatchObject({ text: 'Half', partial: true });
  });
});
