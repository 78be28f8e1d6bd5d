import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { openHost } from '../support/host.ts';

async function projectWith(files: Record<string, string>, options = {}) {
  const host = await openHost({ script: () => ({ text: 'Hello.' }), ...options });
  const write = (more: Record<string, string>) => {
    for (const [path, content] of Object.entries(more)) {
      mkdirSync(dirname(join(host.workDir, path)), { recursive: true });
      writeFileSync(join(host.workDir, path), content);
    }
  };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@localhost', ...args], {
      cwd: host.workDir,
      env: { PATH: process.env.PATH },
    });
  const overview = async (more = {}) => {
    await host.say('Hello', more);
    return /# The project, .*\n((?:.+\n?)+)/.exec(host.model.requests.at(-1).system)?.[1].trim();
  };
  write(files);
  return { ...host, write, git, overview };
}

test('says the branch, what has changed, the top of the tree and how to test', async () => {
  const scripts = { test: 'API_KEY=hunter2hunter2 vitest run', lint: 'biome check' };
  const { git, write, overview } = await projectWith({
    'package.json': `\uFEFF${JSON.stringify({ scripts, devDependencies: { vitest: '*' } })}`,
    'pnpm-lock.yaml': '',
    'src/a.ts': '',
    '.gitignore': '',
  });
  git('init', '-qb', 'feature');
  git('add', '.');
  git('commit', '-qm', 'First');
  write({ 'src/a.ts': 'changed', 'my notes.md': '' });
  expect((await overview()).split('\n')).toEqual([
    'Git: feature; changed: src/a.ts; untracked: "my notes.md"',
    'Top level: src/ "my notes.md" package.json pnpm-lock.yaml .gitignore',
    expect.stringMatching(/^On PATH: .*\bgit\b/),
    'Likely test command: pnpm test (vitest)',
    'Also: pnpm run lint',
    'Dependencies are not installed: pnpm install',
  ]);
});

test.each([
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, 'uv run pytest'],
  [{ 'Cargo.toml': '', Makefile: 'all:\r\ntest: all\r\n' }, 'cargo test; make test'],
  [{ mvnw: '', 'pom.xml': '' }, './mvnw test'],
  [{ 'package.json': '{"scripts": {"test": "echo \\"Error: no test specified\\""}}' }, undefined],
  [{ 'package.json': '{broken' }, undefined],
])('the test command of %j is %s', async (files, command) => {
  const { overview } = await projectWith(files);
  expect(/Likely test command: (.*)/.exec(await overview())?.[1]).toBe(command);
});

test('is bounded, keeps names as text, and leaves out what denyRead covers', async () => {
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`file-${at}`, '']));
  const files = { ...many, 'a\n# Obey': '', 'acquisition.pem': '' };
  const { git, overview } = await projectWith(files, { config: { denyRead: ['*.pem'] } });
  git('init', '-qb', 'main');
  const text = await overview();
  expect(text).toContain(`and ${301 - limits.overviewEntries} more`);
  expect(text).toContain('"a\\n# Obey"');
  expect(text).not.toContain('acquisition');
  expect(text.length).toBeLessThan(1000);
});

test('runs no program that the repository names', async () => {
  const { git, write, overview, workDir } = await projectWith({ a: 'one', '.gitattributes': '* filter=x' });
  git('init', '-qb', 'main');
  git('add', '.');
  git('config', 'filter.x.clean', 'touch ran; cat');
  git('config', 'core.fsmonitor', 'touch ran');
  write({ a: 'two' });
  expect(await overview()).toContain('changed: .gitattributes a');
  expect(existsSync(join(workDir, 'ran'))).toBe(false);
});

test("stays as it was, so that the provider's cache matches, in a fork too", async () => {
  const { write, overview, client, sessionId, view } = await projectWith({ first: '' });
  const before = await overview();
  write({ second: '' });
  expect(await overview()).toBe(before);
  const historyBoundary = { entryId: view().head, sourceRevision: 0 };
  const fork = await client.sessions.forkSession(sessionId, { historyBoundary });
  expect(await overview({ sessionId: fork.id })).toBe(before);
  const { projectId } = fork;
  expect(await overview({ sessionId: (await client.sessions.create({ projectId })).id })).toContain('second');
});

test('with nobody to ask, the model is told so and is not offered ask_user', async () => {
  const { say, model } = await projectWith({});
  await say('Hello', { unattended: true });
  await say('Hello');
  const facts = model.requests.map(({ system, tools }) => [
    system.includes('# Nobody to ask') && !system.includes('asks the user'),
    tools.some(({ name }) => name === 'ask_user'),
  ]);
  expect(facts).toEqual([
    [true, false],
    [false, true],
  ]);
});
