import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { allowOnce, gate, openHost, reject } from '../support/host.ts';
import { chunk, textOf } from '../support/mock-model.ts';
import { call, calling, openMock, refusal, resultsIn, saidIn } from '../support/requests.ts';

const fullAccess = { permissionMode: 'full-access' } as const;
const tool = (name: string, run) => ({ name, description: '', inputSchema: { type: 'object' }, run });

describe('phases', () => {
  test('a Run goes through its states to completed, and its Session is then free', async () => {
    const { client, sessionId, submit, view } = await openHost({
      script: [calling(call('read', { path: 'a' })), { text: 'Done.' }, { text: 'ok' }],
      files: { a: '' },
    });
    const { runId } = await submit('go');
    const run = await client.runs.await(runId);
    expect(run).toMatchObject({ runId, sessionId, phase: 'completed', result: { text: 'Done.' } });
    expect(await client.runs.read(runId)).toEqual(run);
    expect(view().activity).toEqual({ state: 'idle' });
    const { transitions } = await client.inspect.timeline({ sessionId, actorId: runId });
    expect(transitions.map(({ to }) => to.replace('running.', ''))).toEqual(
      'preparing requesting usingTools preparing requesting completed'.split(' '),
    );
    expect((await submit('next', { delivery: 'immediate' })).state).toBe('submitted');
  });

  test('a failed Run says why, keeps what streamed, and the model never sees the error', async () => {
    const { say, view, model } = await openHost({
      script: [{ text: 'Half', error: 'It broke.' }, { text: 'ok' }],
    });
    expect(await say('go')).toMatchObject({
      phase: 'failed',
      error: { kind: 'provider', message: 'It broke.' },
    });
    expect(view().items.slice(1)).toMatchObject([
      { type: 'assistant', text: 'Half', partial: true },
      { type: 'error', text: 'It broke.' },
    ]);
    await say('again');
    expect(JSON.stringify(model.requests[1])).not.toContain('It broke.');
  });

  test.each([
    ['interrupted', 'completed'],
    ['unknown', 'unknown'],
  ])('a Run is stopping until it is known to be %s', async (phase, status) => {
    const [started, finish] = [gate(), gate()];
    const stubborn = tool('stubborn', () => {
      started.open();
      return finish.then(() => 'late');
    });
    const { client, submit, say, clock, view } = await openHost({
      script: [calling(call('stubborn')), { text: 'ok' }],
      host: { tools: [stubborn] },
    });
    const { runId } = await submit('go');
    await started;
    expect(await client.runs.stop(runId)).toEqual({ accepted: true });
    await clock.advance(limits.stopConfirmMs - 1);
    expect((await client.runs.read(runId)).phase).toBe('stopping');
    await (phase === 'unknown' ? clock.advance(1) : finish.open());
    expect((await client.runs.await(runId)).phase).toBe(phase);
    // What returns after the end changes nothing.
    finish.open();
    expect((await say('next')).phase).toBe('completed');
    expect(view().items[1].tool.status).toBe(status);
  });

  test('ending a wait, or disconnecting, stops no work', async () => {
    const { client, connect, submit, model } = await openHost({ script: [{ text: 'ok', hold: true }] });
    const owner = await connect();
    const { runId } = await submit('go', {}, owner);
    await expect(owner.runs.await(runId, { signal: AbortSignal.timeout(5) })).rejects.toThrow();
    await owner.disconnect();
    model.release();
    expect((await client.runs.await(runId)).phase).toBe('completed');
  });

  test('a Run that reaches maxIterations fails after its tools, and the next goes on from there', async () => {
    const { say, model } = await openHost({
      script: () => calling(call('todo_write', { todos: [] })),
      config: { maxIterations: 3 },
    });
    const { error } = await say('loop');
    expect(error).toEqual({ kind: 'max_iterations', message: expect.stringContaining('3 model requests') });
    model.script({ text: 'ok' });
    await say('go on');
    expect(resultsIn(model.requests[3]).map(({ isError }) => isError)).toEqual([false, false, false]);
  });
});

