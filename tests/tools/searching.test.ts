import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { refusal, workbench } from './workbench.ts';

function project() {
  const w = workbench();
  w.put('.gitignore', 'vendor/\n*.gen.ts\n');
  const names = ['a.ts', 'a.gen.ts', '.ci/b.ts', 'src/c.ts', 'src/[id]/d.tsx', 'src/e.md', 'vendor/f.ts'];
  for (const name of names) w.put(name, 'first\r\nneedle\r\n');
  return w;
}

test.each([
  [{ pattern: '*.ts' }, ['.ci/b.ts', 'a.ts', 'src/c.ts']],
  [{ pattern: './*.ts' }, ['a.ts']],
  [{ pattern: 'src/**/*.{ts,tsx}' }, ['src/[id]/d.tsx', 'src/c.ts']],
  [{ pattern: 'src/[id]/*' }, ['src/[id]/d.tsx']],
  [{ pattern: '**/*' }, ['.ci/b.ts', '.gitignore', 'a.ts', 'src/[id]/d.tsx', 'src/c.ts', 'src/e.md']],
  [{ pattern: '*', path: 'vendor' }, ['vendor/f.ts']],
  [{ pattern: '../*.ts', path: 'src' }, ['a.ts']],
])('glob %j', async (input, paths) => {
  const w = project();
  w.put('.git/hooks/g.ts', '');
  expect((await w.call('glob', input)).text.split('\n')).toEqual(paths);
});

test.each(['app/(auth)/*.ts', 'app/\\(auth\\)/*', '+page.ts', 'app/(auth)/'])(
  'glob %s is literal',
  async (pattern) => {
    const w = workbench();
    w.put('app/(auth)/+page.ts', '');
    w.put('app/auth/page.ts', '');
    expect((await w.call('glob', { pattern })).text).toBe('app/(auth)/+page.ts');
  },
);

