import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allowOnce, openHost, reject } from '../support/host.ts';
import { chunk, textOf } from '../support/mock-model.ts';
import { call, calling, openMock, refusal, resultsIn, saidIn } from '../support/requests.ts';
import { fullAccess, tool } from './runs-world.ts';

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
      await expect(start(host, 'b', call('read', { path: 'a' }))).rejects.toMatchObject({
        code: 'conflict',
        details: { runId },
      });
      expect((await host.submit('meanwhile')).state).toBe('queued');
      await host.client.interactions.respond(asked.requestId, reject);
      expect((await host.client.runs.await(runId)).result.text).toMatch(/^Not run/);
      expect(existsSync(join(host.workDir, 'made'))).toBe(false);
      expect(saidIn(await host.model.request(1)).at(-1)).toBe('meanwhile');
    },
  );
});
