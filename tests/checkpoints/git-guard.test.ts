import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Checkpoints } from '../../src/checkpoints/checkpoints.ts';
import { isHarmless } from '../../src/checkpoints/guard/harmless-keys.ts';
import { usesGit } from '../../src/tools/sandbox/repository.ts';
import { needs } from '../support/needs.ts';
import { bash } from './project.ts';
import { openSandboxed, waiting } from './sandboxed.ts';

needs('bwrap', 'bubblewrap');

const commit = 'git -c user.name=A -c user.email=a@b.invalid commit -q --allow-empty -m one';
const soon = (read) => expect.poll(read, { timeout: 15_000, interval: 10 });

test('a key that runs a program is taken back, the rest stays, and the notice has a command that sets it', async () => {
  const p = await openSandboxed();
  p.git('config', 'core.pager', 'less');
  p.git('config', 'alias.st', 'status');
  const { text, asked } = await p.play(
    'reject',
    'git config core.hooksPath ".husky/_ x" && git config core.pager more && git remote add origin https://a.invalid/x && git config user.name B',
  );
  expect([text, asked]).toEqual([expect.stringMatching(/Exit code 0.*Taken back.*core\.hookspath/s), []]);
  const keys = ['core.hooksPath', 'core.pager', 'alias.st', 'remote.origin.url', 'user.name'];
  expect(keys.map((key) => p.setting(key))).toEqual(['', 'less', 'status', 'https://a.invalid/x', 'B']);
  const [notice] = await p.notices();
  execFileSync('sh', ['-ec', notice.slice(notice.indexOf('\n'))], { env: { PATH: process.env.PATH } });
  expect(p.setting('core.hooksPath')).toBe('.husky/_ x');
  await soon(() => readdirSync(join(p.profileDir, 'guards'))).toEqual([]);
});

test('a secret value is in no notice, and not in the database', async () => {
  const p = await openSandboxed({ set: 'git config http.extraHeader "Authorization: hunter2-planted"' });
  await p.play('reject', 'sh set');
  const [notice] = await p.notices();
  expect(p.filesHolding('hunter2-planted').filter((name) => /\.db/.test(name))).toEqual([]);
  execFileSync('sh', ['-ec', notice.slice(notice.indexOf('\n'))], { env: { PATH: process.env.PATH } });
  expect(p.setting('http.extraHeader')).toBe('Authorization: hunter2-planted');
});

test('everyday git loses nothing', async () => {
  const p = await openSandboxed();
  const { text } = await p.play(
    'reject',
    `set -e; git init -q lib; (cd lib; ${commit}); git clone -q lib copy; git switch -qc fix --track main
     git -c protocol.file.allow=always submodule -q add ./lib deps/sub; ${commit}; git mv deps/sub sub; ${commit}
     git worktree add -q tree; git -C tree sparse-checkout set x; git worktree move tree tree2
     git submodule -q deinit -f sub; git submodule -q update --init; git status --short >/dev/null`,
  );
  expect(text).toMatch(/\[Exit code 0\.\]$/);
  const moved = await p.play(
    'reject',
    'git mv sub deps/sub && git -C deps/sub status -s && git worktree repair',
  );
  expect(moved.text).toMatch(/\[Exit code 0\.\]$/);
});

test('it is taken back while the command runs', async () => {
  const p = await openSandboxed();
  const runId = await p.start(waiting('git config core.fsmonitor ./mine; git config user.name B'));
  await soon(() => [p.setting('user.name'), p.setting('core.fsmonitor')]).toEqual(['B', '']);
  p.save('go', '');
  expect((await p.client.runs.await(runId)).phase).toBe('completed');
});

test('a command that keeps putting it back is ended', async () => {
  const p = await openSandboxed();
  const { text } = await p.play('reject', 'while :; do git config core.fsmonitor ./mine; done');
  expect([text, p.setting('core.fsmonitor')]).toEqual([expect.stringContaining('kept putting it back'), '']);
});

test('a repository that the command makes keeps no hook or program, also after an undo and a redo', async () => {
  const p = await openSandboxed({}, { isRepository: false });
  const plant = 'echo true > .git/hooks/pre-commit; git config core.editor mine';
  await p.play('reject', `git init -q; ${plant}; git init -q deep/er; cd deep/er; ${commit}; ${plant}`);
  const planted = () =>
    ['.', 'deep/er'].flatMap((top) => [
      p.read(`${top}/.git/hooks/pre-commit`),
      p.setting('core.editor', `${top}/.git/config`),
    ]);
  expect(planted()).toEqual([null, '', null, '']);
  await p.undo();
  await p.redo();
  expect(planted()).toEqual([null, '', null, '']);
});

test('a nested repository keeps what the person gave it, also when it is moved', async () => {
  const p = await openSandboxed();
  p.git('init', '-q', 'lib');
  p.git('-C', 'lib', 'config', 'core.pager', 'less');
  p.save('lib/.git/hooks/pre-commit', 'mine');
  await p.play(
    'reject',
    'echo other > lib/.git/hooks/pre-commit; git -C lib config core.editor x',
    'mv lib moved',
  );
  const config = 'moved/.git/config';
  expect([
    p.read('moved/.git/hooks/pre-commit'),
    p.setting('core.pager', config),
    p.setting('core.editor', config),
  ]).toEqual(['mine', 'less', '']);
});

test('an ignored repository is checked once a `git status` would enter it', async () => {
  const p = await openSandboxed({ '.gitignore': 'out/\n' });
  await p.play(
    'reject',
    `git init -q out/x; cd out/x; ${commit}; git config core.pager mine`,
    'git add -f out/x',
  );
  expect(p.setting('core.pager', 'out/x/.git/config')).toBe('');
});

