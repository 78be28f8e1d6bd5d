// `npm run test:binary`: a copy of build/troupe, away from the checkout, with every program on PATH but Node's.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { usersOf } from '../../src/system/in-use.ts';
import { openTerminal } from '../../tests/cli/tmux.ts';
import { createCli } from '../../tests/support/cli.ts';
import { plain } from '../../tests/support/images.ts';
import { startMockModel, textOf } from '../../tests/support/mock-model.ts';
import { locate, needs } from '../../tests/support/needs.ts';
import { pageOf, pdfOf } from '../../tests/support/pdf.ts';
import { needsSecretService, startSecretService } from '../../tests/support/secret-service.ts';
import { say } from '../../tests/web/session-world.ts';

// Not in /tmp, which the sandbox replaces.
const programs = mkdtempSync('/var/tmp/troupe-programs-');
afterAll(() => rmSync(programs, { recursive: true }));
beforeAll(() => {
  for (const folder of ['/usr/bin', '/bin', '/usr/local/bin'].filter(existsSync)) {
    const taken = new Set([...readdirSync(programs), 'node', 'nodejs', 'npm', 'npx', 'corepack', 'rg']);
    for (const name of readdirSync(folder).filter((it) => !taken.has(it)))
      symlinkSync(join(folder, name), join(programs, name));
  }
});

