import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { dotted } from '../../src/machines/chart.ts';
import { compileWorkflow } from '../../src/machines/index.ts';
import { allowOnce, gate } from '../support/host.ts';
import { call, calling, refusal, saidIn } from '../support/requests.ts';
import { openWorkflows, step } from '../support/workflows.ts';

const held = { hold: true };
const says = (text: string) => [{ text }];
const count = { type: 'object', required: ['count'], properties: { count: { type: 'number' } } };

describe('steps', () => {
  test('run side by side, are given what they need, and their result is shown to people', async () => {
    const host = await openWorkflows({
      a: [{ text: 'From a.', ...held }],
      b: [{ text: 'From b.', ...held }],
      constructor: says('Both read.'),
    });
    const { client, sessionId } = host;
    const runId = await host.start([
      step('constructor', { needs: ['a', 'b'], tools: ['read'] }),
      step('a'),
      step('b'),
    ]);
    await host.model.request(2);
    expect(await host.states(runId)).toEqual({ a: 'running', b: 'running', constructor: 'pending' });
    expect(host.view()).toMatchObject({ session: { status: 'working' }, activity: { state: 'idle' } });
    host.model.release();
    host.model.release();

    expect(await client.runs.await(runId)).toMatchObject({
      phase: 'completed',
      result: { text: 'Both read.' },
    });
    const last = await host.asked('/root/w/constructor');
    expect(saidIn(last)[0]).toMatch(/"a">\nFrom a\.[\s\S]*"b">\nFrom b\.[\s\S]*Do constructor\.$/);
    expect(last.tools.map(({ name }) => name)).toEqual(['read']);
    expect(host.view().items).toMatchObject([
      { type: 'notice', text: 'The workflow "w" completed.\n\nBoth read.' },
    ]);
    expect((await client.statistics.read(sessionId)).requestCount).toBe(3);
    expect((await client.workflows.list({ sessionId })).workflows).toMatchObject([
      { runId, state: 'completed' },
    ]);

    const { definition, value, agent } = await client.workflows.get(runId);
    const { transitions } = await client.inspect.timeline({ sessionId: agent.sessionId, actorId: runId });
    const logged = transitions.filter(({ machine }) => machine === 'workflow');
    expect(logged.map(({ event }) => event)).toContain('step.constructor.started');
    expect(logged.at(-1)?.to).toBe(dotted(value));
    expect(compileWorkflow(definition).resolveState({ value, context: {} }).status).toBe('done');
  });

  test.each([
    ['maxConcurrency', { maxConcurrency: 1 }, {}],
    ['agents.maxConcurrent', {}, { agents: { maxConcurrent: 1 } }],
  ])('wait for a place under %s', async (_, more, config) => {
    const host = await openWorkflows({ a: [{ text: 'A', ...held }], b: says('B') }, { config });
    const runId = await host.start([step('a'), step('b')], more);
    await host.asked('/root/w/a');
    expect(await host.states(runId)).toEqual({ a: 'running', b: 'ready' });
    host.model.release();
    expect((await host.client.runs.await(runId)).result?.text).toBe('## a\n\nA\n\n## b\n\nB');
  });

  test('take the place that another agent leaves', async () => {
    const config = { agents: { maxConcurrent: 1 } };
    const host = await openWorkflows({ '/root/x': [{ text: 'X', ...held }], a: says('A') }, { config });
    await host.spawn('x');
    const runId = await host.start([step('a')]);
    expect(await host.states(runId)).toEqual({ a: 'ready' });
    host.model.release();
    expect((await host.client.runs.await(runId)).phase).toBe('completed');
  });

  test('that fail skip only those that need them, and can be tried again', async () => {
    const host = await openWorkflows({
      a: [{ error: 'No luck.' }],
      'a-2': says('A'),
      b: says('B'),
      c: says('C'),
    });
    const { runs, workflows } = host.client;
    const runId = await host.start([step('a'), step('b'), step('c', { needs: ['a', 'b'] })]);
    expect(await runs.await(runId)).toMatchObject({
      phase: 'failed',
      error: { kind: 'step', message: expect.stringMatching(/"a".*No luck/) },
    });
    expect(await host.states(runId)).toEqual({ a: 'failed', b: 'completed', c: 'skipped' });

    const [again, repeat] = await Promise.all([workflows.resume(runId), workflows.resume(runId)]);
    expect(repeat).toEqual(again);
    expect((await runs.await(again.runId)).result?.text).toBe('C');
    expect(saidIn(await host.asked('/root/w/c'))[0]).toContain('"b">\nB');
    expect(host.model.requests).toHaveLength(4);
    await expect(workflows.resume(again.runId)).rejects.toMatchObject(refusal('conflict', 'completed'));
  });
});

