// The single executable's unpacking, with a few small files for its contents. `npm run test:binary` runs the real one.
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clearUnused } from '../../src/binary/clear-unused.ts';
import { type Contents, nodeIn, unpack, whyNotUnpacked } from '../../src/binary/unpack.ts';
import { limits } from '../../src/contract/limits.ts';
import { usersOf } from '../../src/system/in-use.ts';

const files = { 'dist/cli.js': 'the command', 'dist/empty.js': '', 'tools/rg': 'a program' };
const nameOf = (digit: number) => `1.0.0-${String(digit).repeat(16)}`;

function setUp() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-unpack-')));
  const listeners = process.listeners('exit');
  onTestFinished(() => {
    for (const it of process.listeners('exit')) if (!listeners.includes(it)) process.off('exit', it);
    rmSync(home, { recursive: true });
  });
  const contents = {
    index: {
      name: nameOf(0),
      files: Object.entries(files).map(([path, text]) => [path, text.length, path === 'tools/rg']),
    },
    packed: vi.fn(() => brotliCompressSync(Object.values(files).join(''))),
    node: { hasSize: (size) => size === 4, writeTo: (path) => writeFileSync(path, 'node', { mode: 0o700 }) },
  } satisfies Contents;
  return { root: join(home, 'unpacked'), contents };
}

const textsIn = (folder: string) =>
  Object.fromEntries(Object.keys(files).map((path) => [path, readFileSync(join(folder, path), 'utf8')]));

test('the first start writes every file for its user alone, and the next unpacks nothing', () => {
  const { root, contents } = setUp();
  const folder = unpack(root, contents);
  expect(textsIn(folder)).toEqual(files);
  const modes = ['..', '.', 'dist/cli.js', 'tools/rg'].map((it) => statSync(join(folder, it)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o700]);
  expect(unpack(root, contents)).toBe(folder);
  expect(contents.packed).toHaveBeenCalledOnce();
});

test('files that are deleted or cut short are put back', () => {
  const { root, contents } = setUp();
  const folder = unpack(root, contents);
  rmSync(join(folder, 'tools'), { recursive: true });
  truncateSync(join(folder, 'dist/cli.js'), 3);
  truncateSync(nodeIn(folder), 0);
  unpack(root, contents);
  expect(textsIn(folder)).toEqual(files);
  expect(readFileSync(nodeIn(folder), 'utf8')).toBe('node');
});

test('the Node that another start has written meanwhile stays, since it may be running', () => {
  const { root, contents } = setUp();
  let theirs = 0;
  const writeTo = (path: string) => {
    theirs = statSync(nodeIn(unpack(root, contents))).ino;
    contents.node.writeTo(path);
  };
  const folder = unpack(root, { ...contents, node: { ...contents.node, writeTo } });
  expect(statSync(nodeIn(folder)).ino).toBe(theirs);
});

test('a write that fails leaves no part of its file, and a full disk is named', () => {
  const { root, contents } = setUp();
  const full = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  const writeTo = (path: string) => {
    writeFileSync(path, 'no');
    throw full;
  };
  expect(() => unpack(root, { ...contents, node: { ...contents.node, writeTo } })).toThrow(full);
  expect(readdirSync(join(root, nameOf(0), 'bin'))).toEqual([]);
  expect(readdirSync(usersOf(join(root, nameOf(0))))).toEqual([String(process.pid)]);
  expect(whyNotUnpacked(full)).toContain('the disk is full');
});

test.for(['.', nameOf(0)])('nothing is run from where others can write: %s', (name) => {
  const { root, contents } = setUp();
  unpack(root, contents);
  chmodSync(join(root, name), 0o770);
  expect(() => unpack(root, contents)).toThrow(`other users can write to ${join(root, name)}.`);
});

test.runIf(process.geteuid() === 0)("nor from another user's folder", () => {
  const { root, contents } = setUp();
  chownSync(unpack(root, contents), 12_345, 12_345);
  expect(() => unpack(root, contents)).toThrow("is another user's");
});

test('a Node that may not be run is named, with the likely cause', () => {
  const { root, contents } = setUp();
  chmodSync(nodeIn(unpack(root, contents)), 0o600);
  expect(() => unpack(root, contents)).toThrow(/bin\/node may not be run.*noexec/);
});

test('other builds are cleared away, unless they run or ran lately', () => {
  const { root, contents } = setUp();
  const own = unpack(root, contents);
  const { pid: ended } = spawnSync('true');
  const longAgo = new Date(Date.now() - limits.unpackedKeptMs - 1000);
  const age = (path: string) => utimesSync(path, longAgo, longAgo);
  const folderUsedBy = (name: string, pid: number) => {
    const users = usersOf(join(root, name));
    mkdirSync(users, { recursive: true });
    writeFileSync(join(users, String(pid)), '');
    return users;
  };
  age(folderUsedBy(nameOf(1), process.pid));
  folderUsedBy(nameOf(2), ended);
  age(folderUsedBy(nameOf(3), ended));
  folderUsedBy(`${nameOf(4)}.unused`, ended);
  age(folderUsedBy('notes', ended));
  const partial = join(usersOf(own), `${ended}.abc`);
  writeFileSync(partial, 'half a file');
  for (const name of readdirSync(usersOf(own))) age(join(usersOf(own), name));
  age(usersOf(own));

  clearUnused(own);
  expect(readdirSync(root).sort()).toEqual([basename(own), nameOf(1), nameOf(2), 'notes']);
  expect(readdirSync(usersOf(own))).toEqual([String(process.pid)]);
});
