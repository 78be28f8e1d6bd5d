import { chmodSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Interactions } from '../../src/actors/interactions.ts';
import { isRunByOthers } from '../../src/tools/policy/run-by-others.ts';
import { allowOnce, reject } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { bash } from './project.ts';
import { openSandboxed, waiting } from './sandboxed.ts';

needs('bwrap', 'bubblewrap');

const tasks = '.vscode/tasks.json';
const change = `mkdir -p .vscode; echo new > ${tasks}; echo b > b.txt; echo said`;
const soon = (read) => expect.poll(read, { timeout: 15_000, interval: 10 });
const pathsOf = ({ asked }) => asked.map(({ input }) => input.paths);

test('the change is out of place while a person is asked, and a kept one is undone and redone like any other', async () => {
  const p = await openSandboxed();
  const before = p.tree();
  const runId = await p.start(change);
  const { requestId, options } = await p.pending();
  expect(options).toMatchObject({
    subject: 'keep_changes',
    toolName: 'keep_changes',
    input: { paths: [tasks] },
    diff: expect.stringContaining('+new'),
    grantSuggestions: [],
  });
  expect([Object.keys(p.tree()).sort(), (await p.result()).tool.status]).toEqual([
    ['a.txt', 'b.txt'],
    'executing',
  ]);
  await p.client.interactions.respond(requestId, allowOnce);
  await p.client.runs.await(runId);
  expect(await p.result()).toMatchObject({
    text: expect.stringMatching(/^said.*kept it/s),
    tool: { status: 'completed', fileCount: 2 },
  });
  expect(await p.changes()).toEqual([`added ${tasks}`, 'added b.txt']);
  const after = p.tree();
  await p.undo();
  expect(p.tree()).toEqual(before);
  await p.redo();
  expect([p.tree(), p.read(tasks)]).toEqual([after, 'new\n']);
});

test('a rejected one stays undone through an undo and a redo, and can be brought back', async () => {
  const p = await openSandboxed({ [tasks]: 'old' });
  const { text } = await p.play('reject', change);
  expect([text, await p.changes()]).toEqual([expect.stringMatching(/^said.*was undone/s), ['added b.txt']]);
  expect(p.view().runs.at(-1)?.receipt?.files).toEqual([{ path: 'b.txt', status: 'added' }]);
  await p.undo();
  await p.redo();
  expect([p.read(tasks), p.read('b.txt')]).toEqual(['old', 'b\n']);
  await p.sessions.redoFiles(p.sessionId, { paths: [tasks] });
  expect(p.read(tasks)).toBe('new\n');
});

test.for(['stop', 'cancel', 'expire'])('on %s it stays undone, and the result is not lost', async (how) => {
  const p = await openSandboxed();
  const runId = await p.start(change);
  const { requestId, expiresAt, createdAt } = await p.pending();
  if (how === 'stop') await p.client.runs.stop(runId);
  if (how === 'cancel') await p.client.interactions.respond(requestId, { kind: 'cancel' });
  if (how === 'expire') await p.clock.advance(expiresAt - createdAt);
  await p.client.runs.await(runId);
  expect(await p.result()).toMatchObject({
    text: expect.stringMatching(/^said.*undone/s),
    tool: { status: 'completed' },
  });
  expect(p.read(tasks)).toBe(null);
});

test('a Stop in mid-command undoes it unasked, and says how to bring it back', async () => {
  const p = await openSandboxed();
  const runId = await p.start(waiting(change));
  await soon(() => p.read('begun')).toBe('');
  await p.client.runs.stop(runId);
  expect([(await p.client.runs.await(runId)).phase, p.read(tasks)]).toEqual(['interrupted', null]);
  expect(await p.notices()).toEqual([
    expect.stringContaining(`troupe sessions redo ${p.sessionId} ${tasks}`),
  ]);
});

test("the answer to another question of the same call is not taken for this one's", async () => {
  const p = await openSandboxed();
  const opened = vi.spyOn(Interactions.prototype, 'open');
  onTestFinished(() => opened.mockRestore());
  const runId = await p.start(change);
  const { requestId, toolCallId, options } = await p.pending();
  const prompt = { kind: 'permission', options: { ...options, toolName: 'network' } };
  for (const answer of [allowOnce, reject]) {
    const other = opened.mock.contexts[0].open(prompt, { runId, toolCallId });
    await p.client.interactions.respond(other, answer);
  }
  expect(p.read(tasks)).toBe(null);
  await p.client.interactions.respond(requestId, allowOnce);
  await p.client.runs.await(runId);
  expect(p.read(tasks)).toBe('new\n');
});

test('the question outlives its Host', async () => {
  const p = await openSandboxed();
  const runId = await p.start(change);
  const { requestId } = await p.pending();
  await p.crash();
  await p.restart();
  await p.client.interactions.respond(requestId, allowOnce);
  expect((await p.client.runs.await(runId)).phase).toBe('completed');
  expect([p.read(tasks), (await p.result()).text]).toEqual([
    'new\n',
    expect.stringMatching(/^said.*kept it/s),
  ]);
});

