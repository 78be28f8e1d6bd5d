import { describe, expect, test } from 'vitest';
import type { ConnectOptions } from '../../src/client/index.ts';
import { allowOnce } from '../support/host.ts';
import { call, calling, refusal, saidIn } from '../support/requests.ts';
import { openWorkflows, step } from '../support/workflows.ts';

const held = { hold: true };
const says = (text: string) => [{ text }];
const writing = calling(call('write', { path: 'a', content: 'x' }));
const chain = [step('a'), step('b', { needs: ['a'] }), step('c', { needs: ['b'] })];

describe('after a crash', () => {
  test('a step in flight is unknown, and runs again only when a person says so', async () => {
    const host = await openWorkflows({ a: says('A'), b: [held], 'b-2': says('B'), c: says('C') });
    const { runs, workflows } = host.client;
    const runId = await host.start(chain);
    const seen: string[] = [];
    await workflows.subscribe(runId, ({ state }) => seen.push(state)).ready;
    await host.asked('/root/w/b');
    await host.crash();
    expect(seen.at(-1)).toBe('running');
    await host.restart();

    expect(await runs.await(runId)).toMatchObject({ phase: 'unknown', error: { kind: 'host_lost' } });
    expect(await host.states(runId)).toEqual({ a: 'completed', b: 'unknown', c: 'skipped' });
    await host.until(({ items }) => items[0]?.text.includes('b: unknown'));
    await expect.poll(() => seen.at(-1)).toBe('unknown');
    await expect(workflows.resume(runId)).rejects.toMatchObject(refusal('conflict', /: b\..*rerunUnknown/));
    expect(host.model.requests).toHaveLength(2);

    const again = await workflows.resume(runId, { rerunUnknown: true });
    expect((await runs.await(again.runId)).result?.text).toBe('C');
    expect(saidIn(await host.asked('/root/w/b-2'))[0]).toContain('"a">\nA');
    expect(host.model.requests).toHaveLength(4);
    expect(await workflows.get(runId)).toMatchObject({ state: 'unknown', resumedAs: again.runId });
  });

  test('a workflow that only waited for people waits on, under the same requests', async () => {
    const host = await openWorkflows(
      { a: [writing, { text: '[1]' }], b: says('B'), c: says('C') },
      { config: { permissionMode: 'ask' } },
    );
    const steps = [step('a', { outputSchema: { type: 'array' } }), step('b', { approval: true })];
    const runId = await host.start([...steps, step('c', { needs: ['a', 'b'] })]);
    const asked = await host.until(({ interactions }) => interactions.length === 2 && interactions);
    await host.crash();
    await host.restart();
    await host.restart();
    for (const { requestId } of asked)
      expect(await host.client.interactions.respond(requestId, allowOnce)).toEqual({ accepted: true });
    expect((await host.client.runs.await(runId)).result?.text).toBe('C');
    expect(host.model.requests).toHaveLength(4);
  });

  test('no step is left waiting for a workflow that has ended', async () => {
    const host = await openWorkflows({ a: [writing], b: [held] }, { config: { permissionMode: 'ask' } });
    const runId = await host.start([step('a'), step('b')]);
    await Promise.all([host.pending(), host.asked('/root/w/b')]);
    await host.crash();
    await host.restart();
    await host.until(({ session }) => session.status === 'idle');
    expect(await host.states(runId)).toEqual({ a: 'interrupted', b: 'unknown' });
    expect(await host.client.interactions.list()).toEqual([]);
  });

  test('a paused workflow is interrupted, and is resumed as ever', async () => {
    const host = await openWorkflows({ a: [{ text: 'A', ...held }], b: says('B'), c: says('C') });
    const { runs, workflows } = host.client;
    const runId = await host.start(chain);
    await workflows.pause(runId);
    host.model.release();
    await host.until(({ agents }) => agents[0].workflow?.steps[1].state === 'ready');
    await host.crash();
    await host.restart();
    expect((await runs.await(runId)).phase).toBe('interrupted');
    expect((await runs.await((await workflows.resume(runId)).runId)).result?.text).toBe('C');
    expect(host.model.requests).toHaveLength(3);
  });
});

