import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { refusal, workbench } from './workbench.ts';

const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

test.each(['a\n\nb\n', 'a\n\nb', '\uFEFFa\r\n\r\nb\r\n'])('%j reads as numbered lines', async (content) => {
  const w = workbench();
  w.put('file', content);
  expect(await w.call('read', { path: 'file' })).toEqual({ text: '1\ta\n2\t\n3\tb' });
});

test('offset and limit pick a page, which says where to go on', async () => {
  const w = workbench();
  w.put('file', 'a\nb\nc\nd\n');
  const page = await w.call('read', { path: 'file', offset: 2, limit: 2 });
  expect(page.text).toBe('2\tb\n3\tc\n[Lines 2-3 of 4. Go on with offset 4.]');
  expect(await w.call('read', { path: 'file', offset: 5 })).toMatchObject(refusal(/has 4 lines/));
});

test('the pages of a long file join to the whole, and each fits in a result', async () => {
  const w = workbench();
  const lines = Array.from({ length: 6000 }, (_, index) => `${index} ${'é😀'.repeat(index % 40)}`);
  w.put('file', lines.join('\n'));
  const seen = [];
  for (let offset = 1; offset; ) {
    const { text } = await w.call('read', { path: 'file', offset });
    expect(text.length).toBeLessThanOrEqual(limits.toolResultLength);
    seen.push(...[...text.matchAll(/^\d+\t(.*)$/gm)].map((match) => match[1]));
    offset = Number(/offset (\d+)/.exec(text)?.[1]);
  }
  expect(seen).toEqual(lines);
});

test('a very long line is cut between characters, and the next line follows', async () => {
  const w = workbench();
  w.put('file', `x${'😀'.repeat(1_000_000)}\nnext`);
  const { text } = await w.call('read', { path: 'file' });
  expect(text).toMatch(/😀\[… line cut, of 2000001 characters\]\n2\tnext$/);
  expect(text.length).toBeLessThan(limits.readLineLength + 100);
});

test('a huge file is read only as far as its page', async () => {
  const w = workbench();
  w.put('file', 'line\n'.repeat(5000));
  truncateSync(w.path('file'), 2 ** 38);
  expect((await w.call('read', { path: 'file', limit: 1 })).text).toMatch(/^1\tline\n.*offset 2/);
});

test('an image is known by its content, not its name', async () => {
  const w = workbench();
  w.put('shot.txt', png);
  w.put('words.png', 'words');
  w.put('big.png', Buffer.concat([png], limits.imageBytes + 1));
  const { images } = await w.call('read', { path: 'shot.txt' });
  expect(images).toEqual([{ mediaType: 'image/png', data: png.toString('base64') }]);
  expect(await w.call('read', { path: 'words.png' })).toEqual({ text: '1\twords' });
  expect(await w.call('read', { path: 'big.png' })).toMatchObject(refusal(/Scale a copy down/));
});

test('what is not text gets a clear answer, and nothing hangs', async () => {
  const w = workbench();
  w.put('folder/sub/file', '');
  w.put('binary', Buffer.from([1, 0, 2]));
  w.put('wide', Buffer.from('\uFEFFhello', 'utf16le'));
  execFileSync('mkfifo', [w.path('fifo')]);
  const read = async (path: string) => (await w.call('read', { path })).text;
  expect(await read('folder')).toMatch(/is a folder:\nsub\/$/);
  expect(await read('folder/sub/file')).toMatch(/empty/);
  expect(await read('binary')).toMatch(/is binary/);
  expect(await read('wide')).toMatch(/UTF-16/);
  expect(await read('fifo')).toMatch(/is a FIFO/);
  expect(await read('/dev/zero')).toMatch(/is a device/);
  expect(await read('nothing')).toMatch(/does not exist/);
  expect(await read('binary/below')).toMatch(/a folder in that path is a file/);
});
