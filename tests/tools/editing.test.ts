import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { findMatches, replaceInText, replacementsOf, withLf } from '../../src/tools/files/matches.ts';
import { refusal, workbench } from './workbench.ts';

test.each([
  ['LF text on CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
  ['the CRLF part of a mixed file', 'a\nb\r\nc\n', 'b', 'x\ny', 'a\nx\r\ny\r\nc\n'],
  ['the LF part of a mixed file', 'a\r\nb\nc\r\n', 'b', 'x\ny', 'a\r\nx\ny\nc\r\n'],
  ['a mixed span', 'a\r\nb\nc', 'a\nb\nc', 'A\nB\nC', 'A\r\nB\nC'],
  ['a span that begins at a line ending', 'a\r\nb\r\nc', '\nb', '', 'a\r\nc'],
  ['a last line with no newline', 'a\r\nb', 'b', 'x\ny', 'a\r\nx\r\ny'],
  ['CRLF text on LF', 'a\nb\n', 'a\r\nb', 'x', 'x\n'],
  ['a line ending that is spelled out', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
  ['a BOM', '\uFEFFa\n', 'a', 'b', '\uFEFFb\n'],
  ['replacement patterns', 'a b', 'a', "$& $1 $$ $` $'", "$& $1 $$ $` $' b"],
  ['regular expression syntax', 'x(.*)[y', '(.*)[', '\\n', 'x\\ny'],
  ['lone CRs, NULs and decomposed letters', 'e\u0301\r\0a\t \n', 'a', 'b', 'e\u0301\r\0b\t \n'],
])('edit changes only the match: %s', async (_, before, oldText, newText, after) => {
  const w = workbench();
  w.put('file', before);
  expect((await w.call('edit', { path: 'file', oldText, newText })).text).toMatch(/^Edited file, at line/);
  expect(w.bytes('file')).toEqual(Buffer.from(after));
});

test('replaceAll gives each place its own line endings', async () => {
  const w = workbench();
  w.put('file', 'aaa\r\naa\n');
  const result = await w.call('edit', { path: 'file', oldText: 'aa', newText: '1\n2', replaceAll: true });
  expect(result.text).toBe('Edited 2 places in file, at lines 1, 2.');
  expect(w.text('file')).toBe('1\r\n2a\r\n1\n2\n');
});

test('whatever surrounds a match stays, and the new text goes in as given', () => {
  const parts = fc.array(fc.constantFrom('a', '\n', '\r\n', '\uFEFF', '😀', '$&', ' ', '\rb'));
  const text = parts.map((list) => list.join(''));
  fc.assert(
    fc.property(text, text, text, text, (start, middle, end, newText) => {
      const before = `${start}<${middle}>${end}`;
      const after = replaceInText(
        before,
        replacementsOf(findMatches(before, withLf(`<${middle}>`), true), newText),
      );
      expect([after.startsWith(start), after.endsWith(end)]).toEqual([true, true]);
      expect(withLf(after.slice(start.length, after.length - end.length))).toBe(withLf(newText));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ['x\ny\nx\n', 'x', /more than once in file, at lines 1, 3.*replaceAll/],
  ['aaa', 'aa', /more than once/],
  ['if (a) {\n\tgo();\n}\n', 'if (a) {\n  go();\n}', /in whitespace at line 2.\nThe file has: "\\tgo\(\);"/],
  ['first line\nsecond\n', 'first line\nsecnd', /differs at line 2.\nThe file has: "second"/],
  ['one\ntwo\n', '1\tone\n2\ttwo', /Leave out the line numbers/],
  ['one', 'one\n', /no final newline/],
  ['one', 'zzz', /Read the file again/],
  ['one', '', /cannot be empty/],
  ['NEW', 'NEW', /the same/],
  ['😀', '\ud83d', /half a surrogate pair/],
  [Buffer.from('\uFEFFcafé', 'utf16le'), 'c', /not UTF-8/],
])('on %j, the oldText %j is refused with its reason', async (content, oldText, reason) => {
  const w = workbench();
  w.put('file', content);
  expect(await w.call('edit', { path: 'file', oldText, newText: 'NEW' })).toMatchObject(refusal(reason));
  expect(w.bytes('file')).toEqual(Buffer.from(content));
});

test('an edit that would grow past the limits is refused', async () => {
  const w = workbench();
  const edit = (newText: string) => w.call('edit', { path: 'file', oldText: 'a', newText, replaceAll: true });
  w.put('file', 'a'.repeat(limits.editMatches));
  expect(await edit('b'.repeat(100_000))).toMatchObject(refusal(/over the \d+ bytes/));
  w.put('file', 'a'.repeat(limits.editMatches + 1));
  expect(await edit('b')).toMatchObject(refusal(/occurs over/));
});

test('an edit of a file that changed unseen keeps that change, and says so', async () => {
  const w = workbench();
  w.put('file', 'a\n');
  await w.call('read', { path: 'file' });
  w.put('file', 'a\ntheirs\n');
  expect((await w.call('edit', { path: 'file', oldText: 'a', newText: 'b' })).text).toMatch(/also changed/);
  expect(w.text('file')).toBe('b\ntheirs\n');
});

test.each([
  [
    'in order',
    [
      ['a', 'x'],
      ['x b', 'y'],
    ],
    'y c\n',
  ],
  [
    'against the file as it was, where order would fail',
    [
      ['a', 'c'],
      ['c', 'a'],
    ],
    'c b a\n',
  ],
])('several changes are one call with one diff: %s', async (_, pairs, after) => {
  const w = workbench();
  w.put('f', 'a b c\n');
  const edits = pairs.map(([oldText, newText]) => ({ oldText, newText }));
  const { diff } = await w.call('edit', { path: 'f', edits });
  expect([w.text('f'), w.files.versions.length]).toEqual([after, 1]);
  expect(diff).toBe(`--- f\n+++ f\n@@ -1,1 +1,1 @@\n-a b c\n+${after}`);
});

test('a change that fails is named, and none is made', async () => {
  const w = workbench();
  w.put('f', 'a b c\n');
  const edits = [
    { oldText: 'a b', newText: 'x' },
    { oldText: 'b c', newText: 'y' },
  ];
  expect(await w.call('edit', { path: 'f', edits })).toEqual(refusal(/^Change 2 of 2 failed.*is not in f/));
  expect(await w.call('edit', { path: 'f', edits, ...edits[0] })).toEqual(refusal(/either edits/));
  expect(await w.call('edit', { path: 'f', oldText: 'a' })).toEqual(refusal(/newText/));
  expect(w.text('f')).toBe('a b c\n');
});

test.each([
  ['const limit = 10;', 'const limit = 20;', true],
  ['nothing like it', '}', false],
  ['nothing like it', 'const limit', false],
  ['return null;', 'return undefined;', false],
  ['const limit = 20;\nconst other = 1;', 'const limit = 20;', false],
])('an edit of %j to %j may be done already: %s', async (oldText, newText, isSaid) => {
  const w = workbench();
  w.put('f', 'const limit = 20;\nreturn undefined;\nreturn undefined;\n}\n');
  const { text } = await w.call('edit', { path: 'f', oldText, newText });
  expect([/is not in f/.test(text), /done already/.test(text)]).toEqual([true, isSaid]);
});
