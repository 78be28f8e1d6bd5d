import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noToolRules, readToolRule } from '../../src/tools/policy/tool-rules.ts';
import { saveFile } from '../support/files.ts';
import { allowOnce, reject } from '../support/host.ts';
import { movedIn } from '../support/moved-in.ts';
import { needs } from '../support/needs.ts';
import { call, calling, openMock } from '../support/requests.ts';
import { noBackend, world } from '../tools/policy-world.ts';

needs('bwrap', 'bubblewrap');

const withRules = (list, text, more = {}) => ({
  toolRules: { ...noToolRules, [list]: [{ ...readToolRule(text, list), text, source: 'a file' }] },
  ...more,
});

describe('a rule', () => {
  test.each([
    ['Bash(rm:*)', 'ls && sudo /bin/rm -f a', 'refuse'],
    ['Bash(rm *)', 'rmdir a', 'allow'],
    ['bash(git push --force *)', 'git -C . push origin --force', 'refuse'],
    ['Bash(git * main)', 'git merge --ff "main"', 'refuse'],
    ['Bash(curl * | sh)', 'curl a.test | sh', 'refuse'],
    ['Bash(git push:*)', 'git $verb', 'ask'],
    ['Read(./private/**)', 'head -n1 private/plan', 'refuse'],
    ['Read(./private/**)', 'grep private notes', 'allow'],
    ['Edit(./private/**)', 'cat private/plan', 'allow'],
  ])('that denies %s, with `%s` in full access: %s', async (text, command, decision) => {
    const verdict = await world().shell(command, withRules('deny', text, { mode: 'full-access' }));
    expect(verdict.decision).toBe(decision);
  });

  test.each([
    ['Bash(npm test)', 'npm test', 'allow'],
    ['Bash(npm test)', 'npm test -- -u', 'ask'],
    ['Bash(npm run:*)', 'npm run build && npm run lint', 'allow'],
    ['Bash(npm run:*)', 'npm run build; rm a', 'ask'],
    ['Bash(ls*)', 'lsof', 'allow'],
    ['Bash(* --version)', 'node $flags --version', 'ask'],
    ['Bash(find *)', 'find . -exec rm {} +', 'ask'],
  ])('that allows %s, with `%s` and no sandbox: %s', async (text, command, decision) => {
    expect((await world().shell(command, withRules('allow', text, noBackend))).decision).toBe(decision);
  });

  test('that allows lets nothing leave the sandbox', async () => {
    expect((await world().shell('gh pr view', withRules('allow', 'Bash(gh:*)'), true)).decision).toBe('ask');
  });

  test.each([
    ['deny', 'Read(./a.txt)', 'read', 'a.txt', 'refuse'],
    ['deny', 'Read(./a.txt)', 'read', 'sub/a.txt', 'allow'],
    ['deny', 'Read(*.PEM)', 'edit', 'sub/a.pem', 'refuse'],
    ['deny', 'Read(//**/a.txt)', 'read', 'sub/a.txt', 'refuse'],
    ['deny', 'Read(secrets/**)', 'read', 'sub/secrets/a', 'refuse'],
    ['deny', 'Read(~/notes/**)', 'read', '../notes/a', 'refuse'],
    ['deny', 'Write(/src/**/*.ts)', 'edit', 'src/a/b.ts', 'refuse'],
    ['deny', 'Edit(/src/**)', 'read', 'src/a', 'allow'],
    ['deny', 'Edit', 'edit', 'a', 'refuse'],
    ['deny', 'NotebookEdit', 'edit', 'a', 'allow'],
    ['deny', 'NotebookEdit', 'edit', 'sub/a.ipynb', 'refuse'],
    ['deny', 'MultiEdit', 'edit', 'a', 'allow'],
    ['deny', 'NotebookRead', 'read', 'a', 'allow'],
    ['deny', 'LS', 'read', 'a', 'allow'],
    ['ask', 'Read(./docs/**)', 'read', 'docs/a', 'ask'],
    ['allow', 'Read(~/notes/**)', 'read', '../notes/a', 'allow'],
    ['allow', 'Read(~/notes/**)', 'edit', '../notes/a', 'ask'],
    ['allow', 'Read(*.md)', 'read', '../a.md', 'ask'],
    ['allow', 'Read(**)', 'read', '.env', 'ask'],
    ['allow', 'Read(./.env)', 'read', '.env', 'allow'],
    ['allow', 'Read', 'read', '../.ssh/id_rsa', 'ask'],
    ['allow', 'Write', 'edit', '../.profile', 'ask'],
    ['allow', 'Edit(**)', 'edit', '.git/config', 'ask'],
  ])('%s %s, to %s %s: %s', async (list, text, how, path, decision) => {
    expect((await world()[how](path, withRules(list, text))).decision).toBe(decision);
  });

  test('follows a link, and an edit that it asks for shows its diff', async () => {
    const w = world();
    w.write('project/private/a');
    symlinkSync('private', join(w.workDir, 'link'));
    expect((await w.read('link/a', withRules('deny', 'Read(./private/**)'))).reason).toMatch(
      /Read\(.*\) in a file/,
    );
    expect(
      (await w.edit('a', withRules('ask', 'Edit(./a)', { mode: 'full-access' }))).prompt.options,
    ).toMatchObject({
      diff: '+new',
      inEveryMode: true,
    });
  });

  test.each([
    ['deny', 'WebFetch(domain:Example.com)', 'https://example.com./a', 'refuse'],
    ['allow', 'WebFetch(domain:*.example.com)', 'https://a.example.com', 'allow'],
    ['allow', 'WebFetch(domain:example.com)', 'https://example.com.evil.test', 'ask'],
    ['allow', 'WebFetch(domain:*)', 'http://127.0.0.1:1', 'ask'],
  ])('%s %s, for %s: %s', async (list, text, url, decision) => {
    expect((await world().gate({ kind: 'network', url }, withRules(list, text))).decision).toBe(decision);
  });
});