describe('Stop', () => {
  test('a stale or repeated one never hits a newer Run, across restarts too', async () => {
    const { client, sessionId, projectId, submit, restart } = await openHost({
      script: () => ({ hold: true }),
    });
    const cancel = (expectedRunId: string, requestId: string, more = {}) =>
      client.sessions.cancel({ sessionId, expectedRunId, requestId, ...more });
    const old = (await submit('old')).runId;
    expect(await cancel(old, 'a')).toEqual({ accepted: true });
    await client.runs.await(old);
    expect(await cancel(old, 'b')).toEqual({ accepted: false });
    await restart();
    await client.host.status();

    const { runId } = await submit('new');
    await submit('queued', { delivery: 'after_run', inputId: 'q' });
    expect(await cancel(old, 'a')).toEqual({ accepted: true });
    expect(await client.runs.stop(old)).toEqual({ accepted: false });
    await expect(cancel(old, 'c')).rejects.toMatchObject({ code: 'conflict', details: { runId } });
    await expect(cancel(runId, 'a')).rejects.toMatchObject(refusal('conflict', 'other content'));
    const other = await client.sessions.create({ projectId });
    await expect(cancel(runId, 'd', { sessionId: other.id })).rejects.toMatchObject(refusal('not_found'));
    await expect(client.runs.stop('nothing')).rejects.toMatchObject(refusal('not_found'));
    expect((await client.runs.read(runId)).phase).toBe('running');
    expect(await client.inputs.read(sessionId, 'q')).not.toHaveProperty('parked');
  });

  test.each(['Stop', 'crash'])('after a %s in the first of two calls, each has one result', async (how) => {
    const mock = await openMock();
    const host = await openHost({
      config: { ...fullAccess, provider: 'http', providers: { http: mock.provider } },
    });
    const log = join(host.workDir, 'log');
    mock.script(
      calling(
        call('bash', { command: 'echo one >> log; sleep 60' }),
        call('bash', { command: 'echo two >> log' }),
      ),
    );
    const { runId } = await host.submit('go');
    await vi.waitFor(() => expect(readFileSync(log, 'utf8')).toBe('one\n'), 10_000);
    await (how === 'Stop' ? host.client.runs.stop(runId) : host.crash().then(host.restart));
    expect((await host.client.runs.await(runId)).phase).toBe(how === 'Stop' ? 'interrupted' : 'unknown');
    expect((await host.say('and now?')).phase).toBe('completed');
    expect(mock.faults).toEqual([]);
    expect(mock.requests[1].messages.filter(({ role }) => role === 'tool').map(textOf)).toEqual([
      expect.stringMatching(how === 'Stop' ? /stopped/i : /unknown/),
      expect.stringMatching(/^Not run/),
    ]);
    expect(readFileSync(log, 'utf8')).toBe('one\n');
  });

  test.each([
    ['one reasoning delta', { reasoning: 'Hm' }, { type: 'thinking', text: 'Hm' }],
    ['a blank', { text: ' ' }, { type: 'assistant', text: ' ' }],
    ['half a character', { chunks: [chunk({ content: 'a\ud83d' })] }, { type: 'assistant', text: 'a' }],
  ])('after %s, people see the stub and the next request is legal', async (_, reply, stub) => {
    const mock = await openMock({ replayReasoning: true });
    const { client, submit, say, until, view } = await openHost({
      config: { provider: 'http', providers: { http: mock.provider } },
    });
    mock.script({ ...reply, hold: gate() });
    const { runId } = await submit('go');
    await until(({ items }) => items[1]?.text);
    await client.runs.stop(runId);
    await client.runs.await(runId);
    expect(view().items[1]).toMatchObject({ ...stub, partial: true });
    expect(view().items[1].streaming).toBeUndefined();
    expect((await say('again')).phase).toBe('completed');
    expect(JSON.stringify(mock.requests[1].messages)).not.toContain('Hm');
  });
});

