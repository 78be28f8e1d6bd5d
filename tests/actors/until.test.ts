import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import type { Reply, TestHostOptions } from '../../src/testing/index.ts';
import { leave, me } from '../host/exits-world.ts';
import { allowOnce, gate, openHost, reject } from '../support/host.ts';

const done = { text: 'Done.' };
const write = (path: string): Reply => ({ tools: [{ name: 'write', input: { path, content: 'x' } }] });
const until = 'test -e fixed || { echo still-$((1+1))-broken; false; }';

async function open(script: TestHostOptions['script'], config: TestHostOptions['config'] = {}) {
  const h = await openHost({ script, config: { permissionMode: 'full-access', sandbox: 'off', ...config } });
  const checks = () => h.view().items.flatMap(({ tool }) => (tool?.check ? [tool] : []));
  return {
    ...h,
    checks,
    /** Each check's command, with a `!` before one that did not pass. */
    ran: () => checks().map(({ title, isError }) => (isError ? `!${title}` : title)),
    set: (settings: object) => h.client.sessions.updateSettings(h.sessionId, settings),
    goOn: async (runId: string) =>
      h.client.runs.await(
        (await h.client.runs.continue({ sessionId: h.sessionId, runId, requestId: randomUUID() })).runId,
      ),
  };
}