describe('an outputSchema', () => {
  test('gets a bad reply mended, with the reason', async () => {
    const replies = ['Three.', '{"count":"3"}', 'Here:\n```json\n{"count": 3}\n```'].flatMap(says);
    const host = await openWorkflows({ a: replies });
    const runId = await host.start([step('a', { outputSchema: count })]);
    expect((await host.client.runs.await(runId)).result?.text).toBe('{"count":3}');
    expect(saidIn(await host.asked('/root/w/a', 3))).toEqual([
      expect.stringContaining(JSON.stringify(count)),
      expect.stringContaining('not JSON'),
      expect.stringContaining('output/count must be number'),
    ]);
    const [stored] = (await host.client.workflows.get(runId)).steps;
    expect([stored.output, stored.attempts, stored.error]).toEqual([{ count: 3 }, 3, undefined]);
  });

  test('takes no reply that is too deep to store', async () => {
    const host = await openWorkflows({ a: ['['.repeat(20_000) + ']'.repeat(20_000), '[]'].flatMap(says) });
    const runId = await host.start([step('a', { outputSchema: { type: 'array' } })]);
    expect((await host.client.runs.await(runId)).result?.text).toBe('[]');
  });

  test('fails its step after a bounded number of replies', async () => {
    const host = await openWorkflows({ a: Array(9).fill({ text: '{}' }) });
    const { error } = await host.client.runs.await(await host.start([step('a', { outputSchema: count })]));
    expect(error?.message).toContain("must have required property 'count'");
    expect(host.model.requests).toHaveLength(limits.stepAttempts);
  });
});

describe('an approval', () => {
  const steps = [step('a'), step('b', { needs: ['a'], approval: 'Ship it?' })];

  test('is asked in the Session, with all that the step will be told, even in full access', async () => {
    const host = await openWorkflows(
      { a: says('A'), b: says('B') },
      { config: { permissionMode: 'full-access' } },
    );
    const runId = await host.start(steps);
    const { requestId, options, agent } = await host.pending();
    expect([agent?.actorPath, host.view().session.status, host.model.requests.length]).toEqual([
      '/root/w',
      'waiting',
      1,
    ]);
    await host.client.interactions.respond(requestId, allowOnce);
    expect((await host.client.runs.await(runId)).phase).toBe('completed');
    expect(options).toMatchObject({
      reason: 'Ship it?',
      input: { prompt: saidIn(host.model.requests[1])[0] },
    });
  });

  test.each(['reject', 'cancel', 'expire'])('never lets its step start on %s', async (how) => {
    const host = await openWorkflows({ a: says('A') });
    const runId = await host.start(steps);
    const { requestId } = await host.pending();
    const no = { kind: 'permission', decision: { type: 'reject', reason: 'Not today.' } } as const;
    if (how === 'expire') await host.clock.advance(1_800_000);
    else await host.client.interactions.respond(requestId, how === 'reject' ? no : { kind: 'cancel' });
    const { phase, error } = await host.client.runs.await(runId);
    expect([phase, (await host.states(runId)).b, host.model.requests.length]).toEqual([
      'failed',
      'rejected',
      1,
    ]);
    expect(error?.message).toContain({ reject: 'Not today.', cancel: 'rejected', expire: 'in time' }[how]);
  });
});

