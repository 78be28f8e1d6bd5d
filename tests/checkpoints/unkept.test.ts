// What no checkpoint has is never lost unasked.
import { existsSync, mkdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { destroyedBy } from '../../src/checkpoints/destroys.ts';
import { limits } from '../../src/contract/limits.ts';
import { saveFile, scratch } from '../support/files.ts';
import { allowOnce, reject } from '../support/host.ts';
import { bash, edit, openProject, withoutGit } from './project.ts';

const ignoredData = { '.gitignore': 'data/\n', 'data/only.db': 'precious', a: '1' };

/** Its commands would run unasked, were it not for what they could lose. */
const openAllowing = (files, options = {}) =>
  openProject(files, {
    config: {
      permissionMode: 'accept-edits',
      sandbox: 'off',
      execPolicy: { allow: ['rm', 'mkdir', 'touch'] },
    },
    ...options,
  });

test('a command that would destroy an ignored folder asks, and says why', async () => {
  const p = await openAllowing(ignoredData);
  await p.act(bash('rm a'));
  const running = p.act(bash('rm -rf data'));
  const { requestId, options } = await p.pending();
  expect(options.reason).toContain('destroy files in data for good');
  await p.client.interactions.respond(requestId, reject);
  await running;
  expect([p.read('a'), p.read('data/only.db')]).toEqual([null, 'precious']);
});

test('a grant for that folder covers no other', async () => {
  const p = await openAllowing({ ...ignoredData, '.gitignore': 'data/\nout/\n', 'out/x': '' });
  const running = p.act(bash('rm -r out; mkdir out; touch out/x'), bash('rm -r out'), bash('rm -r data'));
  const first = await p.pending();
  const decision = { type: 'allow_always', suggestionId: first.options.grantSuggestions[0].id };
  await p.client.interactions.respond(first.requestId, { kind: 'permission', decision });
  const second = await p.until(({ interactions }) =>
    interactions.find((it) => it.requestId !== first.requestId),
  );
  expect([second.options.reason, p.read('out/x')]).toEqual([expect.stringContaining('in data'), null]);
  await p.client.interactions.respond(second.requestId, reject);
  await running;
});

test('a file too large to keep is asked about, and then named by the undo', async () => {
  const p = await openAllowing({ 'big.bin': '' });
  truncateSync(p.at('big.bin'), limits.checkpointFileBytes + 1);
  const running = p.act(bash('rm *.bin'));
  await p.client.interactions.respond((await p.pending()).requestId, allowOnce);
  await running;
  expect(await p.undo()).toEqual({ skipped: ['big.bin: It is too large for a checkpoint.'] });
});

test('what a command moved out of an ignored folder is not deleted by the undo', async () => {
  const p = await openProject(ignoredData);
  // A file's birth is told from a checkpoint's only if a tick lies between them.
  const born = Date.now();
  await expect.poll(() => Date.now() - born).toBeGreaterThan(100);
  await p.act(bash('mv data/only.db here.db'));
  expect((await p.undo()).skipped).toEqual([expect.stringMatching(/^here.db: .*only copy/)]);
  expect(p.read('here.db')).toBe('precious');
});

test('without git a command asks, while an edit goes on and can be undone', async () => {
  const p = await openAllowing({ a: '1' }, withoutGit());
  const running = p.act(edit('a', '1', '2'), bash('rm a'));
  const { requestId, options } = await p.pending();
  expect([options.reason, p.read('a')]).toEqual([
    expect.stringContaining("git is not on the Host's PATH"),
    '2',
  ]);
  await p.client.interactions.respond(requestId, reject);
  await running;
  expect([await p.undo(), p.read('a')]).toEqual([{ restored: ['a'] }, '1']);
});

test('full access asks nothing, and says once that there is no checkpoint', async () => {
  const p = await openProject({ a: '1' }, withoutGit());
  await p.act(bash('rm a'), bash(': > b'));
  expect((await p.texts()).filter((text) => text.includes('no checkpoint could be made'))).toHaveLength(1);
});

test('where the checkpoint cannot be written, a command asks and an edit changes nothing', async () => {
  const p = await openAllowing({ a: '1' });
  saveFile(join(p.profileDir, 'checkpoints'), 'A file is in its way.');
  const running = p.act(edit('a', '1', '2'), bash('rm a'));
  const { requestId, options } = await p.pending();
  expect(options.reason).toMatch(/no checkpoint could be made: .*ENOTDIR/);
  await p.client.interactions.respond(requestId, reject);
  await running;
  expect(p.read('a')).toBe('1');
});

test('an undo says so, where what a command changed could not be looked at', async () => {
  const stated = limits.checkpointFiles;
  Object.assign(limits, { checkpointFiles: 3 });
  onTestFinished(() => void Object.assign(limits, { checkpointFiles: stated }));
  const p = await openProject();
  await p.act(bash('touch a b c d e'));
  expect(await p.undo()).toEqual({ skipped: [expect.stringContaining('changed is not known')] });
});

test('a tree past the limit asks, and is covered again once it is within it', async () => {
  const stated = limits.checkpointFiles;
  Object.assign(limits, { checkpointFiles: 3 });
  onTestFinished(() => void Object.assign(limits, { checkpointFiles: stated }));
  const p = await openAllowing({ a: '', b: '', c: '', d: '', e: '' });
  const running = p.act(bash('rm b c d e'));
  const { requestId, options } = await p.pending();
  expect(options.reason).toContain('more than 3 files');
  await p.client.interactions.respond(requestId, allowOnce);
  await running;
  await p.act(bash('rm a'));
  expect(await p.undo()).toEqual({ restored: ['a'] });
});

test.each([
  ['rm -rf data', ['data']],
  ['rm -rf ./*', ['data', 'sub/big.bin']],
  ['rm data/only.db', ['data']],
  ['cd sub && rm -f *.bin', ['sub/big.bin']],
  ['sudo rm -r "$PWD"/data', ['data']],
  ['git clean -fdx', ['data', 'sub/big.bin']],
  ['git clean -fdX sub', ['sub/big.bin']],
  ['find . -delete', ['data', 'sub/big.bin']],
  ['mv other.bin sub/big.bin', ['sub/big.bin']],
  ["find . -type f -name '*.db' -delete", ['data']],
  ['find . -name data -exec rm -r {} +', ['data']],
  ['find . -name "*.pyc" -exec rm {} +', []],
  ['rm -f "$TMPDIR/out.txt"', []],
  ['t=$(mktemp -d); rm -rf "$t" "$(mktemp)"', []],
  ['for f in a.bak b.bak; do rm -f "$f"; done', []],
  ['git clean -fd', []],
  ['git clean -ndx', []],
  ['rm data/absent', []],
  ['rm -rf database cache hollow', []],
  ["find . -name '*.pyc' -delete", []],
  ['echo rm -rf data', []],
])('`%s` would destroy %j', async (command, expected) => {
  const folder = scratch();
  for (const path of ['data/only.db', 'sub/big.bin', 'cache/CACHEDIR.TAG']) saveFile(join(folder, path), '');
  mkdirSync(join(folder, 'hollow'));
  expect(await destroyedBy(command, folder, ['cache', 'data', 'hollow', 'sub/big.bin'])).toEqual(expected);
  expect(existsSync(join(folder, 'data'))).toBe(true);
});
