import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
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