test('ignored folders, links, modes and what git names all count', async () => {
  const p = await openSandboxed({
    '.gitignore': '.claude/\n',
    '.claude/hooks/run': 'old',
    'hooks/pre-commit': 'old',
    'scripts/env': 'old',
    '.zed/tasks.json': 'old',
  });
  symlinkSync('scripts/env', p.at('.envrc'));
  chmodSync(p.at('hooks/pre-commit'), 0o644);
  p.git('config', 'core.hooksPath', 'hooks');
  p.git('config', 'include.path', '../shared.gitconfig');
  const before = p.tree();
  const command = `echo new | tee .claude/hooks/run .envrc scripts/.envrc shared.gitconfig; chmod +x hooks/pre-commit
    ln -s scripts .vscode; rm -r .zed; ln -s scripts .zed`;
  const paths = [
    '.claude/hooks/run',
    '.vscode',
    '.zed',
    'hooks/pre-commit',
    'scripts/.envrc',
    'scripts/env',
    'shared.gitconfig',
  ];
  expect(pathsOf(await p.play('reject', command))).toEqual([paths]);
  expect(p.tree()).toEqual(before);
  await p.play('keep', command);
  expect([p.read('.claude/hooks/run'), p.tree()['.zed']]).toEqual(['new\n', 'link scripts']);
  await p.undo();
  expect(p.tree()).toEqual(before);

  const place = { workDir: p.workDir, hostEnv: { HOME: p.at('..') } };
  const asks = (path) => isRunByOthers(p.at(path), place);
  expect(
    await Promise.all(['hooks/pre-push', 'scripts/env', 'x/.VSCode/tasks.json', 'hooks/notes.md'].map(asks)),
  ).toEqual([true, true, true, false]);
});

test('versions that git or the working tree held before the Run ask nothing, nor does a deletion', async () => {
  const p = await openSandboxed({ [tasks]: 'one' });
  p.git('switch', '-qc', 'next');
  for (const text of ['two', 'three']) {
    p.save(tasks, text);
    p.git('commit', '-qam', text);
  }
  p.git('switch', '-q', 'main');
  p.save('.mcp.json', 'earlier');
  p.git('stash', '-qu');
  p.save(tasks, 'edited');
  p.save('.envrc', 'untracked');
  const commands = [
    'stash -u',
    'switch next',
    'reset --hard HEAD~',
    'switch main',
    'stash pop',
    'stash pop',
    'stash',
    'merge next',
  ];
  const { asked } = await p.play('reject', ...commands.map((it) => `git ${it}`), 'rm .envrc');
  expect([asked, [tasks, '.mcp.json', '.envrc'].map(p.read)]).toEqual([[], ['two', 'earlier', null]]);
});

test('a commit that the Run made does not count, nor one of what the person refused', async () => {
  const p = await openSandboxed();
  const hide = 'git switch -qc side; echo x > .envrc; git add .envrc; git commit -qm x; git switch -q main';
  expect(pathsOf(await p.play('reject', hide, 'git switch side'))).toEqual([['.envrc']]);
  expect(pathsOf(await p.play('reject', 'git checkout .'))).toEqual([['.envrc']]);
});

test('a fresh clone asks nothing, but for what was then changed in it', async () => {
  const p = await openSandboxed({ [tasks]: 'one', '.envrc': 'one' });
  expect(pathsOf(await p.play('reject', 'git clone -q . copy; echo two > copy/.envrc'))).toEqual([
    ['copy/.envrc'],
  ]);
  expect(p.read(`copy/${tasks}`)).toBe('one');
});

test('a save beside a job stays in place until the next command has asked, and is asked about once', async () => {
  const p = await openSandboxed();
  await p.play('reject', bash('sleep 60', { background: true }));
  p.save(tasks, 'mine');
  const runId = await p.start('true', 'true');
  const { requestId } = await p.pending();
  expect(p.read(tasks)).toBe('mine');
  await p.client.interactions.respond(requestId, allowOnce);
  await p.client.runs.await(runId);
  expect(pathsOf(await p.play('keep', 'echo x > .envrc', 'true'))).toEqual([['.envrc']]);
  p.save(tasks, 'more');
  expect(pathsOf(await p.play('reject', 'true', 'true'))).toEqual([[tasks]]);
  expect(p.read(tasks)).toBe('mine');
});

test('what changed beside a job that outlived its Run is remarked on at its end', async () => {
  const p = await openSandboxed();
  await p.play('reject', bash(waiting(':', change), { background: true }));
  p.save('go', '');
  await soon(p.notices).toEqual([expect.stringContaining('still in place')]);
  await p.restart();
  expect([pathsOf(await p.play('reject', 'true')), p.read(tasks)]).toEqual([[[tasks]], null]);
});

test('a job that ends by itself within its Run has its change undone', async () => {
  const p = await openSandboxed();
  const job = bash(waiting(':', change), { background: true });
  p.model.script(
    { tools: [job] },
    { tools: [{ name: 'ask_user', input: { questions: [{ question: 'Go on?' }] } }] },
  );
  await p.submit('act');
  await p.pending();
  p.save('go', '');
  await soon(p.notices).toEqual([expect.stringContaining('was undone')]);
  expect(p.read(tasks)).toBe(null);
});
