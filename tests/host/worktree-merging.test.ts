import { chmodSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { changing } from '../../src/tools/files/change.ts';
import { gate } from '../support/host.ts';
import { refusal } from '../support/requests.ts';
import { checkout, openWorktree } from '../support/worktrees.ts';

const conflictIn = (...conflicts: string[]) => ({
  ...refusal('conflict', conflicts[0]),
  details: { conflicts },
});

test('commits and loose changes come home, twice over, and the work can go on', async () => {
  const { main, own, merge, client, id } = await openWorktree();
  own.put('a.txt', 'two\n');
  own.commit('second');
  own.put('new/c.txt', 'loose\n');
  expect(await client.sessions.readWorktree(id)).toEqual({
    commits: 1,
    loose: ['new/c.txt'],
    left: [],
    sharedWith: [],
  });
  expect(await merge()).toEqual({ into: 'main', commits: 2, files: ['a.txt', 'new/c.txt'], left: [] });
  expect([main.read('a.txt'), main.read('new/c.txt')]).toEqual(['two\n', 'loose\n']);
  expect([main.git('status', '--short'), own.git('status', '--short')]).toEqual(['', '']);
  // No identity is configured.
  expect(main.git('log', '--format=%an')).toBe('Troupe\nPerson\nPerson');
  expect(await merge()).toMatchObject({ commits: 0, files: [] });

  main.git('config', 'user.name', 'Ada');
  main.git('config', 'user.email', 'ada@example.invalid');
  main.put('b.txt', 'theirs\n');
  main.commit();
  own.put('new/c.txt', 'again\n');
  expect(await merge()).toMatchObject({ commits: 1, files: ['new/c.txt'] });
  expect([main.read('b.txt'), main.read('new/c.txt'), main.git('status', '--short')]).toEqual([
    'theirs\n',
    'again\n',
    '',
  ]);
  expect(main.git('log', '-1', '--format=%an %s')).toMatch(/^Ada Merge branch 'troupe-/);
});

test('binary files, renames, modes, links, odd names, and files that become folders', async () => {
  const text = 'a\nb\nc\nd\ne\nf\n';
  const files = { old: text, file: '1', 'folder/inner': '2', 'run.sh': '3', 'gone/last': '4', private: '5' };
  const { main, own, merge } = await openWorktree({ files });
  const bytes = Buffer.from([0, 255, 13, 10, 1]);
  const latin = (root: string) => Buffer.concat([Buffer.from(`${root}/caf`), Buffer.from([0xe9])]);
  own.git('mv', 'old', 'renamed');
  for (const path of ['file', 'folder', 'gone']) rmSync(own.at(path), { recursive: true });
  for (const path of ['file/inner', 'folder', 'private', '-né w*\n']) own.put(path, 'new');
  writeFileSync(latin(own.root), bytes);
  chmodSync(own.at('run.sh'), 0o755);
  symlinkSync('renamed', own.at('link'));
  main.put('old', `${text}g\n`);
  main.commit();
  chmodSync(main.at('private'), 0o600);

  await merge();
  expect(main.git('status', '--short')).toBe('');
  expect([main.read('renamed'), main.has('old'), main.has('gone')]).toEqual([`${text}g\n`, false, false]);
  expect(['file/inner', 'folder', '-né w*\n'].map(main.read)).toEqual(['new', 'new', 'new']);
  expect([readFileSync(latin(main.root)), readlinkSync(main.at('link'))]).toEqual([bytes, 'renamed']);
  expect([statSync(main.at('run.sh')).mode & 0o100, statSync(main.at('private')).mode & 0o777]).toEqual([
    0o100, 0o600,
  ]);
});

test("a person's staged, unstaged and new files survive, also on a detached HEAD", async () => {
  const { main, own, merge } = await openWorktree();
  main.git('checkout', '-q', '--detach');
  main.put('b.txt', 'staged\n');
  main.git('add', 'b.txt');
  main.put('b.txt', 'unstaged\n');
  main.put('mine', 'new\n');
  own.put('a.txt', 'two\n');
  const [, ...before] = main.state();
  expect(await merge()).toMatchObject({ into: 'HEAD', files: ['a.txt'] });
  expect([main.read('a.txt'), main.git('show', 'main:a.txt'), ...main.state().slice(1)]).toEqual([
    'two\n',
    'one',
    ...before,
  ]);
});

test('every overlap with what is not committed is named, and nothing changes', async () => {
  const files = { staged: '1', unstaged: '1', deleted: '1', free: '1', 'tree/old': '1' };
  const { main, own, merge } = await openWorktree({ files });
  rmSync(own.at('tree'), { recursive: true });
  for (const path of [
    'staged',
    'unstaged',
    'deleted',
    'free',
    'untracked',
    'ignored',
    'blocked/inner',
    'tree',
  ])
    own.put(path, 'session');
  own.commit();
  own.put('loose', 'session');
  for (const path of ['staged', 'unstaged', 'untracked', 'ignored', 'blocked', 'tree/mine'])
    main.put(path, 'person');
  main.put('.gitignore', 'ignored\n');
  main.git('add', 'staged');
  main.put('staged', '1');
  rmSync(main.at('deleted'));
  const before = [main.state(), own.state()];
  await expect(merge()).rejects.toMatchObject(
    conflictIn('blocked/inner', 'deleted', 'ignored', 'staged', 'tree', 'unstaged', 'untracked'),
  );
  expect([main.state(), own.state(), main.read('ignored')]).toEqual([...before, 'person']);
});

test("git's rule for line ends holds on both sides", async () => {
  const { main, own, merge } = await openWorktree({
    files: { '.gitattributes': '*.bat eol=crlf\n', 'a.bat': 'one\r\n' },
  });
  expect(own.read('a.bat')).toBe('one\r\n');
  own.put('a.bat', 'two\r\n');
  await merge();
  expect([main.read('a.bat'), main.git('diff-files', '--name-only')]).toEqual(['two\r\n', '']);
});

test('a submodule stays as it is, and what is put in its folder is not deleted unasked', async () => {
  const { main, client, projectId } = await openWorktree();
  main.put('sub/inner', '1');
  checkout(main.at('sub')).init();
  main.commit();
  const { id, worktree } = await client.sessions.create({ projectId, worktree: true });
  const own = checkout(worktree.root);
  own.put('a.txt', 'two\n');
  expect(await client.sessions.mergeWorktree(id)).toMatchObject({ files: ['a.txt'], left: [] });
  expect([main.read('sub/inner'), main.git('status', '--short')]).toEqual(['1', '']);
  own.put('sub/draft', '1');
  own.git('update-index', '--assume-unchanged', 'b.txt');
  own.put('b.txt', 'hidden\n');
  await expect(client.sessions.delete(id)).rejects.toMatchObject({ details: { left: ['b.txt', 'sub/'] } });
});

test('a conflict between commits changes nothing, and is resolved in the worktree', async () => {
  const { main, own, merge } = await openWorktree();
  own.put('a.txt', 'session\n');
  main.put('a.txt', 'person\n');
  main.commit();
  const before = [main.state(), own.state()];
  await expect(merge()).rejects.toMatchObject(conflictIn('a.txt'));
  expect([main.state(), own.state()]).toEqual(before);

  own.commit();
  expect(() => own.git('merge', 'main')).toThrow();
  await expect(merge()).rejects.toMatchObject(refusal('conflict', 'in the middle of a merge'));
  own.put('a.txt', 'both\n');
  own.commit();
  await merge();
  expect(main.read('a.txt')).toBe('both\n');
});

test("none of the user's hooks, filters or merge drivers runs, and a file that needs one is named", async () => {
  const { main, own, merge, client, projectId, id } = await openWorktree();
  const mark = `touch ${main.at('ran')}`;
  for (const hook of [
    'pre-commit',
    'post-commit',
    'post-merge',
    'post-checkout',
    'reference-transaction',
    'post-index-change',
  ]) {
    main.put(`.git/hooks/${hook}`, `#!/bin/sh\n${mark}\n`);
    chmodSync(main.at(`.git/hooks/${hook}`), 0o755);
  }
  for (const key of ['filter.own.clean', 'filter.own.smudge', 'merge.own.driver'])
    main.git('config', key, `${mark}; cat`);
  main.git('config', 'filter.own.required', 'true');
  main.git('config', 'commit.gpgSign', 'true');
  own.put('.gitattributes', 'a.txt filter=own\nb.txt merge=own\n');
  own.put('a.txt', 'two\n');
  await merge();
  await client.sessions.delete((await client.sessions.create({ projectId, worktree: true })).id);
  own.put('a.txt', 'three\n');
  await expect(merge()).rejects.toMatchObject({
    ...conflictIn('a.txt'),
    ...refusal('conflict', 'git filter'),
  });
  expect([main.read('a.txt'), main.has('ran')]).toEqual(['two\n', false]);

  main.put('b.txt', 'zero\none\n');
  main.git('commit', '--no-gpg-sign', '-qm', 'theirs', 'b.txt');
  rmSync(main.at('ran'));
  own.put('b.txt', 'one\ntwo\n');
  await expect(merge()).rejects.toMatchObject(conflictIn('b.txt'));
  await client.sessions.delete(id, { discardWorktree: true });
  expect(main.has('ran')).toBe(false);
});

test('no merge begins during a Run, of the Session or of its fork, or where there is no worktree', async () => {
  const { client, id, plainId, model, submit, merge } = await openWorktree({
    script: () => ({ text: 'Hm', hold: true }),
  });
  await expect(client.sessions.mergeWorktree(plainId)).rejects.toMatchObject(
    refusal('invalid_params', 'no worktree'),
  );
  const { runId } = await submit('Work');
  await expect(merge()).rejects.toMatchObject({ code: 'conflict', details: { runId } });
  model.release();
  await client.runs.await(runId);
  const { historyBoundary } = (await client.sessions.readHistory(id)).items.at(-1);
  const fork = await client.sessions.forkSession(id, { historyBoundary });
  await submit('More', fork.id);
  await expect(merge()).rejects.toMatchObject({ code: 'conflict', details: { sessionId: fork.id } });
});

/** A merge of two files that has written the first, and waits to write the second. */
async function halfMerged() {
  const world = await openWorktree({ script: () => ({ text: 'Done' }) });
  const { main, own, merge } = world;
  for (const path of ['a.txt', 'b.txt']) own.put(path, 'two\n');
  const held = gate();
  void changing(main.at('b.txt'), () => held);
  const merging = merge().catch((error) => error);
  await vi.waitFor(() => expect(main.read('a.txt')).toBe('two\n'), { timeout: 15_000 });
  return { ...world, merging, release: held.open };
}

test('an Input waits for a merge, and a file that is saved meanwhile is kept', async () => {
  const { main, client, id, say, model, merging, release } = await halfMerged();
  const said = say('Next');
  expect(await client.sessions.read(id)).toMatchObject({ state: 'merging', status: 'working' });
  expect(model.requests).toEqual([]);
  main.put('b.txt', 'saved just now\n');
  release();
  expect(await merging).toMatchObject(refusal('internal', /just changed.*Merge again/));
  expect([main.read('b.txt'), (await said).phase]).toEqual(['saved just now\n', 'completed']);
});

test('a merge that a crash cuts short says so, and a repeat finishes it', async () => {
  const { main, merge, crash, restart, until, release } = await halfMerged();
  await crash();
  release();
  await restart();
  await until(({ items }) => items.at(-1)?.text.includes('Merge again'));
  expect(await merge()).toMatchObject({ commits: 1 });
  expect([
    main.read('b.txt'),
    main.git('status', '--short'),
    main.git('rev-list', '--count', 'main'),
  ]).toEqual(['two\n', '', '2']);
});