test('steps work under the lease of their workflow, which is never carried on without one', async () => {
  const host = await openWorkflows({ a: says('A'), b: [held], 'b-2': says('B'), c: says('C') });
  const [authorized, resolved]: unknown[][] = [[], []];
  const lending: ConnectOptions = {
    async authorizeExecution({ kind, input }, { credentials }) {
      authorized.push([kind, input.sessionId]);
      const providers = ['scripted'];
      const lease = await credentials.registerScoped({ providers }, ({ sessionId }) => {
        resolved.push(sessionId);
        return 'key';
      });
      return { credential: { leaseId: lease.id, mode: 'scoped', providers } };
    },
  };
  const app = await host.connect(lending);
  const runId = await host.start(chain, {}, app);
  await host.asked('/root/w/b');
  await app.disconnect();
  const { runs, workflows } = host.client;
  expect(await runs.await(runId)).toMatchObject({
    phase: 'failed',
    error: { kind: 'credential_unavailable' },
  });
  await expect(workflows.resume(runId)).rejects.toMatchObject(refusal('credential_unavailable'));

  const again = await (await host.connect(lending)).workflows.resume(runId);
  expect((await runs.await(again.runId)).phase).toBe('completed');
  expect(authorized).toEqual(Array(2).fill(['workflow', host.sessionId]));
  expect(resolved).toEqual(Array(4).fill(host.sessionId));
});

test("an Exit ends its own workflow with all below it, and no one else's", async () => {
  const host = await openWorkflows({
    a: [{ text: 'Theirs.', ...held }],
    '/root/w-2/a': [calling(call('agent_spawn', { taskName: 'x', objective: 'Help.' }))],
    '/root/w-2/a/x': [held],
  });
  const leaver = await host.connect({ clientInfo: { instanceId: 'leaver', instanceSecret: 's'.repeat(32) } });
  const theirs = await host.start([step('a')]);
  const own = await host.start(chain, {}, leaver);
  await host.asked('/root/w-2/a/x');
  await leaver.lifecycle.requestExit({ requestId: 'x' });
  await expect.poll(async () => (await leaver.lifecycle.readExit('x')).cleanup.state).toBe('succeeded');

  const { actorTurns, runIds } = await leaver.lifecycle.readExit('x');
  expect(actorTurns.map(({ actorPath }) => actorPath).sort()).toEqual([
    '/root/w-2',
    '/root/w-2/a',
    '/root/w-2/a/x',
  ]);
  expect(runIds).toContain(own);
  expect(await host.states(own)).toEqual({ a: 'interrupted', b: 'skipped', c: 'skipped' });
  await expect(leaver.workflows.resume(own)).rejects.toMatchObject(refusal('conflict', 'exit'));
  host.model.release();
  expect((await host.client.runs.await(theirs)).result?.text).toBe('Theirs.');
});

test('a step that finishes before its workflow is loaded again keeps its output', async () => {
  let failures = 0;
  const commitHook = (commit) => (failures-- > 0 ? Promise.reject(new Error('I/O error')) : commit());
  const host = await openWorkflows(
    { a: [writing, { text: 'A' }], b: says('B') },
    { config: { permissionMode: 'ask' }, host: { commitHook, log: { info() {}, error() {} } } },
  );
  const { client, sessionId } = host;
  const runId = await host.start([step('a'), step('b', { needs: ['a'], approval: true })]);
  const asked = await host.pending();
  failures = 1;
  await expect(client.sessions.appendNotice(sessionId, { content: 'Lost' })).rejects.toThrow();
  await client.interactions.respond(asked.requestId, allowOnce);
  await client.runs.await(asked.runId);

  const next = await host.until(({ interactions }) => interactions.find((it) => it.runId === runId));
  await client.interactions.respond(next.requestId, allowOnce);
  expect((await client.runs.await(runId)).result?.text).toBe('B');
  expect(saidIn(await host.asked('/root/w/b'))[0]).toContain('"a">\nA');
});
