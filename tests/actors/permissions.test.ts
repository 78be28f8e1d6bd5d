import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allowOnce, openHost, reject, watch } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { call, calling, refusal, resultsIn } from '../support/requests.ts';

const bash = (command: string, more = {}) => call('bash', { command, ...more });
const write = (path: string) => call('write', { path, content: 'new' });
const keep = (type: string) => (asked) => ({
  kind: 'permission',
  decision: { type, suggestionId: asked.options.grantSuggestions[0].id },
});

/** `attempt` has the model make one call, answers whatever is asked, and tells what came of it. */
async function gateHost(config = {}, options = {}) {
  const verdicts = [];
  const next = [];
  const host = await openHost({
    config: { sandbox: 'off', ...config },
    script: ({ purpose }) => (purpose === 'classifier' ? verdicts : next).shift() ?? { text: 'ok' },
    ...options,
  });
  async function attempt(what, answer: unknown = reject, sessionId = host.sessionId) {
    const { until, close } = await watch(host.client, sessionId);
    next.push(calling(what));
    const { runId } = await host.submit('go', { sessionId });
    const asked = [];
    for (;;) {
      const found = await until((view) => view.interactions[0] ?? view.session.runId !== runId);
      if (found === true) break;
      asked.push(found.options);
      await host.client.interactions.respond(
        found.requestId,
        typeof answer === 'function' ? await answer(found) : answer,
      );
    }
    close();
    return { asked, ...resultsIn(host.model.requests.at(-1)).at(-1) };
  }
  return { ...host, verdicts, attempt, has: (path: string) => existsSync(join(host.workDir, path)) };
}

const unasked = { asked: [], isError: false };
const rejected = { asked: [expect.anything()], isError: true };

describe('grants', () => {
  test('allowing once keeps nothing', async () => {
    const h = await gateHost();
    await h.attempt(bash('touch a'), allowOnce);
    expect(await h.attempt(bash('touch a'))).toMatchObject(rejected);
  });

  test('one for the Session holds there alone, after a restart too, and covers no more than it says', async () => {
    const h = await gateHost();
    await h.attempt(bash('touch a'), keep('allow_session'));
    await h.restart();
    expect(await h.client.permissions.listGrants()).toEqual([]);
    expect(await h.attempt(bash('touch b'))).toMatchObject(unasked);
    expect(await h.attempt(bash('touch c && mkdir d'))).toMatchObject(rejected);
    expect(['a', 'b', 'c'].map(h.has)).toEqual([true, true, false]);

    await h.client.sessions.delete(h.sessionId);
    await h.client.sessions.create({ projectId: h.projectId, sessionId: h.sessionId });
    expect(await h.attempt(bash('touch e'))).toMatchObject(rejected);
  });

  test('one for good holds in every Session of its Project, until it is revoked', async () => {
    const h = await gateHost({ permissionMode: 'ask' });
    const { client, projectId } = h;
    await h.attempt(write('a'), keep('allow_always'));
    const grants = await client.permissions.listGrants();
    expect(grants).toMatchObject([{ kind: 'edit', value: h.workDir, projectId }]);
    const sibling = await client.sessions.create({ projectId });
    expect(await h.attempt(write('b'), reject, sibling.id)).toMatchObject(unasked);
    expect(await h.attempt(write('.git/hooks/pre-commit'))).toMatchObject(rejected);

    mkdirSync(join(h.workDir, 'inner'));
    const inner = await client.projects.register(join(h.workDir, 'inner'));
    const stranger = await client.sessions.create({ projectId: inner.projectId });
    expect(await h.attempt(write('c'), reject, stranger.id)).toMatchObject(rejected);

    await client.permissions.revokeGrant(grants[0].id);
    expect(await h.attempt(write('d'))).toMatchObject(rejected);
    await expect(client.permissions.revokeGrant(grants[0].id)).rejects.toMatchObject(refusal('not_found'));
  });

  test("a Project's grants go with it", async () => {
    const h = await gateHost();
    await h.attempt(bash('touch a'), keep('allow_always'));
    await h.client.sessions.delete(h.sessionId);
    await h.client.projects.remove(h.projectId);
    expect(await h.client.permissions.listGrants()).toEqual([]);
  });
});

describe('an approval holds for what was shown', () => {
  test('a link that was changed meanwhile asks again', async () => {
    const h = await gateHost({}, { files: { '../shown': 'harmless', '../other': 'private' } });
    const link = join(h.workDir, 'link');
    symlinkSync('../shown', link);
    const { asked, text } = await h.attempt(call('read', { path: 'link' }), ({ options }) => {
      rmSync(link);
      symlinkSync('../other', link);
      return options.path.endsWith('shown') ? allowOnce : reject;
    });
    expect(asked.map(({ path }) => path)).toEqual(
      ['shown', 'other'].map((name) => join(h.workDir, '..', name)),
    );
    expect(text).not.toContain('private');
  });

  test('a rule that came meanwhile wins', async () => {
    const h = await gateHost();
    const { text } = await h.attempt(bash('touch a'), async () => {
      await h.client.config.patch({ execPolicy: { forbid: ['touch'] } });
      return allowOnce;
    });
    expect([text, h.has('a')]).toEqual([expect.stringContaining('forbids'), false]);
  });
});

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
    expect((await h.client.inspect.explain(h.sessionId)).text).toBe(
      'Waiting for a person to approve a plan.',
    );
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