describe('a workflow', () => {
  test('starts no step while it is paused, and a subscriber sees each change', async () => {
    const host = await openWorkflows({ a: [{ text: 'A', ...held }], b: says('B') });
    const { workflows, runs } = host.client;
    const runId = await host.start([step('a'), step('b', { needs: ['a'] })]);
    const seen: string[] = [];
    const subscription = workflows.subscribe(runId, ({ state, steps }) =>
      seen.push(`${state} ${steps[1].state}`),
    );
    await subscription.ready;
    expect([await workflows.pause(runId), await workflows.pause(runId)]).toEqual([
      { accepted: true },
      { accepted: false },
    ]);
    host.model.release();
    await host.until(({ agents }) => agents[0].workflow?.steps[1].state === 'ready');
    expect([(await runs.read(runId)).phase, host.model.requests.length]).toEqual(['running', 1]);
    expect(await workflows.resume(runId)).toEqual({ runId });
    await runs.await(runId);
    expect(seen.slice(0, 3)).toEqual(['running pending', 'paused pending', 'paused ready']);
    expect(seen.at(-1)).toBe('completed completed');
    await expect(workflows.subscribe('none', () => {}).ready).rejects.toMatchObject(refusal('not_found'));
  });

  test.each(['workflows', 'runs'] as const)(
    'stops with its steps and its questions, by %s.stop',
    async (by) => {
      const host = await openWorkflows({ a: [held] });
      const runId = await host.start([step('a'), step('b', { approval: true }), step('c', { needs: ['a'] })]);
      await host.asked('/root/w/a');
      await host.client[by].stop(runId);
      expect((await host.client.runs.await(runId)).phase).toBe('interrupted');
      expect(await host.states(runId)).toEqual({ a: 'interrupted', b: 'skipped', c: 'skipped' });
      expect(host.view()).toMatchObject({ interactions: [], session: { status: 'idle' } });
    },
  );

  test('is unknown if a stopped step does not confirm its end', async () => {
    const [begun, never] = [gate(), gate()];
    const run = () => {
      begun.open();
      return never.then(() => '');
    };
    const tools = [{ name: 'stuck', description: '', inputSchema: { type: 'object' }, run }];
    const host = await openWorkflows({ a: [calling(call('stuck'))] }, { host: { tools } });
    const runId = await host.start([step('a'), step('b', { approval: true })]);
    await begun;
    await host.client.agents.interrupt(host.sessionId, '/root/w/a');
    await host.clock.advance(limits.stopConfirmMs);
    await host.client.workflows.stop(runId);
    expect((await host.client.runs.await(runId)).phase).toBe('unknown');
    expect(await host.states(runId)).toEqual({ a: 'unknown', b: 'skipped' });
  });

  test('starts once for a requestId', async () => {
    const host = await openWorkflows({ a: says('A') });
    const start = (id: string) =>
      host.begin({ requestId: 'once', definition: { name: 'w', steps: [step(id)] } });
    const runId = await start('a');
    await host.client.runs.await(runId);
    await host.restart();
    expect([await start('a'), host.model.requests.length]).toEqual([runId, 1]);
    await expect(start('b')).rejects.toMatchObject(refusal('conflict'));
  });

  test.each([
    ['a needs b needs a', [step('x'), step('a', { needs: ['b'] }), step('b', { needs: ['x', 'a'] })]],
    ['a needs a', [step('a', { needs: ['a'] })]],
    ['unknown step "z"', [step('a'), step('b', { needs: ['z'] })]],
    ['Two steps', [step('a'), step('a')]],
    ['aproval', [step('a', { aproval: true })]],
    ['no valid JSON Schema', [step('a'), step('b', { outputSchema: { type: 'lst' } })]],
    ['needs these args: who', [step('a', { prompt: 'Greet {{args.who}}.' })]],
    ['workflowSteps', Array.from({ length: limits.workflowSteps + 1 }, (_, index) => step(`s${index}`))],
  ])('is refused before anything runs: %s', async (cause, steps) => {
    const host = await openWorkflows({});
    await expect(host.start(steps)).rejects.toMatchObject(refusal('invalid_params', cause));
    expect(await host.phases()).toEqual({});
  });

  test('of the greatest size runs, each step needing all before it', async () => {
    const ids = Array.from({ length: limits.workflowSteps }, (_, index) => `s${index}`);
    const host = await openWorkflows(Object.fromEntries(ids.map((id) => [id, says(id)])));
    const runId = await host.start(ids.map((id, index) => step(id, { needs: ids.slice(0, index) })));
    expect((await host.client.runs.await(runId)).result?.text).toBe(ids.at(-1));
  });
});
