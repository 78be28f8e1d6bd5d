import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allowOnce, reject } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { call, refusal } from '../support/requests.ts';
import { bash, gateHost, keep, rejected, unasked, write } from './permissions-world.ts';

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