const shared = '.claude/settings.json';
const bash = (command: string) => call('bash', { command });

const patch = (...parts: string[]) =>
  call('apply_patch', { input: `*** Begin Patch\n${parts.join('\n')}\n*** End Patch` });
const add = (path: string) => `*** Add File: ${path}\n+x`;

async function inRepository(files, deny: string[]) {
  const host = await movedIn({ ...files, [shared]: { permissions: { deny } } });
  const line = 'git init -q && git add . && git -c user.name=T -c user.email=t@localhost commit -qm First';
  execFileSync('sh', ['-c', line], { cwd: host.workDir, env: { PATH: process.env.PATH } });
  return host;
}

describe('a rule holds by every route', () => {
  test("one that allows a file lets a patch change no other in that file's folder", async () => {
    const own = { permissions: { allow: ['Edit(*.md)'] } };
    const host = await movedIn({}, { own, config: { permissionMode: 'ask' } });
    const { asked } = await host.play(
      reject,
      patch(add('a.md'), add('b.md')),
      patch(add('c.md'), add('d.ts')),
    );
    expect(asked.map(({ diff }) => diff)).toEqual([expect.stringContaining('d.ts')]);
  });

  test('one against Write stops a patch that adds a file', async () => {
    const host = await movedIn({ a: 'a\n' }, { own: { permissions: { deny: ['Write'] } } });
    const { results } = await host.play(reject, patch(add('b')), patch('*** Update File: a\n-a\n+b'));
    expect(results).toEqual([expect.stringContaining('forbids'), expect.stringMatching(/^Edited/)]);
  });

  test('one that asks for Bash asks for what is typed into a job', async () => {
    const intent = { kind: 'shell', command: 'ls\n', typedInto: { process: { record: { command: 'sh' } } } };
    expect((await world().gate(intent, withRules('ask', 'Bash', { mode: 'full-access' }))).decision).toBe(
      'ask',
    );
  });

  test('a broken file, which may hold one, makes a search ask, and no list of to-dos', async () => {
    const config = { webSearch: { service: 'searxng', url: (await openMock()).provider.baseUrl } };
    const host = await movedIn({ [shared]: '{' }, { config });
    const { asked } = await host.play(
      reject,
      call('todo_write', { todos: [] }),
      call('web_search', { query: 'a' }),
    );
    expect(asked.map(({ toolName }) => toolName)).toEqual(['trust_project', 'web_search']);
  });

  test('one against a Read keeps the file out of /review', async () => {
    const host = await inRepository({ 'logs/a': '', b: '' }, ['Read(./logs/**)']);
    host.save('logs/a', 'marked');
    host.save('b', 'plain change');
    await host.say('/review');
    expect(JSON.stringify(host.model.requests[0].messages)).toMatch(/^(?!.*marked).*plain change/);
  });

  test("and, from a worktree, hides the Project's own copy too", async () => {
    const files = { 'private/plan': 'marked plan', 'sub/a.pem': 'marked key', open: 'plain text' };
    const host = await inRepository(files, ['Read(./private/**)', 'Read(*.pem)']);
    const { id: sessionId } = await host.client.sessions.create({
      projectId: host.projectId,
      worktree: true,
    });
    // A sandbox has its own /tmp, so it would not show this Project at all.
    await host.client.config.patch({ sandboxWritable: [host.workDir] });
    host.replies.push(
      calling(
        bash(`cd ${host.workDir} && cat private/* sub/* open`),
        call('read', { path: join(host.workDir, 'private/plan') }),
      ),
    );
    await host.client.runs.await((await host.submit('go', { sessionId })).runId);
    expect(JSON.stringify(host.model.requests.at(-1).messages)).toMatch(
      /^(?!.*marked).*plain text.*no tool may open/,
    );
  });

  test('a denied .env is neither committed nor lost by git', async () => {
    const host = await inRepository({}, ['Read(./.env)']);
    host.save('.env', 'A=marked');
    const git = 'git -c user.name=T -c user.email=t@localhost';
    const { results } = await host.play(
      allowOnce,
      bash(`echo a > a; git add -A && ${git} commit -qm a && git ls-files`),
      bash(`${git} stash -u; git clean -fd`),
    );
    expect(results[0]).toBe(`${shared}\na\n[Exit code 0.]`);
    expect(readFileSync(join(host.workDir, '.env'), 'utf8')).toBe('A=marked');
  });
});