test('glob takes an absolute pattern, and says when nothing matches', async () => {
  const w = project();
  expect((await w.call('glob', { pattern: `${w.workDir}/src/*.md` })).text).toBe('src/e.md');
  expect(await w.call('glob', { pattern: '--help' })).toEqual({
    text: expect.stringMatching(/^No files[^[]*$/),
  });
});

test.each([
  [{ pattern: 'needle$', glob: '*.ts' }, ['.ci/b.ts', 'a.ts', 'src/c.ts']],
  [{ pattern: '(?i)NEEDLE', path: 'src', glob: '!*.{ts,tsx}' }, ['src/e.md']],
  [{ pattern: '(?<=nee)dle', path: 'a.gen.ts' }, ['a.gen.ts']],
])('grep %j', async (input, paths) => {
  expect((await project().call('grep', input)).text).toBe(paths.map((path) => `${path}:2:needle`).join('\n'));
});

test('a pattern or a path is never an option, and no ripgrep config is read', async () => {
  const w = workbench();
  w.put('-h', 'use --version\n');
  w.put('../config', '--invert-match\n');
  const env = { ...w.env, RIPGREP_CONFIG_PATH: `${w.root}/config` };
  expect((await w.call('grep', { pattern: '--version', path: '-h' }, { env })).text).toBe(
    '-h:1:use --version',
  );
});

test("a .gitignore above the repository's root does not count", async () => {
  const w = project();
  w.put('.git/HEAD', '');
  w.put('../.gitignore', '*\n');
  expect((await w.call('glob', { pattern: '*.md' })).text).toBe('src/e.md');
});

test.each(['home', 'a [odd] {home}*'])(
  'a search from above %j leaves out what the gate would not let it read',
  async (name) => {
    const w = workbench();
    w.put(`${name}/profiles/default/host.json`, 'needle');
    w.put(`${name}/config.json`, 'needle');
    w.put('.ignore', '!profiles\n');
    symlinkSync(`${name}/profiles`, w.path('door'));
    const homeDir = w.path(name);
    expect((await w.call('grep', { pattern: 'needle' }, { homeDir })).text).toMatch(/^No matches/);
    const context = { homeDir, permits: async ({ path }) => path === homeDir };
    for (const path of ['..', '.', name]) {
      const found = await w.call('grep', { pattern: 'needle', path, glob: '**' }, context);
      expect(found.text).toBe(`${name}/config.json:1:needle`);
      expect((await w.call('glob', { pattern: '*.json', path }, context)).text).toBe(`${name}/config.json`);
    }
  },
);

test('many matches and long lines are cut, with a note', async () => {
  const w = workbench();
  w.put('many', 'needle\n'.repeat(200_000));
  w.put('long', `needle${'😀'.repeat(100_000)}\n`);
  const lines = (await w.call('grep', { pattern: 'needle', path: 'many' })).text.split('\n');
  expect(lines.slice(limits.searchResults - 1)).toEqual([
    `many:${limits.searchResults}:needle`,
    expect.stringMatching(/There are more/),
  ]);
  const { text } = await w.call('grep', { pattern: 'needle', path: 'long' });
  expect(text).toMatch(/^long:1:needle(😀){1,400} \[.*omitted/u);
});

test('a bad pattern, a missing path and a FIFO are explained', async () => {
  const w = project();
  execFileSync('mkfifo', [w.path('fifo')]);
  expect(await w.call('grep', { pattern: 'call(' })).toMatchObject(refusal(/unclosed group/));
  expect(await w.call('grep', { pattern: 'x', path: 'gone' })).toMatchObject(refusal(/does not exist/));
  expect(await w.call('grep', { pattern: 'x', path: 'fifo' })).toMatchObject(refusal(/FIFO/));
  expect(await w.call('grep', { pattern: 'absent' })).toEqual({
    text: expect.stringMatching(/^No matches[^[]*$/),
  });
});

test('a glob that leaves no file to search is no failure', async () => {
  const result = await project().call('grep', { pattern: 'needle', glob: '*.py' });
  expect(result).toEqual({ text: expect.stringMatching(/^No matches[^[]*$/) });
});

test('Stop ends a search that is stuck', async () => {
  const w = project();
  // ripgrep waits for a writer when it opens this.
  execFileSync('mkfifo', [w.path('.ignore')]);
  const result = await w.call('grep', { pattern: 'needle' }, { signal: AbortSignal.timeout(300) });
  expect(result).toMatchObject(refusal(/aborted/));
});

const poem = 'one\nTwo\nthree\nfour\nfive\nsix\ntwo.\n';

test.each([
  [{ pattern: 'TWO', ignoreCase: true, path: 'a' }, 'a:2:Two\na:7:two.'],
  [{ pattern: 'o.', literal: true, path: 'a' }, 'a:7:two.'],
  [{ pattern: 'three.four', multiline: true }, 'a:3:three\na:4:four'],
  [{ pattern: '[Tt]wo', context: 1, path: 'a' }, 'a-1-one\na:2:Two\na-3-three\n--\na-6-six\na:7:two.'],
  [{ pattern: 'Two', context: 1, before: 0 }, 'a:2:Two\na-3-three\n--\nb.py:1:Two'],
  [{ pattern: 'wo', output: 'files' }, 'a\nb.py'],
  [{ pattern: 'wo', output: 'count' }, 'a:2\nb.py:1'],
  [{ pattern: 'wo', type: 'py' }, 'b.py:1:Two'],
  [
    { pattern: 'wo', path: 'a', context: 1, limit: 1 },
    /^a-1-one\na:2:Two\na-3-three\n\[There are more than these 1 /,
  ],
  [{ pattern: 'wo', path: 'a', limit: 2 }, 'a:2:Two\na:7:two.'],
  [{ pattern: 'wo', output: 'files', after: 2 }, /^a\nb.py\n\[Lines around a match come only/],
  [{ pattern: 'wo', type: 'snake' }, /unrecognized file type/],
  [{ pattern: 'wo', path: 'binary' }, /^The file is binary/],
])('grep %j', async (input, expected) => {
  const w = workbench();
  w.put('a', poem);
  w.put('b.py', 'Two\r\n');
  w.put('binary', '\0two\n');
  const { text } = await w.call('grep', input);
  if (typeof expected === 'string') expect(text).toBe(expected);
  else expect(text).toMatch(expected);
});

test.runIf(process.platform === 'linux')('odd names come whole, and can be given back', async () => {
  const w = workbench();
  for (const name of ['-x.txt', 'a b.txt', 'c:d.txt', 'e:1:f.txt', 'g\nh/i\n.txt', 'é.txt'])
    w.put(name, 'needle\n');
  writeFileSync(Buffer.from(w.path('j\xe9.txt'), 'latin1'), 'needle\n');
  const names = ['-x.txt', 'a b.txt', 'c:d.txt', '"e:1:f.txt"', '"g\\nh/i\\n.txt"', 'é.txt', "$'j\\xe9.txt'"];
  const linesOf = async (name: string, input: object) => {
    const lines = (await w.call(name, input)).text.split('\n');
    expect(lines.pop()).toMatch(/not UTF-8, so only bash/);
    return lines.sort();
  };
  expect(await linesOf('glob', { pattern: '*.txt' })).toEqual(names.toSorted());
  expect(await linesOf('grep', { pattern: 'needle', output: 'files' })).toEqual(names.toSorted());
  expect(await linesOf('grep', { pattern: 'needle' })).toEqual(names.map((it) => `${it}:1:needle`).sort());
  expect((await w.call('read', { path: JSON.parse(names[4]!) })).text).toContain('needle');
  expect((await w.call('bash', { command: `cat ${names[6]}` })).text).toContain('needle');
});

test("ripgrep's remark on a file that turns out binary does not join the next name", async () => {
  const w = workbench();
  for (const name of ['a', 'b', 'c']) w.put(name, `needle\n${'filler\n'.repeat(50_000)}\0`);
  expect((await w.call('grep', { pattern: 'needle' })).text).toBe('a:1:needle\nb:1:needle\nc:1:needle');
});

test.each([
  ['read', { path: 'parser.ts' }, 'src/lang/parser.ts'],
  ['read', { path: 'readme.md' }, 'README.md'],
  ['read', { path: 'src/lang/index.js' }, 'src/lang/index.ts'],
  ['read', { path: 'src/lang/pasrer.ts' }, 'src/lang/parser.ts'],
  ['read', { path: 'scr/lang/index.ts' }, 'src/lang/index.ts'],
  ['read', { path: '/elsewhere/src/lang/parser.ts' }, 'src/lang/parser.ts'],
  ['read', { path: 'vendor/lib.ts' }, 'vendor/lib.js'],
  ['edit', { path: 'src/parser.ts', oldText: 'a', newText: 'b' }, 'src/lang/parser.ts'],
  ['grep', { pattern: 'x', path: 'test' }, 'tests'],
  ['glob', { pattern: '*', path: 'lang' }, 'src/lang'],
  ['bash', { command: 'pwd', workdir: 'lang' }, 'src/lang'],
  ['read', { path: 'unheard-of.ts' }, undefined],
  ['read', { path: 'payroll.csv' }, undefined],
  ['read', { path: 'private/payrol.csv' }, undefined],
  ['read', { path: 'site.crt' }, undefined],
  ['read', { path: 'door.md' }, undefined],
  ['read', { path: 'src/.env' }, undefined],
  ['read', { path: '../beside.md' }, undefined],
])('%s %j, which is not there, offers %s', async (tool, input, near) => {
  const w = workbench();
  w.put('.gitignore', 'vendor/\n');
  const names = 'README.md src/lang/parser.ts src/lang/index.ts tests/deep/er/index.js vendor/lib.js';
  for (const name of `${names} private/payroll.csv site.pem .env ../beside.txt`.split(' ')) w.put(name, '');
  symlinkSync('../beside.txt', w.path('door.txt'));
  const result = await w.call(tool, input, { denyRead: ['private/'], unsearched: ['*.pem'] });
  expect(result).toMatchObject(refusal(/does not exist/));
  expect(/Did you mean: ([^,]*)/.exec(result.text)?.[1]).toBe(near);
});

test('where nothing is near, a small folder is listed, less what may not be read', async () => {
  const w = workbench();
  for (const name of ['bool.js', 'deep/a.js', 'site.pem', '.env']) w.put(`test/${name}`, '');
  const { text } = await w.call('read', { path: 'test/strings.js' }, { denyRead: ['*.pem'] });
  expect(text).toMatch(/does not exist. Its folder has: bool.js, deep\/$/);
});