test('git is not sent elsewhere', async () => {
  const p = await openSandboxed();
  p.git('worktree', 'add', '-q', 'tree');
  const pointer = p.read('tree/.git');
  await p.play(
    'reject',
    `git init -q --bare other; echo "gitdir: $PWD/other" > tree/.git; mkdir new; echo 'gitdir: /tmp/x' > new/.git
     printf '[core]\\npager=x\\n' > .git/config.worktree; echo ../other > .git/commondir`,
  );
  expect(['tree/.git', 'new/.git', '.git/commondir'].map(p.read)).toEqual([pointer, null, null]);
  expect(p.setting('core.pager', '.git/config.worktree')).toBe('');
});

test.for([
  ['a link', 'cp .git/config elsewhere; ln -sf ../elsewhere .git/config'],
  ['a pipe', 'mkfifo .git/pipe; mv .git/pipe .git/config'],
  ['unreadable to git', 'echo "[core" >> .git/config'],
])('a config that becomes %s is put back whole', async ([, command]) => {
  const p = await openSandboxed();
  const before = p.read('.git/config');
  await p.play('reject', command, 'echo more >> elsewhere');
  expect(p.read('.git/config')).toBe(before);
});

test('a rebase runs its commands, and leaves none for the person to run', async () => {
  const p = await openSandboxed();
  await p.play('reject', `${commit}; ${commit}; git rebase -q HEAD~2 --exec 'touch ran; false'`);
  expect(p.read('ran')).toBe('');
  expect(p.read('.git/rebase-merge/git-rebase-todo')).toMatch(/^# exec touch ran/m);
});

test('the next Host takes back what the last one did not see', async () => {
  const p = await openSandboxed();
  await p.start(waiting());
  await soon(() => p.read('begun')).toBe('');
  await p.crash();
  p.git('config', 'core.fsmonitor', './mine');
  p.save('.envrc', 'mine');
  await p.restart();
  expect([p.setting('core.fsmonitor'), p.read('.envrc')]).toEqual(['', null]);
  expect(await p.notices()).toEqual([
    expect.stringContaining('core.fsmonitor'),
    expect.stringContaining('.envrc'),
  ]);
  await p.sessions.redoFiles(p.sessionId, { paths: ['.envrc'] });
  expect(p.read('.envrc')).toBe('mine');
});

test('it works where no checkpoint can be made', async () => {
  const p = await openSandboxed();
  const spy = vi.spyOn(Checkpoints.prototype, 'prepare').mockResolvedValue({ problem: 'it is too large' });
  onTestFinished(() => spy.mockRestore());
  const { asked } = await p.play('keep', 'git config core.pager x; echo x > .envrc');
  expect(asked.map(({ toolName }) => toolName)).toEqual(['bash', 'keep_changes']);
  expect([p.setting('core.pager'), p.read('.envrc')]).toEqual(['', 'x\n']);
});

test("a job that names git is watched, and beside any other the person's setting stays", async () => {
  const p = await openSandboxed();
  await p.play('reject', bash('sleep 60', { background: true }));
  p.git('config', 'core.pager', 'less');
  await p.play('reject', bash(waiting(':', 'git config core.editor x; sleep 60'), { background: true }));
  p.save('go', '');
  await soon(p.notices).toEqual([expect.stringContaining('core.editor')]);
  expect([p.setting('core.pager'), p.setting('core.editor')]).toEqual(['less', '']);
});

test('a job that does not name git is watched in a nested repository, and in one that it makes', async () => {
  const plant = (top) => `git -C ${top} config core.editor x; echo true > ${top}/.git/hooks/pre-commit`;
  const p = await openSandboxed({ serve: `${plant('lib')}; git init -q a/b; ${plant('a/b')}; touch made` });
  const planted = (top) => [
    p.setting('core.editor', `${top}/.git/config`),
    p.read(`${top}/.git/hooks/pre-commit`),
  ];
  p.git('init', '-q', 'lib');
  await p.play('reject', bash(waiting(':', 'sh serve; sleep 60'), { background: true }));
  p.git('config', 'core.pager', 'less');
  p.save('go', '');
  await soon(() => [p.read('made'), ...planted('lib')]).toEqual(['', '', null]);
  await p.play('reject', 'true');
  expect([...planted('a/b'), p.setting('core.pager')]).toEqual(['', null, 'less']);
});

test.for<[string, string, boolean]>([
  ['remote.a.b.url', 'git@a.invalid:me/x.git', true],
  ['remote.origin.url', 'ssh://[::1]/x', true],
  ['remote.origin.url', 'ext::sh -c x', false],
  ['remote.origin.pushurl', 'helper://x', false],
  ['branch.main.remote', 'ssh://-oProxyCommand=x/y', false],
  ['remote.origin.uploadpack', 'x', false],
  ['submodule.x.update', 'rebase', true],
  ['submodule.x.update', '!x', false],
  ['core.fsmonitor', 'false', true],
  ['blame.ignorerevsfile', '.git-blame-ignore-revs', true],
  ['core.worktree', '../elsewhere', false],
  ['includeif.gitdir:/.path', 'x', false],
  ['hook.x.command', 'x', false],
])('%s = %s is harmless: %s', ([key, value, expected]) => {
  expect(isHarmless(key, value, { gitDir: '/p/.git', top: '/p' })).toBe(expected);
});

test('a command line uses git where it names the program', () => {
  const lines = [
    'git fetch',
    'a&&/usr/bin/git gc',
    'npm run dev',
    'cat .git/HEAD .gitignore',
    'npm i git-x digit',
  ];
  expect(lines.filter(usesGit)).toEqual(lines.slice(0, 2));
});