describe('tools', () => {
  test('reads run side by side, a change waits for them, and results keep the order of the calls', async () => {
    const { client, submit, until, view, model, workDir } = await openHost({
      files: { a: 'old', '../outside': 'far' },
      script: [
        calling(
          call('read', { path: '../outside' }),
          call('read', { path: 'a' }),
          call('write', { path: 'a', content: 'new' }),
          call('read', { path: 'a' }),
        ),
        { text: 'ok' },
      ],
    });
    const { runId } = await submit('go');
    // The first read waits for a person, and the second ends meanwhile.
    const { requestId } = await until((it) => it.items[2]?.tool.status === 'completed' && it.interactions[0]);
    expect(
      view()
        .items.slice(1)
        .map(({ tool }) => tool.status),
    ).toEqual(['prepared', 'completed', 'prepared', 'prepared']);
    expect(readFileSync(join(workDir, 'a'), 'utf8')).toBe('old');
    await client.interactions.respond(requestId, allowOnce);
    await client.runs.await(runId);
    expect(resultsIn(model.requests[1])).toMatchObject(
      ['far', 'old', 'a', 'new'].map((word) => ({ isError: false, text: expect.stringContaining(word) })),
    );
  });

  test("a tool's fault is a result that the model reads", async () => {
    const mock = await openMock();
    const { say, view } = await openHost({
      config: { ...fullAccess, provider: 'http', providers: { http: mock.provider } },
      host: {
        tools: [tool('throws', () => Promise.reject(new Error('No luck.'))), tool('mute', () => undefined)],
      },
    });
    const faults = [
      ['no such tool!', '{}', /no tool named.*read, write/],
      ['read', '{"path": ', /could not be read/],
      ['read', '{"path": 7}', /Wrong arguments for read.*path/s],
      ['read', '[]', /arguments/i],
      ['read', '{"path": "missing"}', /missing/],
      ['read', `{"path": ${'['.repeat(100)}${']'.repeat(100)}}`, /deep/],
      ['bash', '{"command": "echo oh; exit 3"}', /oh.*3/s],
      ['throws', '{}', /^No luck\.$/],
      ['mute', '{}', /mute.*no text/],
    ] as const;
    const tool_calls = faults.map(([name, text], index) => ({
      index,
      id: 'same',
      function: { name, arguments: text },
    }));
    mock.script({ chunks: [chunk({ tool_calls }), chunk({}, 'tool_calls')] });
    expect((await say('go')).phase).toBe('completed');
    expect(mock.requests[1].messages.filter(({ role }) => role === 'tool').map(textOf)).toEqual(
      faults.map(([, , words]) => expect.stringMatching(words)),
    );
    expect(
      view()
        .items.slice(1, -1)
        .map(({ tool }) => tool.isError),
    ).toEqual(faults.map(() => true));
  });

  test('a throw that nothing expects costs its Run, and neither the Session nor the Host', async () => {
    const { client, say, view } = await openHost({
      script: [calling(call('odd')), { text: 'ok' }],
      // What it throws can't even be made into text.
      host: { tools: [tool('odd', () => Promise.reject(Object.create(null)))] },
    });
    await expect(say('go')).rejects.toMatchObject(refusal('internal'));
    expect((await client.runs.await(view().runs[0].runId)).phase).toBe('unknown');
    expect((await say('again')).phase).toBe('completed');
  });

  test('the store grows with the final content, not with the number of updates', async () => {
    const growth = async (pause: string, chunkDelayMs?: number) => {
      const command = `for i in $(seq 40); do printf '%0200d\\n' $i; ${pause}; done`;
      const host = await openHost({
        config: fullAccess,
        script: [calling(call('bash', { command })), { text: 'word '.repeat(300), chunkDelayMs }],
      });
      const updates = [];
      await host.client.sessions.observe(host.sessionId, () => {}, {
        onEvent: ({ type }) => updates.push(type),
      });
      await host.say('go');
      await host.restart();
      const count = (...types) => updates.filter((type) => types.includes(type)).length;
      const passing = count('tool_progress', 'message_delta');
      const { size } = statSync(join(host.homeDir, 'profiles/default/troupe.db'));
      return { passing, durable: updates.length - passing, size };
    };
    const [quiet, chatty] = await Promise.all([growth('true'), growth('sleep 0.03', 3)]);
    expect(chatty.passing).toBeGreaterThan(quiet.passing + 10);
    expect(chatty.durable).toBe(quiet.durable);
    expect(chatty.size).toBeLessThanOrEqual(quiet.size + 16_384);
  });
});