async function install(config: object = {}) {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const providers = { mock: { protocol: 'openai-chat', baseUrl: model.url, model: 'small' } };
  const cli = createCli({ cli: '' }, { provider: 'mock', providers, ...config });
  cli.env.PATH = programs;
  const binary = join(cli.root, 'troupe');
  cpSync('build/troupe', binary);
  const run = (args: string[], options = {}) => cli.launch(binary, args, options).done;
  const root = join(cli.homeDir, 'unpacked');
  return {
    cli,
    model,
    binary,
    run,
    unpacked: () => join(root, readdirSync(root)[0]),
    /** What the model is told of these calls, in a job of `-p`. */
    async resultsOf(...tools: { name: string; input: unknown }[]) {
      model.script({ tools }, { text: 'Done.' });
      expect(await run(['-p', 'Go'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
      return model.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(textOf);
    },
  };
}

const bash = (command: string) => ({ name: 'bash', input: { command } });
const containing = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

test('the demo plays through, after first starts that race each other and one that is killed', async () => {
  const { cli, binary, run } = await install();
  const killed = cli.launch(binary, ['--version']);
  await expect.poll(() => existsSync(join(cli.homeDir, 'unpacked')), { timeout: 60_000 }).toBe(true);
  const others = [1, 2, 3].map(() => run(['--version']));
  killed.child.kill('SIGKILL');
  for (const done of others)
    expect(await done).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
  expect(await run(['demo'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Both tests pass') });
});

describe('in the sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test('-p runs commands, which get no Node and have no way to the unpacked files', async () => {
    // Troupe's home lies in this writable folder.
    const { cli, run, resultsOf, unpacked } = await install({ sandbox: 'required', sandboxWritable: ['~'] });
    cli.write('notes.txt', 'Buy milk.');
    // A program of our Node copies this into the sandbox's cache.
    mkdirSync(join(cli.root, '.cache/node/corepack'), { recursive: true });
    writeFileSync(join(cli.root, '.cache/node/corepack/lastKnownGood.json'), '{"copied":true}');
    await run(['--version']);
    const [sum, found, node, write, proxy, copied] = await resultsOf(
      bash('echo $((6 * 7))'),
      { name: 'grep', input: { pattern: 'milk' } },
      bash('command -v node || echo none'),
      bash(`sh -c 'echo changed >> ${unpacked()}/start.cjs' || echo refused`),
      bash('printenv HTTPS_PROXY'),
      bash('cat "$COREPACK_HOME/lastKnownGood.json"'),
    );
    expect([sum, found, node, write, proxy]).toEqual(
      containing('42', 'Buy milk.', 'none', 'refused', 'http://'),
    );
    expect(readFileSync(join(unpacked(), 'start.cjs'), 'utf8')).not.toContain('changed');
    expect(copied).toContain('{"copied":true}');
  });
});

test('it reads PDFs and images, and runs extension modules', async () => {
  const { cli, model, resultsOf } = await install({ permissionMode: 'full-access' });
  writeFileSync(join(cli.workDir, 'a.pdf'), pdfOf([pageOf('Words on a page')]));
  await plain(9000, 30).png().toFile(join(cli.workDir, 'wide.png'));
  cpSync('examples/guard.mjs', join(cli.homeDir, 'extensions/guard.mjs'));
  cpSync('node_modules/zod', join(cli.homeDir, 'node_modules/zod'), { recursive: true });
  const module = `import { execFileSync } from 'node:child_process';
    import { z } from 'zod';
    const child = () => z.string().parse(execFileSync(process.execPath, ['-p', '"a child of " + 7'], { encoding: 'utf8' }));
    export default { hooks: { 'tool:after': () => ({ addToResult: child() }) } };`;
  writeFileSync(join(cli.homeDir, 'extensions/packages.mjs'), module);

  const read = (path: string) => ({ name: 'read', input: { path } });
  const [pdf, , blocked] = await resultsOf(read('a.pdf'), read('wide.png'), bash('echo npm publish'));
  expect([pdf, pdf, blocked]).toEqual(
    containing('Words on a page', 'a child of 7', 'Releases go through CI.'),
  );
  expect(JSON.stringify(model.requests.at(-1))).toContain('data:image/');
});

test('all that the build can load is unpacked, with its licence', async () => {
  const { cli, run, unpacked } = await install();
  await run(['--version']);
  const cwd = unpacked();
  const chunks = readdirSync('dist').filter(
    (it) => it.endsWith('.js') && !['cli.js', 'daemon.js'].includes(it),
  );
  const names = Object.keys(manifest.dependencies);
  // These refuse to be imported whole.
  const entries = names.map((it) => (it.startsWith('@noble/') ? `${it}/utils.js` : it));
  const source = [...chunks.map((it) => `./dist/${it}`), ...entries].map((it) => `import '${it}';`).join('');
  const loaded = cli.launch(join(cwd, 'bin/node'), ['--input-type=module'], { cwd, stdin: source });
  expect(await loaded.done).toEqual({ code: 0, stdout: '', stderr: '' });

  const notices = readFileSync(join(cwd, 'THIRD-PARTY.txt'), 'utf8');
  expect(notices === readFileSync('build/THIRD-PARTY.txt', 'utf8')).toBe(true);
  const headings = notices.match(/(?<=^== )\S+/gm);
  expect(headings).toEqual(expect.arrayContaining([...names, 'Node.js', 'LGPL-3.0', 'Apache-2.0']));
});

test('a Host outlives its executable, is not cleared away, and gets deleted files back', async () => {
  const { cli, model, binary, run, resultsOf, unpacked } = await install();
  await run(['daemon', 'start']);
  const { pid } = cli.host();
  const folder = unpacked();
  expect(readdirSync(usersOf(folder))).toEqual([String(pid)]);
  writeFileSync(join(cli.workDir, 'a.pdf'), pdfOf([pageOf('Words on a page')]));
  const read = { name: 'read', input: { path: 'a.pdf' } };

  rmSync(binary);
  model.script({ tools: [read] });
  const job = cli.launch(join(folder, 'bin/node'), [join(folder, 'dist/cli.js'), '-p', 'Go']);
  expect((await job.done).code).toBe(0);
  expect(textOf(model.requests.at(-1).messages.at(-1))).toContain('Words on a page');

  cpSync('build/troupe', binary);
  rmSync(join(folder, 'node_modules/@vscode'), { recursive: true });
  const old = join(dirname(folder), `0.0.1-${'0'.repeat(16)}`);
  mkdirSync(old);
  utimesSync(old, 0, 0);
  expect(await resultsOf({ name: 'glob', input: { pattern: '*.pdf' } })).toEqual(containing('a.pdf'));
  expect([cli.host().pid, existsSync(old)]).toEqual([pid, false]);
});

test('a home that it cannot unpack into is named, with no stack', async () => {
  const { binary, run } = await install();
  expect(await run(['--version'], { env: { TROUPE_HOME: binary } })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^Troupe can't unpack itself into .*TROUPE_HOME.*\n$/),
  });
});

describe('the keychain', () => {
  needsSecretService();

  test('keeps a key', async () => {
    const service = await startSecretService();
    const { run } = await install({
      providers: { mock: { protocol: 'openai-chat', baseUrl: 'http://127.0.0.1:1' } },
    });
    const login = await run(['auth', 'login', 'mock'], { stdin: 'not-a-real-key', env: service.env });
    expect(login.code, login.stderr).toBe(0);
    expect(service.secrets()).toEqual(['not-a-real-key']);
  });
});

describe('the terminal UI', () => {
  needs('tmux');

  test('takes a turn', async () => {
    const { cli, model, binary, run } = await install();
    await run(['--version']);
    model.script({ text: 'Here:\n\n```js\nconst answer = 42;\n```' });
    // `shift` drops the Node that would run it.
    const terminal = await openTerminal({ cli: binary }, cli, [], { before: 'shift' });
    terminal.send('Hello');
    await terminal.shows('const answer = 42;');
  });
});

describe('the web UI', () => {
  const browserName = locate('chromium-headless-shell') ? 'chromium-headless-shell' : 'chromium';
  needs(browserName);

  test('takes a turn', async () => {
    const { model, run } = await install();
    await run(['-p', 'Hello']);
    const [sessionId] = /[0-9a-f-]{36}/.exec((await run(['sessions', 'list', '--json'])).stdout);
    const link = (await run(['web', '--no-open', '--session', sessionId])).stdout.trim();
    const browser = await chromium.launch({ executablePath: locate(browserName), env: { PATH: programs } });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(link);
    model.script({ text: 'From one file.' });
    await say(page, 'Again');
    await expect(page.getByText('From one file.').first().waitFor()).resolves.toBeUndefined();
  });
});
