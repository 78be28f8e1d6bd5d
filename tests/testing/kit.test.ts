import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DaemonClient } from '../../src/client/index.ts';
import { ManualClock } from '../../src/testing/clock.ts';
import { createTestHost, type TestHostOptions } from '../../src/testing/index.ts';
import { gate } from '../support/host.ts';

async function open(options?: TestHostOptions) {
  const host = await createTestHost(options);
  onTestFinished(host.close);
  return { ...host, say: async (text: string) => host.client.runs.await((await host.submit(text)).runId!) };
}

describe('the scripted model', () => {
  test('gives a list in order, with real tools between, and keeps what it was sent', async () => {
    const script = [{ tools: [{ name: 'read', input: { path: 'src/a.txt' } }] }, { text: 'Read it.' }];
    const { say, model } = await open({ script, files: { 'src/a.txt': 'alpha' } });
    expect((await say('Look.')).result?.text).toBe('Read it.');
    expect(model.requests.map(({ messages }) => messages.at(-1))).toMatchObject([
      { role: 'user', text: 'Look.' },
      { role: 'tool', text: expect.stringContaining('alpha') },
    ]);
    expect(script).toHaveLength(2);
  });

  test('asks a function, after the replies that were added', async () => {
    const { say, model } = await open({
      script: async ({ messages }) => ({ text: `${messages.length} so far` }),
    });
    model.script({ text: 'First.' });
    expect([(await say('a')).result?.text, (await say('b')).result?.text]).toEqual(['First.', '3 so far']);
  });

  test.each([
    ['a list runs out', [], 'none for request 1'],
    ['a function gives nothing', () => undefined, 'none for request 1'],
    ['a function throws', () => expect.unreachable('Not this prompt'), 'Not this prompt'],
    ['a reply is an error', [{ error: 'Overloaded.' }], 'Overloaded.'],
  ])('fails the Run at once, and says why, when %s', async (_, script, message) => {
    const { say } = await open({ script });
    expect(await say('Hi')).toMatchObject({
      phase: 'failed',
      error: { message: expect.stringContaining(message) },
    });
  });

  test('holds a reply after its text, until it is released or its promise settles', async () => {
    const later = gate();
    const { say, until, model } = await open({
      script: [
        { text: 'One', hold: true },
        { text: 'Two', hold: later },
      ],
    });
    for (const [text, release] of [
      ['One', () => model.release()],
      ['Two', later.open],
    ] as const) {
      const ended = say('Go.');
      const view = await until((view) => view.items.at(-1)?.text === text && view);
      expect([view.items.at(-1)?.streaming, view.activity.state]).toEqual([true, 'requesting']);
      release();
      expect((await ended).result?.text).toBe(text);
    }
  });

  test('takes a release that comes before its hold', async () => {
    const { say, model } = await open({ script: [{ text: 'Early.', hold: true }] });
    model.release();
    expect((await say('Go.')).phase).toBe('completed');
  });

  test('streams thinking and words, and reports usage', async () => {
    const reply = { thinking: 'Hm.', text: 'a b c', chunkDelayMs: 1, usage: { input: 7, output: 3 } };
    const { say, until, client, sessionId } = await open({ script: [reply] });
    await say('Go.');
    expect(await until(({ items }) => items.map(({ text }) => text))).toEqual(['Go.', 'Hm.', 'a b c']);
    expect((await client.statistics.read(sessionId)).usage.total).toBe(10);
  });

  test('tells when a request has been made', async () => {
    const { submit, model } = await open({ script: [{ hold: true }] });
    const first = model.request(1);
    await submit('Hi');
    expect((await first).messages).toMatchObject([{ text: 'Hi' }]);
    await expect(model.request(0)).rejects.toThrow('numbered from 1');
  });
});

describe('the clock', () => {
  test('fires what falls due in order, each at its own time, timers set on the way too', async () => {
    const clock = new ManualClock();
    const start = clock.now();
    const fired: number[] = [];
    const note = () => void fired.push(clock.now() - start);
    clock.setTimeout(note, 30);
    clock.setTimeout(() => clock.setTimeout(note, 5), 10);
    clock.clearTimeout(clock.setTimeout(note, 20));
    clock.setTimeout(note, 41);
    await clock.advance(40);
    expect([fired, clock.now() - start]).toEqual([[15, 30], 40]);
  });

  test.each([-1, Number.NaN, Number.POSITIVE_INFINITY])('refuses to move by %d', async (ms) => {
    await expect(new ManualClock().advance(ms)).rejects.toThrow('0 ms or more');
  });
});

describe('until', () => {
  test('says what the Session did instead', async () => {
    const { say, until } = await open({ script: [{ error: 'Overloaded.' }] });
    await say('Hi');
    await expect(until((view) => view.interactions[0], { timeoutMs: 1000 })).rejects.toThrow(
      /view\.interactions\[0\] in 1000 ms\..*Overloaded\./,
    );
  });

  test('passes on what its function throws, and ends when the Host is closed', async () => {
    const { until, close } = await open();
    await expect(until(() => expect.unreachable('Wrong view'))).rejects.toThrow('Wrong view');
    const looked = gate();
    const ended = expect(until(() => looked.open())).rejects.toThrow('before it closed');
    await looked;
    await close();
    await ended;
  });
});

describe('the test Host', () => {
  test('keeps its clients, waits and script through a crash, and reruns nothing', async () => {
    const host = await open({ script: [{ hold: true }, { text: 'Again.' }] });
    const other = await host.connect();
    const { runId } = await host.submit('Hi');
    await host.model.request(1);
    const ended = other.runs.await(runId!);
    await host.crash();
    await host.restart();
    expect((await ended).phase).toBe('unknown');
    expect((await host.say('Hi')).result?.text).toBe('Again.');
  });

  test('stops its work in order when it is restarted with no crash', async () => {
    const host = await open({ script: [{ hold: true }] });
    const { runId } = await host.submit('Hi');
    await host.model.request(1);
    await host.restart();
    expect((await host.client.runs.read(runId!)).phase).toBe('interrupted');
  });

  test('serves a DaemonClient', async () => {
    const { transport, sessionId } = await open({ script: [{ text: 'Hello.' }] });
    const daemon = new DaemonClient({ transport });
    await daemon.connect(sessionId);
    expect(await daemon.sendMessage('Hi')).toHaveProperty('assistantEventId');
    await daemon.disconnect();
  });

  test("takes nothing from the test's own environment", async () => {
    vi.stubEnv('TROUPE_PROVIDER', 'anthropic');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { until } = await open();
    expect(await until(({ settings }) => settings.provider)).toBe('scripted');
  });

  test('writes bytes as they are, and deletes all on close, even after a crash', async () => {
    const { workDir, homeDir, crash, close, restart } = await open({
      files: { 'a.bin': Uint8Array.of(0, 255) },
    });
    expect([...readFileSync(join(workDir, 'a.bin'))]).toEqual([0, 255]);
    await crash();
    await Promise.all([close(), close()]);
    await expect(restart()).rejects.toThrow('is closed');
    expect([workDir, homeDir].filter(existsSync)).toEqual([]);
  });

  test.each([
    ['a wrong config', { config: { permissionMode: 'yolo' } }, 'permissionMode'],
    ['a file outside its folder', { files: { '../../a.txt': '' } }, 'outside the temp folder'],
  ])('refuses %s by name, and leaves nothing behind', async (_, options, message) => {
    const folder = mkdtempSync(join(tmpdir(), 'troupe-kit-'));
    vi.stubEnv('TMPDIR', folder);
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });
    await expect(createTestHost(options as never)).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([]);
  });
});
