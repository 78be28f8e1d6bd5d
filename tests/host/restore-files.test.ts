import {
  chmodSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { openHistory } from '../support/history.ts';

const write = (path, content) => ({ name: 'write', input: { path, content } });
const edit = (path, oldText, newText) => ({ name: 'edit', input: { path, oldText, newText } });
const bash = (command) => ({ name: 'bash', input: { command } });

async function openProject(files) {
  const h = await openHistory({ files, config: { permissionMode: 'full-access' } });
  const at = (path) => join(h.workDir, path);
  await h.note('mark');
  return {
    ...h,
    at,
    read: (path) => (existsSync(at(path)) ? readFileSync(at(path), 'utf8') : null),
    async act(...tools) {
      h.model.script({ tools }, { text: 'done' });
      await h.say('act');
    },
    async undo(mark = 'mark') {
      const { restored, skipped } = await h.rewind(mark, { restoreFiles: true });
      const name = (path) => relative(h.workDir, path);
      return {
        restored: restored.map(name).sort(),
        skipped: skipped.map(({ path, reason }) => `${name(path)}: ${reason}`),
      };
    },
  };
}
const leftAlone = { restored: [], skipped: ['a: Something else has changed it since.'] };

test('edits, replacements and new files are undone byte for byte, with their modes, after a restart too', async () => {
  const binary = Buffer.from([0xff, 0xfe, 0, 1]);
  const p = await openProject({ script: '\ufeffone\r\n', empty: '', binary });
  chmodSync(p.at('script'), 0o751);
  await p.act(
    edit('script', 'one', 'two'),
    write('deep/new', 'x'),
    write('empty', 'full'),
    write('binary', 'text'),
  );
  await p.act(edit('script', 'two', 'three'), edit('deep/new', 'x', 'y'), edit('script', 'absent', ''));
  await p.restart();
  expect(await p.undo()).toEqual({ restored: ['binary', 'deep/new', 'empty', 'script'], skipped: [] });
  expect(['script', 'deep/new', 'empty'].map(p.read)).toEqual(['\ufeffone\r\n', null, '']);
  expect([readFileSync(p.at('binary')), statSync(p.at('script')).mode & 0o777]).toEqual([binary, 0o751]);

  await p.act(write('script', 'anew'));
  expect(p.read('script')).toBe('anew');
});

test('only what came after the boundary is undone, and only on request', async () => {
  const p = await openProject({ a: '1' });
  await p.act(edit('a', '1', '2'));
  await p.note('middle');
  await p.act(edit('a', '2', '3'));
  const leafId = await p.head();
  await p.rewind('middle');
  expect(p.read('a')).toBe('3');
  await p.sessions.selectBranch(p.sessionId, { leafId });
  await expect(p.rewind('middle', { restoreFiles: true, expectedHead: null })).rejects.toMatchObject({
    code: 'conflict',
  });
  expect(p.read('a')).toBe('3');
  await p.undo('middle');
  expect(p.read('a')).toBe('2');
  await p.undo();
  expect(p.read('a')).toBe('1');
});

test("someone's change from before the first edit is what comes back", async () => {
  const p = await openProject({ a: 'old' });
  writeFileSync(p.at('a'), 'mine 1');
  await p.act(edit('a', '1', '2'));
  expect([await p.undo(), p.read('a')]).toEqual([{ restored: ['a'], skipped: [] }, 'mine 1']);
});

test("someone's change between two edits keeps the file as it is", async () => {
  const p = await openProject({ a: '1' });
  await p.act(edit('a', '1', '2'));
  writeFileSync(p.at('a'), 'mine 2');
  await p.act(edit('a', '2', '3'));
  expect([await p.undo(), p.read('a')]).toEqual([leftAlone, 'mine 3']);
});

test.each([
  ['new text', 'mine'],
  ['an earlier version of the agent', '2'],
  ['a deletion', null],
])("someone's change after the edits stays: %s", async (_, content) => {
  const p = await openProject({ a: '1' });
  await p.act(edit('a', '1', '2'), edit('a', '2', '3'), write('b', 'new'));
  if (content === null) rmSync(p.at('a'));
  else writeFileSync(p.at('a'), content);
  expect([await p.undo(), p.read('a'), p.read('b')]).toEqual([
    { ...leftAlone, restored: ['b'] },
    content,
    null,
  ]);
});

test('a file that someone put back as it was needs nothing', async () => {
  const p = await openProject({ a: '1' });
  await p.act(edit('a', '1', '2'), edit('a', '2', '3'));
  writeFileSync(p.at('a'), '1');
  expect(await p.undo()).toEqual({ restored: [], skipped: [] });
});

test("a command's changes are never undone or overwritten", async () => {
  const p = await openProject({});
  await p.act(write('a', 'x'), bash('printf y >> a; printf z > b'));
  expect([await p.undo(), p.read('a'), p.read('b')]).toEqual([leftAlone, 'xy', 'z']);
});

test('an edit through a link is undone at its target, and a link put in place of a file is not followed', async () => {
  const p = await openProject({ target: '1', a: '1' });
  symlinkSync('target', p.at('link'));
  await p.act(edit('link', '1', '2'), edit('a', '1', '2'));
  renameSync(p.at('a'), p.at('moved'));
  symlinkSync('moved', p.at('a'));
  expect(await p.undo()).toEqual({ restored: ['target'], skipped: ['a: A link now stands in its path.'] });
  expect(['link', 'moved'].map(p.read)).toEqual(['1', '2']);
});
