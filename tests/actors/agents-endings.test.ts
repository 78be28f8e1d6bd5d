import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openTroupe } from '../support/agents.ts';
import { calling, refusal } from '../support/requests.ts';
import { held, spawning, writing } from './agents-world.ts';

test('a crash leaves agents in flight unknown, each request counted once, and replays nothing', async () => {
  const host = await openTroupe({ '/root': [calling(spawning('a'))], '/root/a': [held] });
  const { runId } = await host.submit('Go');
  await host.asked('/root/a');
  await host.crash();
  await host.restart();
  expect((await host.client.runs.await(runId!)).phase).toBe('unknown');
  expect(await host.phases()).toEqual({ '/root/a': 'unknown' });
  const { records } = await host.client.statistics.readRequests(host.sessionId);
  expect(records.map(({ state }) => state)).toEqual(['completed', 'unknown']);
  expect((await host.client.sessions.read(host.sessionId)).status).toBe('idle');
  expect(host.model.requests).toHaveLength(2);
});

describe('bindings', () => {
  const leasing = (providers: string[], more: object, seen: unknown[] = []) => ({
    async authorizeExecution(_, { credentials }) {
      const { id } = await credentials.registerScoped(
        { providers },
        async (request) => `key-${seen.push(request)}`,
      );
      return { credential: { leaseId: id, mode: 'scoped' as const, providers }, ...more };
    },
  });
  const toolsIn = (request) => request.tools.map(({ name }) => name);

  test('a ceiling holds for what an agent and its descendants see and call, and never widens', async () => {
    const host = await openTroupe({
      '/root/a': [calling(spawning('b', { tools: ['read', 'write'] })), { text: 'ok' }, { text: 'ok' }],
      '/root/a/b': [writing, { text: 'Refused.' }],
    });
    const seen = [];
    const app = await host.connect(leasing(['scripted'], { tools: ['read', 'agent_spawn'] }, seen));
    const { runId, actorPath } = await host.spawn('a', app);
    await app.runs.await(runId);
    expect(toolsIn(host.requestsOf('/root/a/b')[0])).toEqual(['read']);
    expect(existsSync(join(host.workDir, 'a'))).toBe(false);
    expect(seen[1]).toMatchObject({
      sessionId: host.sessionId,
      target: { kind: 'agent_turn', actorPath: '/root/a/b' },
    });

    await host.client.agents.followup(host.sessionId, { requestId: 'f', actorPath, objective: 'More.' });
    expect(toolsIn(await host.asked(actorPath, 3))).toEqual(['read', 'agent_spawn']);
    expect(seen).toHaveLength(4);
  });

  test('a bound agent needs a credential of its own', async () => {
    const host = await openTroupe({});
    const app = await host.connect({ authorizeExecution: () => ({ tools: ['read'] }) });
    await expect(host.spawn('a', app)).rejects.toMatchObject(refusal('credential_unavailable'));
    expect(await host.phases()).toEqual({});
  });

  test("a child's credential covers only the providers that its parent used when it was spawned", async () => {
    const other = { model: 'm', send: async () => ({ parts: [{ type: 'assistant' as const, text: 'ok' }] }) };
    const host = await openTroupe(
      { '/root': [calling(spawning('a'))], '/root/a': [{ ...held, ...writing }] },
      { host: { providers: { other } } },
    );
    const app = await host.connect(leasing(['scripted', 'other'], {}));
    await host.submit('Go', {}, app);
    await host.asked('/root/a');
    await app.sessions.updateSettings(host.sessionId, { provider: 'other' });
    host.model.release();
    const { outputs } = await app.agents.wait(host.sessionId, { actorPaths: ['/root/a'] });
    expect(outputs).toMatchObject([{ phase: 'failed', error: { kind: 'credential_unavailable' } }]);
  });
});

test("an Exit ends its own agent subtree, and no one else's", async () => {
  const host = await openTroupe({
    '/root/a': [calling(spawning('b'))],
    '/root/a/b': [held],
    '/root/theirs': [held],
  });
  const leaver = await host.connect({ clientInfo: { instanceId: 'leaver', instanceSecret: 's'.repeat(32) } });
  await host.spawn('theirs');
  await host.spawn('a', leaver);
  await host.asked('/root/a/b');
  await leaver.lifecycle.requestExit({ requestId: 'x' });
  await host.until(({ agents }) => agents.filter(({ status }) => status === 'idle').length === 2);
  await expect.poll(async () => (await leaver.lifecycle.readExit('x')).cleanup.state).toBe('succeeded');
  const { actorTurns } = await leaver.lifecycle.readExit('x');
  expect(actorTurns.map(({ actorPath }) => actorPath).sort()).toEqual(['/root/a', '/root/a/b']);
  expect(await host.phases()).toEqual({
    '/root/theirs': 'running',
    '/root/a': 'interrupted',
    '/root/a/b': 'interrupted',
  });
  await expect(host.spawn('c', leaver)).rejects.toMatchObject(refusal('conflict'));
});

describe('a failed commit', () => {
  async function openFailing(scripts: Parameters<typeof openTroupe>[0]) {
    let failures = 0;
    const commitHook = (commit) => (failures-- > 0 ? Promise.reject(new Error('I/O error')) : commit());
    const host = await openTroupe(scripts, { host: { commitHook, log: { info() {}, error() {} } } });
    return { ...host, failNext: () => (failures = 1) };
  }

  test('during recovery leaves no agent at work for ever', async () => {
    const host = await openFailing({ '/root': [held], '/root/a': [held] });
    await Promise.all([host.submit('Go'), host.spawn('a')]);
    await host.model.request(2);
    await host.crash();
    host.failNext();
    await host.restart();
    await expect.poll(host.phases, { timeout: 5000 }).toEqual({ '/root/a': 'unknown' });
  });

  test('starts no agent under the Session that it dropped', async () => {
    const host = await openFailing({ '/root/b': [held] });
    const { client, sessionId } = host;
    await host.spawn('b');
    await host.asked('/root/b');
    host.failNext();
    host.model.release();
    // With a schema to load, it is slow enough for the fault to come between its turn and its start.
    const steps = [{ id: 'a', prompt: 'Do a.', outputSchema: { type: 'number' } }];
    const start = () =>
      client.workflows.start({ sessionId, requestId: 'w', definition: { name: 'w', steps } });
    await expect(start()).rejects.toMatchObject(refusal('store_failed'));
    await client.runs.await((await start()).runId);
    expect(host.requestsOf('/root/w/a')).toHaveLength(1);
  });
});
