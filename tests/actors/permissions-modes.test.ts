import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allowOnce, openHost } from '../support/host.ts';
import { call, calling, resultsIn } from '../support/requests.ts';
import { bash, gateHost, rejected, unasked, write } from './permissions-world.ts';

describe('plan mode', () => {
  const plan = call('exit_plan_mode', { plan: '# Plan\n'.repeat(10_000) });

  test('refuses edits until the plan is approved, and has its own effort until then', async () => {
    const h = await openHost({
      config: { permissionMode: 'plan', effort: 'low', planModeEffort: 'max' },
      script: [calling(write('a')), calling(plan), calling(plan), calling(write('a')), { text: 'ok' }],
    });
    const { runId } = await h.submit('go');
    const first = await h.pending();
    expect(first.options).toMatchObject({
      toolName: 'exit_plan_mode',
      plan: plan.input.plan,
      grantSuggestions: [],
    });
    expect((await h.client.inspect.explain(h.sessionId)).text).toBe('Waiting for you to approve a plan.');
    await h.client.interactions.respond(first.requestId, {
      kind: 'permission',
      decision: { type: 'reject', reason: 'Shorter.' },
    });
    const second = await h.pending();
    expect([h.view().settings.permissionMode, existsSync(join(h.workDir, 'a'))]).toEqual(['plan', false]);
    await h.client.interactions.respond(second.requestId, allowOnce);
    await h.client.runs.await(runId);

    expect(readFileSync(join(h.workDir, 'a'), 'utf8')).toBe('new');
    expect(h.view().settings.permissionMode).toBe('accept-edits');
    expect(h.model.requests.map(({ effort }) => effort)).toEqual(['max', 'max', 'max', 'low', 'low']);
    expect(h.model.requests[2].system).not.toBe(h.model.requests[3].system);
    expect(
      resultsIn(h.model.requests[4])
        .map(({ text }) => text)
        .slice(0, 3),
    ).toEqual(['plan mode', 'Shorter.', 'approved'].map((words) => expect.stringContaining(words)));
  });

  test.each([
    ['ask', ['plan'], {}],
    ['ask', ['full-access', 'plan', 'plan'], { permissionMode: 'full-access' }],
    ['plan', ['full-access', 'plan', null], { permissionMode: 'accept-edits' }],
  ])('under a config of %s, after %j, approval leaves %j', async (permissionMode, changes, overrides) => {
    const h = await gateHost({ permissionMode });
    for (const mode of changes) await h.client.sessions.updateSettings(h.sessionId, { permissionMode: mode });
    await h.attempt(plan, allowOnce);
    expect(await h.client.sessions.getSettings(h.sessionId)).toEqual(overrides);
  });

  test('outside it, a plan asks nobody', async () => {
    const h = await gateHost();
    expect(await h.attempt(plan)).toMatchObject({
      asked: [],
      text: expect.stringContaining('no plan needs approval'),
    });
  });
});

describe('auto', () => {
  test.each([
    [{ text: 'ALLOW: it was asked for' }, unasked],
    [{ text: '**Allow**' }, unasked],
    [{ text: 'DENY: it destroys data' }, { asked: [], text: expect.stringContaining('it destroys data') }],
    [{ text: 'ASK: unsure' }, rejected],
    [{ text: 'Allowing this would be unwise.' }, rejected],
    [{ text: 'I would not ALLOW: it' }, rejected],
    [{}, rejected],
    [{ text: 'ALLOW: fi', error: { retryable: true } }, rejected],
  ])('the classifier says %j', async (verdict, outcome) => {
    const h = await gateHost({ permissionMode: 'auto' });
    h.verdicts.push(verdict);
    expect(await h.attempt(bash('touch a'))).toMatchObject(outcome);
    expect(h.has('a')).toBe(outcome === unasked);
    expect(h.model.requests.map(({ purpose }) => purpose)).toEqual(['primary', 'classifier', 'primary']);
    expect(h.view().items.map(({ type }) => type)).toEqual(['user', 'tool', 'assistant']);
  });

  test("it sees people's words and the call, but no tool's output, and is not asked what needs a person", async () => {
    const h = await gateHost({ permissionMode: 'auto' }, { files: { page: 'text from a file' } });
    await h.attempt(call('read', { path: 'page' }));
    expect(await h.attempt(write('a'))).toMatchObject(unasked);
    expect(await h.attempt(write('.git/config'))).toMatchObject(rejected);
    expect(await h.attempt(bash(`echo ${'x'.repeat(20_000)}`))).toMatchObject(rejected);
    expect(await h.attempt(bash('touch b'), allowOnce)).toMatchObject({ isError: false });
    const [request, ...more] = h.model.requests.filter(({ purpose }) => purpose === 'classifier');
    expect([request.tools, more]).toEqual([[], []]);
    expect(request.messages[0].text).toMatch(/"go".*touch b/s);
    expect(JSON.stringify(request)).not.toContain('text from a file');
  });

  test.each(['a Stop', 'plan mode'])('%s, while it thinks, keeps the call from running', async (what) => {
    const h = await gateHost({ permissionMode: 'auto' });
    h.model.script(calling(bash('touch a')), { text: 'ALLOW: fine', hold: true });
    const { runId } = await h.submit('go');
    await h.model.request(2);
    if (what === 'a Stop') await h.client.runs.stop(runId);
    else await h.client.sessions.updateSettings(h.sessionId, { permissionMode: 'plan' });
    h.model.release();
    expect((await h.client.runs.await(runId)).phase).toBe(what === 'a Stop' ? 'interrupted' : 'completed');
    expect([h.has('a'), h.view().items[1].tool.status]).toEqual([false, 'not_executed']);
  });
});