describe("a person's own tool call", () => {
  const start = (host, inputId: string, what) =>
    host.client.runs.startTool({ sessionId: host.sessionId, inputId, ...what });

  test('runs once with no model, and the model hears of it later', async () => {
    const host = await openHost({ config: fullAccess, script: [{ text: 'ok' }] });
    const command = call('bash', { command: 'echo once | tee -a log' });
    const { runId } = await start(host, 'a', command);
    expect(await host.client.runs.await(runId)).toMatchObject({
      phase: 'completed',
      result: { text: expect.stringContaining('once') },
    });
    await host.restart();
    await host.client.host.status();
    expect(await start(host, 'a', command)).toEqual({ runId });
    await expect(start(host, 'a', call('bash', { command: 'ls' }))).rejects.toMatchObject(
      refusal('conflict'),
    );
    await expect(start(host, 'b', call('nope'))).rejects.toMatchObject(
      refusal('invalid_params', 'read, write'),
    );
    expect(readFileSync(join(host.workDir, 'log'), 'utf8')).toBe('once\n');
    expect(host.model.requests).toEqual([]);
    await host.say('what did I do?');
    expect(saidIn(host.model.requests[0])[0]).toMatch(/echo once.*once/s);
  });

  test.each(['ask', 'auto'])(
    'passes the gate in %s with no model, and makes its Session busy',
    async (permissionMode) => {
      const host = await openHost({
        config: { permissionMode, sandbox: 'off' },
        script: () => ({ text: 'DENY: no' }),
      });
      const { runId } = await start(host, 'a', call('bash', { command: 'touch made' }));
      const asked = await host.until((view) => view.interactions[0] ?? view.runs[0].phase !== 'running');
      expect(host.model.requests).toEqual([]);
      await expect(start(host, 'b', call('read', { path: 'a' }))).rejects.toMatchObject(
        refusal('conflict', runId),
      );
      expect((await host.submit('meanwhile')).state).toBe('queued');
      await host.client.interactions.respond(asked.requestId, reject);
      expect((await host.client.runs.await(runId)).result.text).toMatch(/^Not run/);
      expect(existsSync(join(host.workDir, 'made'))).toBe(false);
      expect(saidIn(await host.model.request(1)).at(-1)).toBe('meanwhile');
    },
  );
});

describe('a config that breaks in mid-life', () => {
  test('fails the Run with its file and line, runs no tool, and is forgotten once mended', async () => {
    const { client, submit, say, model, homeDir, workDir } = await openHost({
      script: [{ hold: true, ...calling(call('write', { path: 'a', content: '' })) }, { text: 'ok' }],
    });
    const file = join(homeDir, 'config.json');
    const good = readFileSync(file);
    const { runId } = await submit('go');
    await model.request(1);
    writeFileSync(file, '{\n"provider": "scripted",\noops\n}');
    model.release();
    const error = { kind: 'config', message: expect.stringMatching(/config\.json\D+3/) };
    expect(await client.runs.await(runId)).toMatchObject({ phase: 'failed', error });
    expect(existsSync(join(workDir, 'a'))).toBe(false);
    expect((await say('still?')).error).toEqual(error);
    writeFileSync(file, good);
    expect((await say('now?')).phase).toBe('completed');
  });

  test.each([
    [{ provider: null }, 'No provider is chosen'],
    [{ provider: 'nowhere' }, 'anthropic'],
    [{ provider: 'bare' }, 'No model'],
  ])('%j fails the Run, and names the way out', async (patch, words) => {
    const bare = (await openMock({ model: undefined })).provider;
    const { client, say } = await openHost({ config: { providers: { bare } } });
    await client.config.patch(patch);
    expect((await say('go')).error).toEqual({ kind: 'config', message: expect.stringContaining(words) });
  });
});