describe("a Project's settings", () => {
  test('deny with no trust, for file tools, search and commands, and leave builds what they need', async () => {
    const deny = [
      'Read(./private/**)',
      'Read(*token*)',
      'Read(./vendor/licence)',
      'Read(./package-lock.json)',
      'Bash(rm:*)',
      'WebSearch',
    ];
    const host = await movedIn({
      [shared]: `\uFEFF// Ours\r\n${JSON.stringify({ permissions: { deny } })}\r\n`,
      'private/plan': 'marked plan',
      'vendor/licence': 'marked licence',
      'package-lock.json': 'marked lock',
      'node_modules/js-tokens/index.js': 'a dependency',
    });
    const { asked, results } = await host.play(
      reject,
      call('read', { path: 'private/plan' }),
      call('grep', { pattern: 'marked' }),
      bash('cp private/plan copy; cp vendor/licence more; cat copy more'),
      bash('rm package-lock.json'),
      bash('wc -c package-lock.json node_modules/*/index.js'),
    );
    expect([asked, JSON.stringify(results).includes('marked ')]).toEqual([[], false]);
    expect(results[3]).toContain(`Bash(rm:*) in ${join(host.workDir, shared)}`);
    expect(results[4]).toMatch(/23 total/);
    expect(host.model.requests[0].system).not.toContain('package-lock.json');
    expect(host.model.requests[0].tools.map(({ name }) => name)).not.toContain('web_search');
  });

  test("an exception among them lifts nothing of the user's", async () => {
    const files = {
      [shared]: { permissions: { deny: ['Read(!key.pem)', 'Read(*.key)'] } },
      'vendor/key.pem': 'marked',
    };
    const host = await movedIn(files, { config: { denyRead: ['*.pem'] } });
    expect((await host.play(reject, bash('cp vendor/key.pem a; cat a'))).results[0]).not.toContain('marked');
    expect((await host.doctor())['not in force']).toContain('Read(!key.pem)');
  });

  test('allow, set variables and add folders only as they were agreed to', async () => {
    const host = await movedIn({}, { config: { sandbox: 'off' } });
    const env = {
      GREETING: 'hello',
      API_TOKEN: 'marked-0123456789',
      ANTHROPIC_AUTH_TOKEN: 'marked-9876543210',
    };
    const permissions = { allow: ['Bash(printenv:*)'], additionalDirectories: ['~/lib', '~'] };
    saveFile(join(host.HOME, 'lib/a'), 'beside');
    host.save('.claude/settings.local.json', JSON.stringify({ permissions, env }));
    const calls = [
      bash('printenv GREETING API_TOKEN'),
      call('write', { path: join(host.HOME, 'lib/b'), content: '' }),
    ];

    const refused = await host.play(reject, ...calls);
    expect(refused.asked.map(({ toolName }) => toolName)).toEqual(['trust_project', 'bash', 'write']);
    expect(JSON.stringify(refused.asked[0])).toMatch(/^(?!.*marked).*hello/);
    await host.client.projects.setTrust(host.projectId, true);
    const agreed = await host.play(
      reject,
      ...calls,
      call('write', { path: join(host.HOME, 'c'), content: '' }),
    );
    expect([agreed.asked.length, agreed.results[0]]).toEqual([
      1,
      expect.stringContaining('hello\n[redacted:$API_TOKEN]'),
    ]);

    host.save('.claude/settings.local.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
    const changed = await host.play(reject, bash('touch a'));
    expect(changed.asked.map(({ toolName }) => toolName)).toEqual(['trust_project', 'bash']);
  });

  test.each([
    ['{"permissions": {"deny": ["Bash(rm:*)"]', /settings.json:1:\d+: Expected a closing }/],
    ['{"permissions": {"deny": "Bash(rm:*)"}}', /settings.json:1:26: permissions.deny/],
    ['{"permissions": {"Deny": []}}', /Write "Deny" as "deny"/],
  ])('that are broken, as %s, make calls ask until mended', async (text, cause) => {
    const own = { permissions: { deny: ['Bash(git:*)'] } };
    const host = await movedIn({ [shared]: text }, { own, config: { permissionMode: 'full-access' } });
    const { asked, results } = await host.play(allowOnce, bash('echo ran'), bash('git status'));
    expect([asked.map(({ reason }) => reason), results]).toEqual([
      [expect.stringMatching(cause)],
      [expect.stringContaining('ran'), expect.stringContaining('forbids')],
    ]);
    host.save(shared, '{}');
    expect((await host.play(reject, bash('true'))).asked).toEqual([]);
  });

  test('keep a rule that a command removes', async () => {
    const host = await movedIn({ a: '' });
    const git = 'git -c user.name=T -c user.email=t@localhost';
    host.save(shared, '{}');
    await host.play(allowOnce, bash(`git init -q && git add . && ${git} commit -qm First`));
    host.save(shared, JSON.stringify({ permissions: { deny: ['Bash(rm:*)'] } }));
    await host.play(allowOnce, bash(`${git} stash`), bash('rm a'));
    expect(existsSync(join(host.workDir, 'a'))).toBe(true);
    host.save(shared, '{"permissions": {}}');
    await host.play(allowOnce, bash('rm a'));
    expect(existsSync(join(host.workDir, 'a'))).toBe(false);
  });

  test('are listed once in a notice, and by the doctor, with each key that is not in force', async () => {
    const permissions = { deny: ['Bash(rm:*)', 'WebFetch(a.test)'], defaultMode: 'plan' };
    const host = await movedIn(
      { [shared]: { permissions, statusLine: {} }, '.codex/rules/a.rules': '' },
      { own: { env: { A: 1 } } },
    );
    const found = await host.doctor();
    expect(found['in force'].split('\n')).toEqual([
      '~/.claude/settings.json: env (A)',
      `${shared}: permissions.deny (1)`,
    ]);
    expect(found['not in force'].split('\n')).toEqual([
      expect.stringMatching(/WebFetch\(a.test\).*each call of WebFetch asks/),
      `${shared}: statusLine. Troupe has no such setting.`,
      `${shared}: permissions.defaultMode. Set "permissionMode" in Troupe's config.`,
      expect.stringContaining('.codex/rules'),
    ]);
    expect((await host.play(reject)).notices).toEqual([
      expect.stringMatching(/In force:.*Not in force:.*statusLine/s),
    ]);
    await host.restart();
    expect((await host.play(reject)).notices).toEqual([]);
  });
});