test('the model is told of the check, reads its failure as no call of its own, and goes on', async () => {
  const h = await open([{ text: 'All pass.' }, write('fixed'), { text: 'Now they do.' }]);
  expect(await h.say('fix', { until })).toMatchObject({
    phase: 'completed',
    until: [until],
    failedChecks: 1,
    result: { text: 'Now they do.' },
  });
  const [first, second] = h.model.requests.map(({ messages }) => messages);
  expect(first.at(-1).text).toContain(until);
  expect(second.slice(first.length).map(({ role }) => role)).toEqual(['assistant', 'user', 'user']);
  expect(second.at(-2).text).toMatch(/^\[A note from Troupe.*still-2-broken/s);
  expect(h.ran()).toEqual([`!${until}`, until]);
  expect(h.checks()[0].input).toMatchObject({ timeoutMs: limits.checkTimeoutMs });
});

test('the rounds are bounded, and Continue keeps the check', async () => {
  const h = await open([...Array(limits.checkRounds + 1).fill(done), write('fixed'), done]);
  const run = await h.say('fix', { until });
  expect(run).toMatchObject({ phase: 'failed', error: { kind: 'check_failed' } });
  expect([run.result, h.checks().length]).toEqual([undefined, limits.checkRounds + 1]);
  expect((await h.goOn(run.runId)).phase).toBe('completed');
  expect(h.ran().at(-1)).toBe(until);
});

test('a model that falls silent is checked too, and its silence is counted anew', async () => {
  const silence = Array(limits.emptyReplies + 1).fill({});
  const h = await open([write('other'), ...silence, {}, write('fixed'), done]);
  expect((await h.say('fix', { until })).result.text).toBe('Done.');
  expect(h.ran()).toEqual([`!${until}`, until]);
});

test('a command that is not found gets one round, and one that is refused gets none', async () => {
  const h = await open(() => done, { execPolicy: { forbid: ['make'] } });
  expect((await h.say('a', { until: 'no-such-program' })).error.message).toMatch(/could not run.*not found/);
  expect(h.model.requests).toHaveLength(2);
  expect((await h.say('b', { until: 'make test' })).error.message).toMatch(/`make test` was not run/);
  expect(h.model.requests).toHaveLength(3);
});

test.for(['accept-edits', 'auto'])(
  'in %s with no sandbox a check needs no leave, but for a rule',
  async (permissionMode) => {
    const own = { tools: [{ name: 'bash', input: { command: 'echo ok' } }] };
    const replies = [done, done, own];
    const h = await open(({ purpose }) => (purpose === 'primary' && replies.shift()) || done, {
      permissionMode,
      execPolicy: { prompt: ['make'] },
    });
    expect(await h.say('a', { until: 'echo ok' })).toMatchObject({
      phase: 'completed',
      receipt: { commands: [{ required: true }] },
    });
    const { runId } = await h.submit('b', { until: 'make test' });
    await h.client.interactions.respond((await h.pending()).requestId, reject);
    expect((await h.client.runs.await(runId)).error.kind).toBe('check_failed');
    // The model's own call of the same command still asks.
    await h.submit('c', { until: 'echo ok' });
    expect((await h.pending()).options.input).toEqual({ command: 'echo ok' });
  },
);

test('a blank check is refused, and an id is not used again with another', async () => {
  const h = await open([done]);
  await expect(h.submit('a', { until: ' ' })).rejects.toMatchObject({ code: 'invalid_params' });
  const { runId } = await h.say('a', { inputId: 'one', until: 'true' });
  expect(await h.submit('a', { inputId: 'one', until: 'true' })).toMatchObject({ runId });
  for (const until of ['false', undefined])
    await expect(h.submit('a', { inputId: 'one', until })).rejects.toMatchObject({ code: 'conflict' });
});

test("a steer's check joins its Run, and a queued Input with another gets its own", async () => {
  const hold = gate();
  const h = await open([{ ...done, hold }, done, done]);
  const { runId } = await h.submit('a', { until: 'echo a' });
  await h.until(({ activity }) => activity.state === 'requesting');
  await h.submit('b', { until: 'echo b', delivery: 'steer', targetRunId: runId });
  await h.submit('c', { until: 'echo c' });
  hold.open();
  await h.until(({ runs }) => runs[1]?.phase === 'completed');
  expect(h.view().runs.map(({ until }) => until)).toEqual([['echo a', 'echo b'], ['echo c']]);
  expect(h.ran()).toEqual(['echo a', 'echo b', 'echo c']);
});

test("a Session's check holds for each Run but not for its agents or its plans, until it is cleared", async () => {
  const spawn = { tools: [{ name: 'agent_spawn', input: { taskName: 'help', objective: 'Help.' } }] };
  const h = await open([spawn, done, done, done, done, done]);
  await h.set({ until: 'echo set' });
  await h.say('a');
  expect(JSON.stringify(h.model.requests[1].messages)).not.toContain('echo set');
  await h.set({ permissionMode: 'plan' });
  expect((await h.say('b')).phase).toBe('completed');
  expect(h.view().items.at(-1).text).toMatch(/^Not checked/);
  await h.set({ until: null });
  expect((await h.say('c', { until: 'false' })).error.message).toContain('plan mode');
  await h.set({ permissionMode: null });
  await h.say('d');
  expect(h.ran()).toEqual(['echo set', '!false']);
});

describe('a standing check', () => {
  test('is run only for a Run that has changed files, by itself or by an agent', async () => {
    const spawn = { tools: [{ name: 'agent_spawn', input: { taskName: 'help', objective: 'Help.' } }] };
    const h = await open([done, spawn, write('fixed'), done, done], { check: until });
    await h.say('ask');
    expect(h.ran()).toEqual([]);
    const { receipt } = await h.say('change');
    expect(receipt.commands).toMatchObject([{ command: until, exitCode: 0, stale: false }]);
  });

  test('is still owed by a Run that continues, and changes nothing', async () => {
    const h = await open([write('other'), ...Array(2 * limits.checkRounds + 2).fill(done)], { check: until });
    const { runId, error } = await h.say('change');
    expect([error.kind, (await h.goOn(runId)).error.kind]).toEqual(['check_failed', 'check_failed']);
  });

  test('is not run again for a steer that came meanwhile and changed nothing', async () => {
    const check = 'echo begun; until test -e ../go; do sleep 0.02; done';
    const h = await open([write('a'), done, { text: 'Noted.' }], { check });
    const { runId } = await h.submit('change');
    await h.until(({ items }) => items.at(-1)?.tool?.progress);
    await h.submit('note', { delivery: 'steer', targetRunId: runId });
    writeFileSync(join(h.workDir, '../go'), '');
    expect((await h.client.runs.await(runId)).result.text).toBe('Noted.');
    expect(h.ran()).toEqual([check]);
  });

  test("of a Project's own config counts only once that is trusted", async () => {
    const files = { '.troupe/config.json': '{ "check": "echo checked" }' };
    for (const [response, count] of [
      [reject, 0],
      [allowOnce, 1],
    ] as const) {
      const h = await openHost({
        files,
        script: [write('a'), done],
        config: { sandbox: 'off', execPolicy: { allow: ['echo'] } },
      });
      const { runId } = await h.submit('change');
      await h.client.interactions.respond((await h.pending()).requestId, response);
      expect((await h.client.runs.await(runId)).receipt.commands).toHaveLength(count);
    }
  });
});

describe('a check that is cut short has not passed', () => {
  async function underWay() {
    const h = await open([done]);
    const { runId } = await h.submit('a', { until: 'echo begun; sleep 60' });
    await h.until(({ items }) => items.at(-1)?.tool?.progress);
    expect(h.view().activity.state).toBe('checking');
    return { ...h, runId };
  }

  test('by a Stop', async () => {
    const { client, runId } = await underWay();
    await client.runs.stop(runId);
    const { phase, result } = await client.runs.await(runId);
    expect([phase, result]).toEqual(['interrupted', undefined]);
  });

  test('by an Exit', async () => {
    const h = await open([done]);
    const mine = await h.connect(me);
    const { runId } = await h.submit('a', { until: 'echo begun; sleep 60' }, mine);
    await h.until(({ items }) => items.at(-1)?.tool?.progress);
    expect(await leave(mine)).toMatchObject({ cleanup: { state: 'succeeded' }, runIds: [runId] });
    expect(await h.client.runs.await(runId)).toMatchObject({
      phase: 'interrupted',
      receipt: { commands: [{ ending: 'stopped' }] },
    });
  });

  test('by the loss of its Host', async () => {
    const h = await underWay();
    await h.crash();
    await h.restart();
    expect((await h.client.runs.await(h.runId)).phase).toBe('unknown');
  });
});

test.for([
  [allowOnce, { phase: 'completed', result: { text: 'Done.' } }],
  [reject, { phase: 'failed', error: { kind: 'check_failed' } }],
])("a check's permission outlives the Host, with what the model said", async ([response, end]) => {
  const h = await open([done], { permissionMode: 'ask' });
  const { runId } = await h.submit('a', { until: 'touch ran' });
  const { requestId } = await h.pending();
  await h.crash();
  await h.restart();
  await h.client.host.status();
  await h.client.interactions.respond(requestId, response);
  expect(await h.client.runs.await(runId)).toMatchObject(end);
});
