import { chmodSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filesOfCall } from '../../src/contract/diffs.ts';
import { habitsOf } from '../../src/providers/habits.ts';
import { replaceInText } from '../../src/tools/files/matches.ts';
import { findHunks } from '../../src/tools/files/patch/hunks.ts';
import { parsePatch } from '../../src/tools/files/patch/parse.ts';
import { refusal, workbench } from './workbench.ts';

const patch = (body: string) => ({ input: `*** Begin Patch\n${body}\n*** End Patch` });
const classes = 'class A:\n  def f():\n    x\nclass B:\n  def g():\n    x\n  def f():\n    x\n';

test.each([
  ['context', 'a\nb\nc\n', '@@\n a\n-b\n+B\n c', 'a\nB\nc\n'],
  ['no @@ before the first hunk', 'a\nb\n', '-b\n+B', 'a\nB\n'],
  ['the first place that fits', 'x\ny\nx\n', '-x\n+X', 'X\ny\nx\n'],
  ['each hunk after the one before', 'x\ny\nx\n', '@@\n-y\n+Y\n@@\n-x\n+X', 'x\nY\nX\n'],
  ['an exact fit before a loose one', '  x\nx\n', '-x\n+X', '  x\nX\n'],
  ['stacked headers', classes, '@@ class B\n@@   def f():\n-    x\n+    y', classes.replace(/x\n$/, 'y\n')],
  ['a header that two hunks share', 'f:\na\nb\nc\n', '@@ f:\n-a\n+A\n@@ f:\n-c\n+C', 'f:\nA\nb\nC\n'],
  ['a header that is also context', 'f:\na\n', '@@ f:\n f:\n-a\n+A', 'f:\nA\n'],
  ['context that two hunks share', 'a\nb\nc\n', '@@\n-a\n+A\n b\n@@\n b\n-c\n+C', 'A\nb\nC\n'],
  ["git's line numbers", 'a\nb\n', '@@ -1,2 +1,2 @@\n a\n-b\n+B', 'a\nB\n'],
  ['a blank line as its last context', 'x\ny\nx\n\n', '-x\n+X\n', 'x\ny\nX\n\n'],
  ['End of File', 'x\ny\nx\n', '-x\n+X\n*** End of File', 'x\ny\nX\n'],
  ['only new lines', 'a\n', '@@\n+b', 'a\nb\n'],
  ['an empty file', '', '@@\n+b', 'b\n'],
  ['a blank line with no space', 'a\n\nb\n', ' a\n\n-b\n+B', 'a\n\nB\n'],
  ['a blank line between hunks', 'a\nb\nc\n', '@@\n-a\n+A\n\n@@\n-c\n+C\n', 'A\nb\nC\n'],
  ['loose context, which keeps its bytes', '\t“a” – b  \nc\n', ' "a" - b\n-c\n+C', '\t“a” – b  \nC\n'],
  ['CRLF and a BOM', '\uFEFFa\r\nb\r\n', '-a\n+A\n+A2\n b', '\uFEFFA\r\nA2\r\nb\r\n'],
  ['mixed line ends', 'a\r\nb\nc\r\n', '-a\n-b\n+A\n+B\n c\n+d', 'A\r\nB\nc\r\nd\r\n'],
  ['no final newline', 'a\r\nb', '-b\n+B\n+C', 'a\r\nB\r\nC'],
  ['lines after no final newline', 'a', ' a\n+b', 'a\nb'],
  ['a bare last line that goes, and then new lines', 'a\nb', '@@\n-b\n@@\n+c\n@@\n+d', 'a\nc\nd'],
  ['a final newline that is asked for', 'a', '-a\n\\ No newline at end of file\n+a', 'a\n'],
  [
    'markers as content',
    '*** End Patch\na\n',
    ' *** End Patch\n-a\n+*** Add File: b',
    '*** End Patch\n*** Add File: b\n',
  ],
])('a patch takes %s', async (_, before, hunks, after) => {
  const w = workbench();
  w.put('f', before);
  expect((await w.call('apply_patch', patch(`*** Update File: f\n${hunks}`))).text).toMatch(/^Edited f, at/);
  expect(w.text('f')).toBe(after);
});

