import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { gate, openHost } from '../support/host.ts';
import { chunk, textOf } from '../support/mock-model.ts';
import { call, calling, openMock, refusal, resultsIn } from '../support/requests.ts';
import { fullAccess, tool } from './runs-world.ts';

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
    [
      'a blank',
      { chunks: [chunk({ content: ' ' }), chunk({ reasoning_content: 'Hm' })] },
      { type: 'assistant', text: ' ' },
    ],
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
    [{ provider: undefined }, 'No provider is chosen'],
    [{ provider: 'nowhere' }, 'anthropic'],
    [{ provider: 'bare' }, 'No model'],
  ])('%j fails the Run, and names the way out', async (patch, words) => {
    const bare = (await openMock({ model: undefined })).provider;
    const { say, homeDir } = await openHost({ config: { providers: { bare } } });
    // By hand, since `config.patch` refuses a provider that is not set up.
    const file = join(homeDir, 'config.json');
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...patch }));
    expect((await say('go')).error).toEqual({ kind: 'config', message: expect.stringContaining(words) });
  });
});