test("no client loosens an embedder's rules: not by mode, config, grant or a call of its own", async () => {
  const adminRules = { forbid: ['mkdir'], prompt: ['touch'], allow: ['echo'] };
  const h = await gateHost({}, { host: { execPolicy: { adminRules } } });
  await h.client.config.patch({ execPolicy: { allow: ['mkdir', 'touch'], prompt: ['echo'] } });
  expect(await h.attempt(bash('echo hi'))).toMatchObject(unasked);
  expect(await h.attempt(bash('touch a'))).toMatchObject({ asked: [{ grantSuggestions: [] }] });
  await h.client.sessions.updateSettings(h.sessionId, { permissionMode: 'full-access' });
  expect(await h.attempt(bash('touch a'))).toMatchObject({ asked: [], isError: true });
  expect(await h.attempt(bash('echo hi && mkdir d'))).toMatchObject({ asked: [], isError: true });
  const { runId } = await h.client.runs.startTool({
    sessionId: h.sessionId,
    inputId: 'a',
    ...bash('mkdir d'),
  });
  expect((await h.client.runs.await(runId)).result.text).toContain('forbids');
  expect(['a', 'd'].map(h.has)).toEqual([false, false]);
});

describe("a search from above Troupe's home", () => {
  test.each([
    ['accept-edits', ['notes']],
    ['full-access', ['home/notes', 'notes']],
  ])('in %s sees what a read would, unasked: %j', async (permissionMode, seen) => {
    const h = await gateHost({ permissionMode });
    const root = dirname(h.homeDir);
    for (const path of ['notes', 'home/notes', 'home/profiles/notes'])
      writeFileSync(join(root, path), 'needle');
    const { projectId } = await h.client.projects.register(root);
    const { id } = await h.client.sessions.create({ projectId });
    expect((await h.attempt(call('glob', { pattern: 'notes' }), reject, id)).text).toBe(seen.join('\n'));
    expect((await h.attempt(call('grep', { pattern: 'needle' }), reject, id)).text).toBe(
      seen.map((path) => `${path}:1:needle`).join('\n'),
    );
    const named = await h.attempt(call('grep', { pattern: 'needle', path: 'home' }), allowOnce, id);
    expect(named.text).toBe('home/notes:1:needle');
    expect(named.asked).toHaveLength(permissionMode === 'full-access' ? 0 : 1);
  });
});

describe('web_fetch', () => {
  /** A site on loopback. It redirects to its query's `to`, and notes each path that is asked for. */
  async function site(text: string) {
    const hits = [];
    const server = createServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url, 'http://site');
      hits.push(pathname);
      const location = searchParams.get('to');
      response.writeHead(location ? 302 : 200, location ? { location } : {}).end(text);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return { url: `http://127.0.0.1:${server.address().port}`, hits };
  }
  const fetch = (url: string) => call('web_fetch', { url });

  test('asks for each new site, and follows a redirect only to one that is allowed', async () => {
    const [h, a, b] = await Promise.all([gateHost(), site('page A'), site('page B')]);
    expect(await h.attempt(fetch(a.url))).toMatchObject(rejected);
    expect(a.hits).toEqual([]);
    expect((await h.attempt(fetch(a.url), keep('allow_session'))).text).toContain('page A');
    const hop = fetch(`${a.url}/hop?to=${b.url}/`);
    expect(await h.attempt(hop)).toMatchObject({
      asked: [],
      text: expect.stringContaining('not yet allowed'),
    });
    expect(b.hits).toEqual([]);
    expect((await h.attempt(fetch(b.url), keep('allow_session'))).asked).toHaveLength(1);
    expect(await h.attempt(hop)).toMatchObject({ asked: [], text: expect.stringContaining('page B') });
  });

  test('allowed once, it follows a redirect within that site and no other', async () => {
    const [h, a, b] = await Promise.all([gateHost(), site('page A'), site('page B')]);
    expect((await h.attempt(fetch(`${a.url}/docs?to=/docs/`), allowOnce)).text).toContain('page A');
    expect((await h.attempt(fetch(`${a.url}/hop?to=${b.url}/`), allowOnce)).text).toContain(
      'not yet allowed',
    );
    expect([a.hits, b.hits]).toEqual([['/docs', '/docs/', '/hop'], []]);
  });
});

describe.runIf(process.platform === 'linux')('with a sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test('a command runs in it unasked, leaving it asks, and each record says what was applied', async () => {
    const h = await gateHost({ sandbox: 'auto' });
    expect(await h.attempt(bash('touch a'))).toMatchObject(unasked);
    await h.attempt(bash('touch ../b'));
    expect(h.has('../b')).toBe(false);
    expect((await h.attempt(bash('touch ../b', { unsandboxed: true }), allowOnce)).asked).toHaveLength(1);
    expect(['a', '../b'].map(h.has)).toEqual([true, true]);
    const { records } = await h.client.statistics.readTools(h.sessionId);
    expect(records.map(({ sandbox }) => sandbox[0].state)).toEqual(['applied', 'applied', 'not_selected']);
  });
});
