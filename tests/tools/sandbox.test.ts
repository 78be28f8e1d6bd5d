import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { assert, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Sandboxes } from '../../src/actors/sandbox/sandboxes.ts';
import { ManualClock } from '../../src/testing/clock.ts';
import { Processes } from '../../src/tools/processes/processes.ts';
import { probeSandbox } from '../../src/tools/sandbox/probe.ts';
import { needs } from '../support/needs.ts';
import { sandbox, world } from './policy-world.ts';

needs('bwrap', 'bubblewrap');

type World = ReturnType<typeof world>;

const env = { PATH: process.env.PATH, HOME: '/nonexistent', GIT_CONFIG_NOSYSTEM: '1' };
const commit = 'git -c user.name=test -c user.email=test@example.test commit -q';
/** Outside /tmp, which the sandbox replaces. */
const onDisk = { base: '/var/tmp' };

const outside = (cwd: string, command: string) =>
  execFileSync('bash', ['--norc', '-ec', command], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
const makeRepository = (cwd: string) =>
  outside(cwd, `git init -q; echo 1 > a; git add a; ${commit} -m first`);

/** Gives the output as the model reads it, the sandbox's notes apart. */
async function start(w: World, command: string, policy: any = {}, extraEnv = {}, background = false) {
  const processes = new Processes({ started: async () => {}, ended() {} });
  const [tempRoot, cacheRoot] = [join(w.homeDir, 'tmp'), join(w.homeDir, 'caches')];
  const sandboxes = new Sandboxes({
    tempRoot,
    cacheRoot,
    processes,
    clock: new ManualClock(),
    onError: assert.ifError,
  });
  onTestFinished(async () => {
    await processes.end(() => true);
    await sandboxes.close({ isCrash: false });
  });
  const session = sandboxes.of('session', 'project', () => {});
  const verdict = await w.shell(command, { ...policy, sandbox: sandbox({ ...policy.sandbox, session }) });
  expect(verdict.sandbox.observation).toEqual({ state: 'applied', backend: 'bubblewrap' });
  const { signal } = new AbortController();
  const prepared = await verdict.sandbox.prepare({
    shell: 'bash',
    command,
    env: { ...env, ...extraEnv },
    background,
    signal,
  });
  const facts = { sessionId: 'session', runId: 'run', owner: 'client', command, background };
  const started = await processes.start({
    ...facts,
    prepared,
    sandbox: verdict.sandbox,
    workDir: w.workDir,
    signal,
  });
  const ended = started.finished.then(({ code }) => {
    const output = started.output.take().text;
    return { output, code, note: verdict.sandbox.explain(output, code !== 0).join(' ') || undefined };
  });
  return { started, ended };
}

const run = async (...args: Parameters<typeof start>) => (await start(...args)).ended;

async function listen(address) {
  const server = createServer((socket) => socket.end('reached')).listen(address);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address() as any;
}
const connect = (to) =>
  `node -e 'net.connect(${JSON.stringify(to)}).on("error", (e) => console.log(e.message)).pipe(process.stdout)'`;

describe('everyday work', () => {
  const gitWork = `set -e; echo 2 > a; git status -s; git diff; ${commit} -am second; git checkout -qb topic`;

  test('git status, diff and commit, leaving nothing behind', async () => {
    const w = world();
    makeRepository(w.workDir);
    expect(await run(w, gitWork)).toMatchObject({
      code: 0,
      output: expect.stringMatching(/^ M a\ndiff.*\+2/s),
    });
    expect(outside(w.workDir, 'git log --format=%s')).toBe('second\nfirst\n');
    expect(readdirSync(w.workDir).sort()).toEqual(['.git', 'a']);
  });

  test("a linked worktree commits, and can't touch its repository's hooks or files", async () => {
    const w = world();
    const main = join(w.root, 'main');
    mkdirSync(main);
    makeRepository(main);
    outside(main, 'git worktree add -q ../project');
    expect((await run(w, gitWork)).code).toBe(0);
    const git = '../main/.git';
    for (const path of [`${git}/hooks/x`, `${git}/worktrees/project/commondir`, '.git']) {
      expect((await run(w, `echo x >> ${path}`)).output).toMatch(/Read-only/);
    }
    await run(w, 'echo x > ../main/a');
    expect(outside(main, 'git log -1 --format=%s topic; cat a')).toBe('second\n1\n');
  });

  test("a Project in a folder of a repository commits, but not to one that tracks the user's home", async () => {
    const w = world({ project: 'repo/app' });
    makeRepository(join(w.root, 'repo'));
    const command = `touch b; git status -s -uall; git add b && ${commit} -m second`;
    const inHome = { hostEnv: { PATH: env.PATH, HOME: join(w.root, 'repo') } };
    expect((await run(w, command, inHome)).output).toMatch(/^\?\? b\n.*Read-only/);
    expect(await run(w, command)).toEqual({ code: 0, output: '?? b\n' });
  });

  test.each(['git init -q', 'git clone -q "$SOURCE" .'])('%j in an empty Project', async (command) => {
    const w = world(onDisk);
    const source = join(w.root, 'source');
    mkdirSync(source);
    makeRepository(source);
    const ran = await run(w, `ls -A; ${command} && ${commit} --allow-empty -m new`, {}, { SOURCE: source });
    expect(ran).toEqual({ code: 0, output: '' });
    expect(outside(w.workDir, 'git log -1 --format=%s')).toBe('new\n');
  });

  test('pruning keeps the record of a worktree that the sandbox hides', async () => {
    const w = world();
    makeRepository(w.workDir);
    outside(w.workDir, 'git worktree add -q ../home/other');
    await run(w, 'git worktree prune');
    expect(outside(join(w.homeDir, 'other'), 'git log --format=%s')).toBe('first\n');
  });

  test('a node build, and a test run that uses loopback', async () => {
    const w = world();
    const scripts = { build: 'node build.js', test: 'node --test' };
    w.write('project/package.json', JSON.stringify({ scripts }));
    w.write(
      'project/build.js',
      "require('fs').writeFileSync('out.txt', require('fs').mkdtempSync(require('os').tmpdir() + '/b'))",
    );
    w.write(
      'project/a.test.js',
      `require('node:test')('serves', async () => {
        const server = require('http').createServer((_, reply) => reply.end('hi')).listen(0, '127.0.0.1');
        await require('events').once(server, 'listening');
        const reply = await fetch('http://127.0.0.1:' + server.address().port);
        require('assert').equal(await reply.text(), 'hi');
        server.close();
      })`,
    );
    const ran = await run(w, 'npm run build && npm test', {}, { npm_config_update_notifier: 'false' });
    expect(ran).toMatchObject({ code: 0, output: expect.stringContaining('pass 1') });
    expect(existsSync(readFileSync(join(w.workDir, 'out.txt'), 'utf8'))).toBe(false);
  });

  test('being ended lets a command clean up', async () => {
    const w = world();
    const { started, ended } = await start(
      w,
      "trap 'sleep 0.1; echo cleaned; exit' TERM; sleep 30 & touch ready; wait; kill $!",
    );
    await vi.waitUntil(() => existsSync(join(w.workDir, 'ready')), 10_000);
    await started.end();
    expect((await ended).output).toContain('cleaned');
  });
});

describe('git works whole', () => {
  const asUser = 'git -c user.name=test -c user.email=test@example.test';
  const changed = (ignored = 'built') => {
    const w = world();
    w.write('project/.gitignore', `${ignored}\n`);
    outside(w.workDir, 'git init -q; git add .gitignore');
    makeRepository(w.workDir);
    outside(w.workDir, 'echo 2 > a; mkdir new .claude; touch new/b built .mcp.json .claude/settings.json');
    return w;
  };
  const state = (w: World) => ({
    entries: readdirSync(w.workDir).sort(),
    git: outside(w.workDir, 'git status -s --ignored; git stash list; cat a .git/config .git/info/exclude'),
  });

  test.each([
    `${asUser} stash -u -q && git status -s && cat a && git stash pop -q`,
    `${asUser} stash -a -q && ls && git stash pop -q`,
    'git clean -fdq',
    'git clean -fdxq',
    'git clean -ffdq',
    'base=$(git branch --show-current); git switch -qc fix --track $base',
    'git status -s --ignored; git status -s -uall',
    'git add -A && git ls-files',
    'git add -Af && git ls-files',
  ])('%j does what it does outside', async (command) => {
    const [w, twin] = [changed(), changed()];
    const output = outside(twin.workDir, `TMPDIR=${twin.root}; ${command}`);
    expect(await run(w, command)).toMatchObject({ code: 0, output });
    expect(state(w)).toEqual(state(twin));
  });

  test('in a linked worktree', async () => {
    const w = world();
    const main = join(w.root, 'main');
    mkdirSync(main);
    makeRepository(main);
    outside(main, 'git worktree add -q ../project');
    const command = `touch b; ${asUser} stash -uq && git stash pop -q && git clean -fdx`;
    expect((await run(w, command)).code).toBe(0);
    expect(readdirSync(w.workDir).sort()).toEqual(['.git', 'a']);
  });
});

describe('writes', () => {
  test('reach the Project and sandboxWritable only, and a denial is explained', async () => {
    const w = world(onDisk);
    mkdirSync(join(w.root, 'cache'));
    vi.stubEnv('HOME', w.root);
    onTestFinished(() => void vi.unstubAllEnvs());
    const policy = { sandbox: sandbox({ writable: ['~/cache', '~/absent'] }) };
    const { note } = await run(w, 'touch a ../cache/b ../c; true', policy);
    expect(['project/a', 'cache/b', 'c'].map((path) => existsSync(join(w.root, path)))).toEqual([
      true,
      true,
      false,
    ]);
    expect(note).toMatch(/only to the Project.*\.\.\/c.*unsandboxed: true/);
    expect((await run(w, 'cat absent')).note).toBeUndefined();
    expect((await run(w, `echo "if (code === 'EROFS') throw"`)).note).toBeUndefined();
  });

  test('are explained too where a program reports another error than it met', async () => {
    const w = world(onDisk);
    makeRepository(w.workDir);
    outside(w.root, 'git init -q --bare remote.git');
    const mkdir = (path: string) => `node -e 'fs.promises.mkdir("${path}/a/b", { recursive: true })'`;
    for (const command of ['git push ../remote.git HEAD', `${mkdir(w.root)} 2>&1 | cat`])
      expect((await run(w, command)).note).toMatch(/only to the Project.*unsandboxed: true/);
    expect((await run(w, `node -e 'fs.mkdirSync("${w.workDir}/no/parent")'`)).note).toBeUndefined();
  });

  test('do not reach linked packages that could not be replaced with copies', async () => {
    const w = world();
    w.write('store/file', 'as it was');
    outside(
      w.workDir,
      'mkdir -p node_modules/one; ln ../store/file node_modules/one; chmod 555 node_modules/one',
    );
    onTestFinished(() => chmodSync(join(w.workDir, 'node_modules/one'), 0o755));
    const { note } = await run(w, 'echo changed > node_modules/one/file');
    expect(note).toMatch(/node_modules was read-only.*EACCES/);
    expect(readFileSync(join(w.root, 'store/file'), 'utf8')).toBe('as it was');
  });

  test('reach only the temp folder in plan mode', async () => {
    const w = world();
    w.write('project/a', 'seen');
    const policy = { mode: 'plan', sandbox: sandbox({ writable: [w.root] }) };
    const { output, note } = await run(w, 'cp a $TMPDIR/b; cat $TMPDIR/b; touch c', policy);
    expect(output).toMatch(/^seen.*Read-only/);
    expect(note).toMatch(/plan mode/);
    expect(readdirSync(w.workDir)).toEqual(['a']);
  });

  test.each(['echo x > .git/hooks/pre-commit', 'mv .git moved', 'mv .git/hooks .git/moved'])(
    '%j fails',
    async (command) => {
      const w = world();
      makeRepository(w.workDir);
      expect(await run(w, command)).toMatchObject({
        code: expect.toSatisfy(Boolean),
        note: expect.any(String),
      });
      expect(readdirSync(w.workDir).sort()).toEqual(['.git', 'a']);
    },
  );

  test("reach git's folder from a job only if its command names git", async () => {
    const w = world();
    makeRepository(w.workDir);
    w.write('project/serve', 'git tag made');
    expect((await run(w, 'sh serve', {}, {}, true)).note).toMatch(/not \.git, in a job/);
    expect((await run(w, 'git tag made', {}, {}, true)).code).toBe(0);
  });

  test('do not follow a .git file to a repository that does not know it', async () => {
    const w = world(onDisk);
    const other = join(w.root, 'other');
    mkdirSync(other);
    makeRepository(other);
    outside(other, 'git worktree add -q ../linked');
    w.write('project/.git', `gitdir: ${other}/.git/worktrees/linked\n`);
    expect((await run(w, 'touch ../other/.git/x')).output).toMatch(/Read-only/);
  });
});

describe('what a command can reach', () => {
  test.each([
    ['beside the Project', onDisk],
    ['under /tmp', {}],
    ['in the Project', { home: 'project/deep/home' }],
    ['around the Project', { ...onDisk, project: 'home/work' }],
  ])('not a home %s', async (_where, layout) => {
    const w = world(layout);
    const policy = { sandbox: sandbox({ writable: [w.homeDir] }) };
    await run(w, 'mv deep moved; touch made', policy);
    const { output, note } = await run(w, `grep -r marked- ${w.root}; cat ${w.homeDir}/auth.json`, policy);
    expect(output).not.toContain('marked-');
    expect(note).toMatch(/hides Troupe's home/);
    expect(existsSync(join(w.workDir, 'made'))).toBe(true);
  });

  test("not another process's environment, and no capability", async () => {
    const other = spawn('sleep', ['30'], { env: { ...env, KEY: 'marked-key' } });
    onTestFinished(() => void other.kill());
    const { output } = await run(world(), `cat /proc/${other.pid}/environ; grep CapEff /proc/self/status`);
    expect(output).not.toContain('marked-key');
    expect(output).toMatch(/CapEff:\s0+\n/);
  });

  test('not a store of credentials, and the model is told even where the error is hidden', async () => {
    const w = world(onDisk);
    w.write('.ssh/id_ed25519', 'marked-key');
    w.write('.netrc', 'marked-password');
    const ran = await run(w, 'cat ~/.ssh/id_ed25519 $HOME/.netrc 2>/dev/null; true', {}, { HOME: w.root });
    expect(ran.output).toBe('');
    expect(ran.note).toContain(`denies ${w.root}/.ssh: it holds credentials`);
    expect(ran.note).toContain(`denies ${w.root}/.netrc`);
  });

  test('not what denyRead covers, which can be neither moved into sight nor committed as deleted', async () => {
    const w = world();
    w.write('project/deep/private/key', 'marked-key');
    makeRepository(w.workDir);
    outside(w.workDir, `git add -A; ${commit} -m private`);
    const policy = { denyRead: ['private/'] };
    const { output, note } = await run(w, `mv deep moved; cat deep/private/key; ${commit} -am all`, policy);
    expect(output).not.toContain('marked-key');
    expect(note).toMatch(/denyRead covers it/);
    expect(outside(w.workDir, 'git ls-files deep')).toBe('deep/private/key\n');
  });

  test('the model is not sent round denyRead, and is told how git works beside it', async () => {
    const w = world();
    makeRepository(w.workDir);
    outside(w.workDir, `echo key > key.pem; git add key.pem; ${commit} -m key; touch b`);
    const policy = { denyRead: ['*.pem'] };
    const { note } = await run(w, 'cat key.pem', policy);
    expect(note).toMatch(/key.pem: the user's denyRead covers it. Don't try/);
    expect(note).not.toContain('unsandboxed');
    for (const command of ['git add -A', 'git -c user.name=t -c user.email=t@example.test stash -u'])
      expect((await run(w, command, policy)).note).toMatch(/key.pem: the user's denyRead.*':!PATH'/);
    expect((await run(w, "git add -A -- . ':!key.pem'", policy)).code).toBe(0);
    expect(outside(w.workDir, 'git ls-files')).toBe('a\nb\nkey.pem\n');
  });

  test("git passes over an untracked match of denyRead, and still over the user's own excludes", async () => {
    const w = world();
    makeRepository(w.workDir);
    const files = ['b', 'own', 'deep/a [1].pem', 'private/key'];
    for (const file of files) w.write(`project/${file}`, 'text');
    w.write('project/.git/info/exclude', 'own');
    const stash = 'git -c user.name=t -c user.email=t@example.test stash -q';
    const command = `${stash} -u && test ! -e b && git stash pop -q >/dev/null && git add -A && ${commit} -am all`;
    expect(await run(w, command, { denyRead: ['*.pem', 'private/'] })).toEqual({ code: 0, output: '' });
    expect(outside(w.workDir, 'git ls-files; git status -s')).toBe('a\nb\n?? deep/\n?? private/\n');
  });

  test("not a denied file through a link in place of git's excludes", async () => {
    const w = world();
    makeRepository(w.workDir);
    w.write('project/private/exclude', 'marked-key');
    for (const link of [
      'ln -sf ../../private/exclude .git/info',
      'rm -r .git/info; ln -s ../private .git/info',
    ]) {
      outside(w.workDir, link);
      const { output } = await run(w, 'cat .git/info/exclude', { denyRead: ['private/'] });
      expect(output).toMatch(/Permission denied/);
    }
  });

  test('from a job, not a login or a socket that is made or renewed after it started', async () => {
    const w = world(onDisk);
    for (const file of ['.netrc', '.config/tool/settings', 'notes']) w.write(file, `first ${file}\n`);
    symlinkSync('notes', join(w.root, 'link'));
    const later = ['.netrc', '.aws/credentials', '.config/gh/hosts.yml'];
    const command = `touch begun; until [ -e go ]; do sleep 0.01; done; cd ~
      cat ${later.join(' ')} .config/tool/settings link 2>/dev/null; ls new.sock 2>/dev/null; touch x 2>/dev/null && echo wrote`;
    const { ended } = await start(w, command, {}, { HOME: w.root }, true);
    await expect.poll(() => existsSync(join(w.workDir, 'begun')), { timeout: 15_000 }).toBe(true);
    outside(w.root, 'rm .netrc');
    for (const file of later) w.write(file, 'marked-key');
    await listen(join(w.root, 'new.sock'));
    w.write('project/go', '');
    expect((await ended).output).toBe('first .config/tool/settings\nfirst notes\n');
  });

  test('a Unix socket in the Project or its temp folder, and none elsewhere', async () => {
    const w = world(onDisk);
    const [own, other] = [join(w.workDir, 'own.sock'), join(w.root, 'an engine.sock')];
    await Promise.all([listen(own), listen(other)]);
    expect((await run(w, connect({ path: own }))).output).toBe('reached');
    const denied = await run(w, connect({ path: other }));
    expect(denied.output).toMatch(/^connect E/);
    expect(denied.note).toMatch(/a socket outside the Project/);
    const inTemp = `node -e 'net.createServer((it) => it.end("mine")).listen("/tmp/s", () => net.connect("/tmp/s").on("end", process.exit).pipe(process.stdout))'`;
    expect((await run(w, inTemp)).output).toBe('mine');
  });

  test("this machine's own network with sandboxNetwork, and none in plan mode", async () => {
    const w = world();
    const { port } = await listen({ host: '127.0.0.1', port: 0 });
    const command = connect({ host: '127.0.0.1', port });
    const open = { sandbox: sandbox({ network: true }) };
    expect((await run(w, command, open)).output).toBe('reached');
    expect(await run(w, command, { ...open, mode: 'plan' })).toMatchObject({
      output: expect.stringMatching(/ECONNREFUSED/),
      note: expect.stringMatching(/no network.*plan mode/),
    });
  });

  test('not a socket under /run, though a link on PATH there still leads to its programs', async () => {
    const w = world(onDisk);
    const { root } = world({ base: process.env.XDG_RUNTIME_DIR ?? '/run/lock' });
    const path = await listen(join(root, 'socket'));
    w.write('bin/hello', '#!/bin/sh\necho hello');
    chmodSync(join(w.root, 'bin/hello'), 0o755);
    symlinkSync(join(w.root, 'bin'), join(root, 'bin'));
    const { output } = await run(w, `hello; ${connect({ path })}`, {}, { PATH: `${root}/bin:${env.PATH}` });
    expect(output).toMatch(/^hello\nconnect ENOENT/);
  });
});

test('the probe says what is wrong, and notices when it is put right', async () => {
  const w = world();
  const hostEnv = { PATH: w.root };
  expect(await probeSandbox(hostEnv)).toEqual({ reason: expect.stringMatching(/Install.*bubblewrap/) });
  w.write('bwrap', '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1');
  chmodSync(join(w.root, 'bwrap'), 0o755);
  expect(await probeSandbox(hostEnv)).toEqual({
    reason: expect.stringMatching(/No permissions.*user namespaces/),
  });
  w.write('bwrap', `#!/bin/sh\nexec ${outside(w.root, 'command -v bwrap').trim()} "$@"`);
  expect(await probeSandbox(hostEnv)).toMatchObject({ backend: 'bubblewrap' });
});
