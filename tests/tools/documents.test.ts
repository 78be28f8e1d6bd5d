import { expect, test } from 'vitest';
import { pageOf, pdfOf } from '../support/pdf.ts';
import { refusal, workbench } from './workbench.ts';

test('a PDF is read as pages of text, and is never written over', async () => {
  const w = workbench();
  const pdf = pdfOf([pageOf('One', 'Two'), '', pageOf('Three')]);
  w.put('a.pdf', pdf);
  const note = '[No text was found on page 2, which may be blank or scanned.]';
  expect((await w.call('read', { path: 'a.pdf', limit: 3 })).text).toBe(
    `1\t[Page 1 of 3]\n2\tOne\n3\tTwo\n${note}\n[Lines 1-3 of 6. Go on with offset 4.]`,
  );
  expect((await w.call('read', { path: 'a.pdf', offset: 5 })).text).toBe(
    `5\t[Page 3 of 3]\n6\tThree\n${note}`,
  );
  expect(await w.call('write', { path: 'a.pdf', content: 'One' })).toEqual(refusal(/is a PDF/));
  expect(await w.call('edit', { path: 'a.pdf', oldText: 'Two', newText: '2' })).toEqual(refusal(/is a PDF/));
  expect(w.bytes('a.pdf')).toEqual(pdf);
});

const key = `<${'ab'.repeat(32)}>`;
const locked = `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>/ID[${key}${key}]`;

test.each([
  [/scanned/, pdfOf([''])],
  [/encrypted/, pdfOf([pageOf('x')], { trailer: locked })],
  [/damaged/, Buffer.from('%PDF-1.4\nnothing more')],
])('a PDF with no text to give says why: %s', async (why, pdf) => {
  const w = workbench();
  w.put('a.pdf', pdf);
  expect(await w.call('read', { path: 'a.pdf' })).toEqual(refusal(why));
});

const code = (source, outputs = []) => ({
  cell_type: 'code',
  execution_count: 1,
  metadata: {},
  outputs,
  source,
});
const failure = {
  ename: 'NameError',
  evalue: 'y',
  traceback: ['\x1b[31mx = 1\x1b[0m', '\x1b[31mNameError\x1b[0m: y'],
};
const figure = { data: { 'image/png': 'iVBOR'.repeat(500), 'text/plain': ['<Figure>'] } };
const cells = [
  { cell_type: 'markdown', metadata: {}, source: '# Title' },
  code(['x = 1\n', 'print("a")'], [{ text: ['10%\r100%\n'] }, figure, failure]),
  code(['z = 3']),
];
// JavaScript would write this number as 1.
const json =
  `${JSON.stringify({ cells, metadata: { v: 0, name: 'py' }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`.replace(
    '"v": 0',
    '"v": 1.0',
  );

function withNotebook(content = json) {
  const w = workbench();
  w.put('n.ipynb', content);
  return {
    ...w,
    read: async () => (await w.call('read', { path: 'n.ipynb' })).text,
    edit: (oldText: string, newText: string) => w.call('edit', { path: 'n.ipynb', oldText, newText }),
  };
}

test('a notebook is read as its cells, with outputs trimmed', async () => {
  const lines = (await withNotebook().read()).replace(/^\d+\t/gm, '').split('\n');
  expect(lines.slice(0, -1).join('|')).toBe(
    '[cell 1: markdown]|# Title|[cell 2: code]|x = 1|print("a")|[output]|100%|<Figure>|[image/png, not shown]|x = 1|NameError: y|[cell 3: code]|z = 3',
  );
  const long = JSON.stringify({ cells: [code('', [{ text: `${'line\n'.repeat(9000)}last` }])] });
  const text = await withNotebook(long).read();
  expect([text.length < 6000, text.includes('last')]).toEqual([true, true]);
  expect(await withNotebook('{"cells": [').read()).toMatch(/^1\t{"cells": \[\n.*plain text.*not valid JSON/);
});

test('a secret in an output is struck before the output is trimmed', async () => {
  const value = `sk-${'0123456789'.repeat(5)}`;
  const w = withNotebook(JSON.stringify({ cells: [code('', [{ text: `${value} `.repeat(400) }])] }));
  const secrets = [{ value, placeholder: '[redacted:KEY]' }];
  expect((await w.call('read', { path: 'n.ipynb' }, { secrets })).text).not.toMatch(/sk-|789/);
});

test.each([
  ['as Jupyter saves it', (it) => it],
  ['with CRLF and a BOM', (it) => `\uFEFF${it.replaceAll('\n', '\r\n')}`],
])("an edit changes a cell's source and no other byte: %s", async (_, saved) => {
  const w = withNotebook(saved(json));
  expect((await w.edit('x = 1\nprint("a")', 'x = 2\nprint("b")')).text).toMatch(
    /^Edited n.ipynb, at line 4\./,
  );
  const input = '*** Begin Patch\n*** Update File: n.ipynb\n@@ [cell 3: code]\n-z = 3\n+z = 4\n*** End Patch';
  await w.call('apply_patch', { input });
  await w.edit('"name": "py"', '"name": "r"');
  const changed = json.replace('"x = 1\\n', '"x = 2\\n').replace('\\"a', '\\"b').replace('z = 3', 'z = 4');
  expect(w.text('n.ipynb')).toBe(saved(changed.replace('"py"', '"r"')));
});

test('cells are added and deleted by their first lines, and outputs are never edited', async () => {
  const w = withNotebook();
  expect(await w.edit('NameError', 'Fine')).toEqual(refusal(/outputs are not searched/));
  expect(await w.edit('z = 3', 'z = 3\n[cell 3: code]\nw')).toEqual(refusal(/two of cell 3/));
  await w.edit('[cell 1: markdown]\n# Title\n', '');
  await w.edit('print("a")', 'print("a")\n[new cell: code]\ny = 2');
  const added = { ...code(['y = 2']), execution_count: null, id: expect.any(String) };
  expect(JSON.parse(w.text('n.ipynb')).cells).toEqual([cells[1], added, cells[2]]);
});

test('write replaces no notebook that the model knows only by its cells', async () => {
  const w = withNotebook();
  const content = JSON.stringify({ cells: [code('')] });
  await w.read();
  await w.edit('z = 3', 'z = 4');
  expect(await w.call('write', { path: 'n.ipynb', content })).toEqual(refusal(/is a notebook/));
  await w.call('write', { path: 'own.ipynb', content });
  expect((await w.call('write', { path: 'own.ipynb', content: json })).text).toMatch(/^Replaced/);
});