test.each([
  ['@@ def h():\n-    x\n+    y', /fits at lines 3 and 6, and its @@ line, "def h\(\):", does not/],
  ['@@ class B:\n-  def g():\n+  def h():\n@@ class A:\n-  def f():\n+  def i():', /fits at lines 7 and 2/],
  ['@@ -8 +8 @@\n-    x\n+    y', /fits at lines 3 and 6/],
  ['@@ class B:\n+  z', /only adds lines/],
  ['@@\n-class B:\n+class C:\n@@\n-class A:\n+class D:', /Hunk 2 of f: Its lines are at line 1/],
  [' class A:\n-  def h():\n+  def i():', /differs at line 2.\nThe file has: " {2}def f/],
  ['class A:\n+x', /Line 5 of the patch/],
  ['-class A:\n+class A:', /leave f as it is/],
  ['*** Move to: g', /g exists/],
])('a patch whose place is in doubt changes no file: %j', async (hunks, why) => {
  const w = workbench();
  w.put('f', classes);
  w.put('g', '');
  const result = await w.call('apply_patch', patch(`*** Add File: new\n+x\n*** Update File: f\n${hunks}`));
  expect(result).toEqual(refusal(why));
  expect([w.text('f'), readdirSync(w.workDir)]).toEqual([classes, ['f', 'g']]);
});

test('any diff of a file whose lines differ gives the new text', () => {
  const lines = fc.uniqueArray(fc.nat(30), { minLength: 1 }).map((it) => it.map((n) => `l${n}\n`).join(''));
  fc.assert(
    fc.property(lines, lines, fc.constantFrom('\n', '\r\n'), (before, after, ending) => {
      fc.pre(before !== after);
      const { hunks } = structuredPatch('', '', before, after, '', '', { context: 1 });
      const body = hunks.flatMap((it) => ['@@', ...it.lines]).join('\n');
      const [update] = parsePatch(patch(`*** Update File: f\n${body}`).input);
      const text = before.replaceAll('\n', ending);
      const { replacements } = findHunks(update.hunks)({ name: 'f', text, secrets: [] });
      expect(replaceInText(text, replacements)).toBe(after.replaceAll('\n', ending));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('one patch adds, changes, moves and deletes, and its diff names each file', async () => {
  const w = workbench();
  w.put('run.sh', 'a\nb\n');
  chmodSync(w.path('run.sh'), 0o775);
  w.put('old', 'gone\n');
  w.put('logo', Buffer.from([0, 1]));
  w.put('again', 'x\r\n');
  const { input } = patch(
    '*** Add File: d/é\n+new\n*** Update File: run.sh\n*** Move to: d/go.sh\n-b\n+B\n*** Delete File: old\n*** Update File: logo\n*** Move to: icon\n*** Delete File: again\n*** Add File: again\n+y',
  );
  const { diff } = await w.call('apply_patch', {
    input: `<<'EOF'\r\n${input.replaceAll('\n', '\r\n')}\r\nEOF\r\n`,
  });
  expect(readdirSync(w.workDir)).toEqual(['again', 'd', 'icon']);
  expect(['d/é', 'd/go.sh', 'icon', 'again'].map(w.text)).toEqual(['new\n', 'a\nB\n', '\0\x01', 'y\r\n']);
  expect(statSync(w.path('d/go.sh')).mode & 0o777).toBe(0o775);
  expect(filesOfCall(diff!).map(({ label, diff }) => [label, diff])).toEqual([
    ['d/é (new)', '@@ -0,0 +1,1 @@\n+new\n'],
    ['d/go.sh (moved from run.sh)', '@@ -1,2 +1,2 @@\n a\n-b\n+B\n'],
    ['old (deleted)', '@@ -1,1 +0,0 @@\n-gone\n'],
    ['icon (moved from logo)', ''],
    ['again', '@@ -1,1 +1,1 @@\n-x\r\n+y\r\n'],
  ]);
});

test('a write that fails takes back those before it', async () => {
  const w = workbench();
  w.put('a', 'a\n');
  const clash = '*** Update File: a\n-a\n+A\n*** Add File: d/e/f\n+x\n*** Add File: d/e\n+y';
  expect(await w.call('apply_patch', patch(clash))).toEqual(refusal(/No file was changed/));
  expect([w.text('a'), readdirSync(w.workDir)]).toEqual(['a\n', ['a']]);
});

test('it deletes neither what a link leads to, nor what has changed unseen', async () => {
  const w = workbench();
  w.put('a', 'a\n');
  symlinkSync('a', w.path('link'));
  for (const body of ['*** Delete File: link', '*** Update File: link\n*** Move to: b'])
    expect(await w.call('apply_patch', patch(body))).toEqual(refusal(/symbolic link/));
  await w.call('read', { path: 'a' });
  w.put('a', 'mine\n');
  for (const body of ['*** Delete File: a', '*** Add File: a\n+x'])
    expect(await w.call('apply_patch', patch(body))).toEqual(refusal(/changed since you last read/));
  expect([w.text('a'), existsSync(w.path('b'))]).toEqual(['mine\n', false]);
});

test('bytes that are not UTF-8 stay, and a placeholder is never written', async () => {
  const w = workbench();
  w.put('f', Buffer.from('caf\xe9 = 1\nx\n', 'latin1'));
  await w.call('apply_patch', patch('*** Update File: f\n-caf\uFFFD = 1\n+caf\uFFFD = 2\n x'));
  expect(w.bytes('f').toString('latin1')).toBe('caf\xe9 = 2\nx\n');

  const secrets = [{ value: 'sk-0123456789', placeholder: '[redacted:KEY]', isFromFile: true }];
  w.put('.env', 'KEY=sk-0123456789\n');
  const apply = (body: string) => w.call('apply_patch', patch(body), { secrets });
  await apply('*** Update File: .env\n-KEY=[redacted:KEY]\n+NEW=[redacted:KEY]');
  expect(w.text('.env')).toBe('NEW=sk-0123456789\n');
  expect(await apply('*** Update File: .env\n*** Move to: notes')).toEqual(refusal(/unguarded/));
  for (const body of ['*** Add File: g\n+[redacted:KEY]', '*** Update File: f\n-x\n+[redacted:KEY]'])
    expect(await apply(body)).toEqual(refusal(/stands for a secret/));
});

test('the models that write patches are known under the names that gateways give them', () => {
  const writes = (name: string) => habitsOf(undefined, name).writesPatches ?? false;
  const known =
    'gpt-5 openai/gpt-5.1-codex GPT-41-prod gpt-4.1-mini gpt-oss:20b openai.gpt-oss-120b-1:0 my-gpt5 o3';
  expect(known.split(' ').filter((name) => !writes(name))).toEqual([]);
  expect(
    'gpt-4o gpt-4-1106-preview gpt-35-turbo claude-opus-4-1 codestral'.split(' ').filter(writes),
  ).toEqual([]);
});
