import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openTroupe } from '../support/agents.ts';
import { allowOnce, gate, watch } from '../support/host.ts';
import { call, calling, refusal, resultsIn, saidIn } from '../support/requests.ts';
import { held, inBackground, spawning, writing } from './agents-world.ts';

describe("a client's agent", () => {
  test('has a context of its own, and leaves its Session free', async () => {
    const host = await openTroupe({
      '/root': [{ text: 'Mine.' }],
      '/root/look': [{ text: 'Found.', ...held }],
    });
    const { client, sessionId } = host;
    const turn = await host.spawn('look');
    expect(turn).toEqual({ actorPath: '/root/look', turnId: turn.runId, runId: expect.any(String) });
    expect(saidIn(await host.asked('/root/look'))).toEqual(['Do look.']);
    expect((await host.say('Hello')).phase).toBe('completed');
    expect(saidIn(host.requestsOf('/root')[0])).toEqual(['Hello']);
    expect((await client.sessions.list()).sessions).toMatchObject([{ id: sessionId, status: 'working' }]);
    expect((await client.inspect.explain(sessionId)).text).toContain('/root/look');
    expect((await client.host.status()).busy).toBe(true);

    const waiting = client.agents.wait(sessionId, { actorPaths: ['/root/look'] });
    host.model.release();
    expect(await waiting).toEqual({
      outputs: [{ ...turn, phase: 'completed', text: 'Found.' }],
      timedOut: false,
    });
    const [agent] = await host.until(({ agents, session }) => session.status === 'idle' && agents);
    const own = await watch(client, agent.sessionId);
    expect(own.view().items.map(({ text }) => text)).toEqual(['Do look.', 'Found.']);
    expect((await client.sessions.search({ query: 'Found' })).hits).toEqual([]);
  });

  test('is spawned once for a requestId, across a restart too, and namesakes get numbers', async () => {
    const host = await openTroupe({ '/root/a': [{ text: 'One.' }], '/root/a-2': [{ text: 'Two.' }] });
    const spawn = (requestId: string, objective = 'Go.') =>
      host.client.agents.spawn(host.sessionId, { requestId, taskName: 'a', objective });
    const [first, again] = await Promise.all([spawn('r'), spawn('r')]);
    await host.client.runs.await(first.runId);
    await host.restart();
    await host.client.host.status();
    expect([again, await spawn('r')]).toEqual([first, first]);
    await expect(spawn('r', 'Other.')).rejects.toMatchObject(refusal('conflict'));
    expect((await spawn('s')).actorPath).toBe('/root/a-2');
    expect(host.requestsOf('/root/a')).toHaveLength(1);
  });

  test('keeps its context for a follow-up, and a message waits for its next request', async () => {
    const host = await openTroupe({
      '/root/a': [{ text: 'One.' }, { text: 'Two.', ...held }, { text: 'Three.' }],
    });
    const { client, sessionId } = host;
    const first = await host.spawn('a');
    const { actorPath } = first;
    await client.runs.await(first.runId);
    await client.agents.send(sessionId, { requestId: 'm', actorPath, text: 'Mind the gap.' });
    await host.restart();
    await client.host.status();
    const second = await client.agents.followup(sessionId, { requestId: 'f', actorPath, objective: 'More.' });
    expect(second.turnId).not.toBe(first.turnId);
    expect(saidIn(await host.asked(actorPath, 2))).toEqual([
      'Do a.',
      'More.',
      '[A message from client]\nMind the gap.',
    ]);

    expect(
      await client.agents.followup(sessionId, { requestId: 'g', actorPath, objective: 'Left.' }),
    ).toEqual(second);
    host.model.release();
    expect((await client.runs.await(second.runId)).result?.text).toBe('Three.');
    expect((await client.agents.output(sessionId, actorPath, { turnId: first.turnId })).text).toBe('One.');
  });

  test('can be waited for with a timeout, and interrupted', async () => {
    const host = await openTroupe({ '/root/a': [held] });
    const { client, sessionId } = host;
    const { actorPath, runId } = await host.spawn('a');
    const waiting = client.agents.wait(sessionId, { timeoutMs: 500 });
    await client.agents.tree(sessionId);
    await host.clock.advance(500);
    expect(await waiting).toMatchObject({ timedOut: true, outputs: [{ phase: 'running' }] });
    await expect(client.sessions.delete(sessionId)).rejects.toMatchObject(refusal('conflict', actorPath));
    expect(await client.agents.interrupt(sessionId, actorPath)).toEqual({ accepted: true });
    expect((await client.runs.await(runId)).phase).toBe('interrupted');
    await expect(client.agents.output(sessionId, '/root/b')).rejects.toMatchObject(refusal('not_found'));
  });

  test('is deleted with its Session, and only so', async () => {
    const { client, sessionId, projectId, spawn, view } = await openTroupe({ '/root/a': [{ text: 'One.' }] });
    const { runId } = await spawn('a');
    await client.runs.await(runId);
    const own = view().agents[0].sessionId;
    await expect(client.sessions.delete(own)).rejects.toMatchObject(refusal('invalid_params'));
    await client.sessions.delete(sessionId);
    await expect(client.sessions.read(own)).rejects.toMatchObject(refusal('not_found'));
    await expect(client.runs.read(runId)).rejects.toMatchObject(refusal('not_found'));
    await client.projects.remove(projectId);
  });
});

