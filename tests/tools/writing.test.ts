import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, readdirSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { unifiedDiff } from '../../src/tools/files/diff.ts';
import { fileMemory, refusal, toolNamed, workbench } from './workbench.ts';

test('write makes the folders, and leaves nothing else behind', async () => {
  const w = workbench();
  const result = await w.call('write', { path: 'a/b/new', content: 'hi\n' });
  expect(result.diff).toBe('--- /dev/null\n+++ a/b/new\n@@ -0,0 +1,1 @@\n+hi\n');
  expect(w.text('a/b/new')).toBe('hi\n');
  expect(readdirSync(w.path('a/b'))).toEqual(['new']);
  expect(w.files.versions).toMatchObject([{ path: w.path('a/b/new'), before: null }]);
});

test('write goes through a link, replaces atomically and keeps the mode', async () => {
  const w = workbench();
  w.put('script', 'old');
  chmodSync(w.path('script'), 0o775);
  symlinkSync('script', w.path('link'));
  const { ino } = statSync(w.path('script'));
  await w.call('write', { path: 'link', content: 'new' });
  expect(w.text('script')).toBe('new');
  expect(lstatSync(w.path('link')).isSymbolicLink()).toBe(true);
  expect(statSync(w.path('script')).mode & 0o777).toBe(0o775);
  expect(statSync(w.path('script')).ino).not.toBe(ino);
  expect(w.files.versions[0]?.before?.toString()).toBe('old');
});

test('write refuses a file that changed since the Session saw it, until it is read again', async () => {
  const w = workbench();
  w.put('file', 'one\ntwo\n');
  await w.call('read', { path: 'file', limit: 1 });
  w.put('file', 'one\nTWO\n');
  expect(await w.call('write', { path: 'file', content: 'x' })).toMatchObject(refusal(/Read it again/));
  expect(w.text('file')).toBe('one\nTWO\n');
  await w.call('read', { path: 'file', limit: 1 });
  await w.call('write', { path: 'file', content: 'x' });
  await w.call('edit', { path: 'file', oldText: 'x', newText: 'y' });
  await w.call('write', { path: 'file', content: 'z' });
  expect(w.text('file')).toBe('z');
});

test('nothing is written when the old version cannot be stored', async () => {
  const w = workbench();
  w.put('file', 'old');
  const files = { ...w.files, change: () => Promise.reject(new Error('disk full')) };
  expect(await w.call('write', { path: 'file', content: 'new' }, { files })).toMatchObject(
    refusal(/disk full/),
  );
  expect(w.text('file')).toBe('old');
});

test('a save from an editor while the old version is being stored is not overwritten', async () => {
  const w = workbench();
  w.put('file', 'old');
  const files = {
    ...w.files,
    change(_writes, write) {
      w.put('file', 'theirs');
      return write();
    },
  };
  expect(await w.call('write', { path: 'file', content: 'new' }, { files })).toMatchObject(
    refusal(/just changed/),
  );
  expect(w.text('file')).toBe('theirs');
});

test('Sessions that edit one file at once lose no update', async () => {
  const w = workbench();
  const letters = [...'abcdefghij'];
  w.put('file', letters.join('\n'));
  const edit = (oldText: string) =>
    w.call('edit', { path: 'file', oldText, newText: oldText.toUpperCase() }, { files: fileMemory() });
  await Promise.all(letters.map(edit));
  expect(w.text('file')).toBe(letters.join('\n').toUpperCase());
});

test('write refuses a folder, a FIFO and a file past the limit', async () => {
  const w = workbench();
  execFileSync('mkfifo', [w.path('fifo')]);
  w.put('huge', '');
  truncateSync(w.path('huge'), limits.editFileBytes + 1);
  expect(await w.call('write', { path: '.', content: '' })).toMatchObject(refusal(/is a folder/));
  expect(await w.call('write', { path: 'fifo', content: '' })).toMatchObject(refusal(/is a FIFO/));
  expect(await w.call('write', { path: 'huge', content: '' })).toMatchObject(refusal(/over the \d+ bytes/));
});

test.skipIf(process.getuid?.() === 0)('write refuses a read-only file (root can write any)', async () => {
  const w = workbench();
  w.put('file', 'old');
  chmodSync(w.path('file'), 0o444);
  expect(await w.call('write', { path: 'file', content: 'new' })).toMatchObject(refusal(/read-only/));
});

test('the intent shows the diff and writes nothing', async () => {
  const w = workbench();
  const intent: any = await toolNamed('write').intent({ path: 'new', content: 'hi\n' }, w);
  expect(intent).toMatchObject({ kind: 'edit', path: w.path('new') });
  expect((await intent.preview()).diff).toContain('+hi');
  expect(existsSync(w.path('new'))).toBe(false);
});

test('a diff turns the old text into the new', async () => {
  const piece = fc.array(fc.constantFrom('a', 'b\n', 'c\n', '\n', '😀'), { maxLength: 20, size: 'max' });
  const text = piece.map((parts) => parts.join(''));
  await fc.assert(
    fc.asyncProperty(text, text, text, text, async (start, old, fresh, end) => {
      const [before, after] = [start + old + end, start + fresh + end];
      expect(applyPatch(before, await unifiedDiff('file', before, after))).toBe(after);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a diff of unrelated texts is still right, and a huge one is cut', async () => {
  const lines = (word: string, count: number) => Array.from({ length: count }, (_, n) => word + n).join('\n');
  const [before, after] = [lines('a', 20_000), lines('b', 20_000)];
  expect(applyPatch(before, await unifiedDiff('file', before, after))).toBe(after);
  const huge = await unifiedDiff('file', lines('a', 400_000), lines('b', 400_000));
  expect(huge.slice(limits.diffLength)).toBe('\n[… the rest of this diff is left out …]\n');
});