describe("the model's agents", () => {
  test('run side by side, and their usage is counted once in the Session', async () => {
    const usage = { input: 10, output: 1 };
    const host = await openTroupe({
      '/root': [calling(spawning('a'), spawning('b')), { text: 'Both done.', usage }],
      '/root/a': [{ text: 'A.', usage, ...held }],
      '/root/b': [calling(call('glob', { pattern: '*' })), { text: 'B.', usage }],
    });
    const { runId } = await host.submit('Split it');
    await host.asked('/root/b', 2);
    host.model.release();
    await host.client.runs.await(runId!);
    const last = host.requestsOf('/root')[1];
    expect(resultsIn(last).map(({ text }) => text)).toEqual([
      '/root/a ended as completed.\nA.',
      '/root/b ended as completed.\nB.',
    ]);
    expect(saidIn(last)).toEqual(['Split it']);

    const { statistics } = host.client;
    const totals = await statistics.read(host.sessionId);
    expect(totals).toMatchObject({ usage: { total: 33 }, requestCount: 5 });
    expect(totals.contexts.map(({ contextId }) => contextId)).toEqual(['root', '/root/a', '/root/b']);
    const { records } = await statistics.readRequests(host.sessionId);
    expect(records.map(({ target }) => target.kind).sort()).toEqual([
      ...Array(3).fill('agent_turn'),
      'run',
      'run',
    ]);
    expect((await statistics.readTools(host.sessionId)).records.map(({ name }) => name)).toContain('glob');
  });

  test('in the background tell their parent of their end, and send it messages', async () => {
    const host = await openTroupe({
      '/root': [
        calling(spawning('a', inBackground)),
        { text: 'Started.' },
        calling(call('agent_output', { actorPath: '/root/a' })),
        { text: 'ok' },
      ],
      '/root/a': [
        { ...held, ...calling(call('agent_send', { actorPath: '/root', text: 'Halfway.' })) },
        { text: 'A.' },
      ],
    });
    await host.say('Start');
    host.model.release();
    await host.client.agents.wait(host.sessionId);
    await host.say('And?');
    const last = host.requestsOf('/root')[3];
    expect(saidIn(last).slice(1)).toEqual([
      'And?',
      expect.stringContaining('Halfway.'),
      expect.stringContaining('ended as completed'),
    ]);
    expect(resultsIn(last).at(-1)?.text).toContain('A.');
  });

  test('are capped in depth and in number', async () => {
    const host = await openTroupe(
      {
        '/root': [calling(spawning('a')), { text: 'ok' }],
        '/root/a': [calling(spawning('b')), { text: 'Alone.' }],
        '/root/c': [held],
      },
      { config: { agents: { maxDepth: 1, maxConcurrent: 1 } } },
    );
    await host.say('Go');
    expect(resultsIn(host.requestsOf('/root/a')[1])).toMatchObject([
      { isError: true, text: expect.stringContaining('maxDepth') },
    ]);
    await host.spawn('c');
    await expect(host.spawn('d')).rejects.toMatchObject(refusal('overloaded', 'maxConcurrent'));
    expect(Object.keys(await host.phases())).toEqual(['/root/a', '/root/c']);
  });

  test("stop with the Run that spawned them, grandchildren too, while a client's go on", async () => {
    const host = await openTroupe({
      '/root': [calling(spawning('a')), calling(call('agent_interrupt', { actorPath: '/root/mine' })), held],
      '/root/a': [calling(spawning('b', inBackground)), { text: 'Left one at work.' }],
      '/root/a/b': [held],
      '/root/mine': [held],
    });
    await host.spawn('mine');
    const { runId } = await host.submit('Go');
    expect(resultsIn(await host.asked('/root', 3)).at(-1)?.text).toContain('not one of your agents');
    await host.client.runs.stop(runId!);
    expect((await host.client.runs.await(runId!)).phase).toBe('interrupted');
    expect(await host.phases()).toEqual({
      '/root/mine': 'running',
      '/root/a': 'completed',
      '/root/a/b': 'interrupted',
    });
  });

  test('whose end is not seen make the stopped Run unknown too', async () => {
    const [begun, never] = [gate(), gate()];
    const run = () => {
      begun.open();
      return never.then(() => '');
    };
    const host = await openTroupe(
      { '/root': [calling(spawning('a', inBackground)), held], '/root/a': [calling(call('stuck'))] },
      { host: { tools: [{ name: 'stuck', description: '', inputSchema: { type: 'object' }, run }] } },
    );
    const { runId } = await host.submit('Go');
    await begun;
    await host.client.agents.interrupt(host.sessionId, '/root/a');
    await host.clock.advance(6000);
    await host.client.runs.stop(runId!);
    await host.clock.advance(6000);
    expect(await host.client.runs.await(runId!)).toMatchObject({
      phase: 'unknown',
      error: { kind: 'unconfirmed' },
    });
  });
});

describe("an agent's permission", () => {
  test('is asked in the Session, under its mode, and outlives a crash', async () => {
    const host = await openTroupe({ '/root/a': [writing, { text: 'Written.' }] });
    const { client, sessionId } = host;
    await client.sessions.updateSettings(sessionId, { permissionMode: 'ask' });
    const { runId } = await host.spawn('a');
    const asked = await host.pending();
    expect(asked).toMatchObject({ sessionId, runId, agent: { actorPath: '/root/a' } });
    await host.crash();
    await host.restart();
    expect(await client.interactions.list({ sessionId })).toEqual([asked]);
    const later = await watch(await host.connect(), sessionId);
    expect(later.view()).toMatchObject({ interactions: [asked], session: { status: 'waiting' } });
    await client.interactions.respond(asked.requestId, allowOnce);
    expect((await client.runs.await(runId)).phase).toBe('completed');
    await later.until(({ interactions, session }) => interactions.length === 0 && session.status === 'idle');
    expect(existsSync(join(host.workDir, 'a'))).toBe(true);
  });
});
