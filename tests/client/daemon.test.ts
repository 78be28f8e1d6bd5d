import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { hostStatus, stopHost } from '../../src/client/daemon-control.ts';
import { connectClient } from '../../src/client/node.ts';
import { limits } from '../../src/contract/limits.ts';
import { openLog } from '../../src/host/daemon/log.ts';
import { profilePaths } from '../../src/transport/profile.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { startMockModel } from '../support/mock-model.ts';
import { never, until } from './world.ts';

const built = useBuild();

/** A scratch home, in which `ensure` is a user's script that calls `ensureClient` and prints what came of it. */
async function createHome() {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const local = { protocol: 'openai-chat', baseUrl: model.url, contextWindow: 1e6 };
  const cli = createCli(built, {
    provider: 'local',
    model: 'm',
    permissionMode: 'full-access',
    providers: { local },
  });
  const paths = profilePaths({ homeDir: cli.homeDir, profile: 'default' });

  async function ensure({ dir = built.dir, env = {}, first = '', warns = /^$/ } = {}) {
    const script = `${first}
      const { ensureClient } = await import(${JSON.stringify(join(dir, 'client.js'))});
      try {
        const client = await ensureClient({ env: process.env });
        console.log(JSON.stringify(await client.host.status()));
        await client.disconnect();
      } catch ({ name, code, message }) {
        console.log(JSON.stringify({ name, code, message }));
      }`;
    const { stdout, stderr } = await cli.launch(process.execPath, ['--input-type=module', '-e', script], {
      env,
    }).done;
    expect(stderr).toMatch(warns);
    return JSON.parse(stdout);
  }

  async function say(text: string, options = {}) {
    const client = await connectClient({ homeDir: paths.homeDir, profile: paths.profile, ...options });
    onTestFinished(() => client.disconnect());
    const { projectId } = await client.projects.register(cli.workDir);
    const { id: sessionId } = await client.sessions.create({ projectId });
    const { runId } = await client.inputs.submit({ sessionId, inputId: 'only', text });
    return { client, runId };
  }

  function nameHost(fields: object) {
    mkdirSync(paths.profileDir, { recursive: true, mode: 0o700 });
    writeFileSync(
      paths.descriptor,
      JSON.stringify({ token: 't', pid: 0, hostId: 'gone', version: '0.1.0', ...fields }),
    );
  }
  return { cli, model, paths, ensure, say, nameHost };
}

/** A copy of the build that says it is the next one, and perhaps that it speaks the next protocol. */
function newerBuild({ protocol = false } = {}) {
  const dir = join(built.dir, `../newer-${protocol}`);
  cpSync(built.dir, dir, { recursive: true });
  for (const name of readdirSync(dir).filter((file) => file.endsWith('.js'))) {
    let code = readFileSync(join(dir, name), 'utf8').replace(/builtAt: true \? /, '$&1 + ');
    if (protocol) code = code.replace('var protocolVersion = ', '$&1 + ');
    writeFileSync(join(dir, name), code);
  }
  return dir;
}

/** A copy of the build that says it is of the first release. */
function firstRelease() {
  const dir = join(built.dir, '../first-release');
  cpSync(built.dir, dir, { recursive: true });
  for (const name of readdirSync(dir).filter((file) => file.endsWith('.js'))) {
    const code = readFileSync(join(dir, name), 'utf8');
    writeFileSync(join(dir, name), code.replace(/version: true \? "[^"]+"/, 'version: true ? "0.1.0"'));
  }
  return dir;
}

describe('a daemon', { timeout: 90_000 }, () => {
  test('is not started by connecting, and racing clients end with one', async () => {
    const { ensure, paths } = await createHome();
    await expect(connectClient({ homeDir: paths.homeDir, profile: paths.profile })).rejects.toMatchObject({
      code: 'host_unavailable',
    });
    const statuses = await Promise.all(Array.from({ length: 5 }, () => ensure()));
    const { hostId } = await hostStatus(paths);
    expect(statuses.map((status) => status.hostId ?? status)).toEqual(Array(5).fill(hostId));

    expect((await stopHost(paths)).hostId).toBe(hostId);
    expect([await hostStatus(paths), await stopHost(paths)]).toEqual([undefined, undefined]);
    const log = readFileSync(paths.log, 'utf8');
    expect(log.match(/"listening"|"stopped"|"failed"/g)).toEqual(['"listening"', '"stopped"']);
  });

  test("starts anew after a kill, and a stranger's pid in host.json is left alone", async () => {
    const { cli, ensure, nameHost, paths } = await createHome();
    const first = await ensure();
    const stranger = spawn('sleep', ['60']);
    onTestFinished(() => void stranger.kill());
    await cli.killHost();
    nameHost({ ...cli.host(), pid: stranger.pid });
    expect(await stopHost({ ...paths, force: true })).toBeUndefined();
    expect(await ensure()).toMatchObject({ deviceId: first.deviceId, pid: cli.host().pid });
    expect([stranger.exitCode, stranger.signalCode]).toEqual([null, null]);
  });

  test('starts although its old port never answers', async () => {
    const { cli, ensure, nameHost } = await createHome();
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    onTestFinished(() => void silent.close());
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    nameHost({ endpoint: `ws://127.0.0.1:${(silent.address() as any).port}` });
    expect((await ensure()).hostId).toBe(cli.host().hostId);
  });

  test('starts although another server has its old port, which is told nothing', async () => {
    const { cli, ensure, nameHost } = await createHome();
    const heard = [];
    const other = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) =>
      socket.on('message', (data) => {
        const { id, method } = JSON.parse(String(data));
        heard.push(method);
        socket.send(JSON.stringify({ jsonrpc: '2.0', id, result: { hostId: 'other', busy: false } }));
      }),
    );
    onTestFinished(() => other.close());
    await once(other, 'listening');
    nameHost({ endpoint: `ws://127.0.0.1:${(other.address() as any).port}` });
    expect((await ensure()).hostId).toBe(cli.host().hostId);
    expect(heard).toEqual(['host.status']);
  });

  test("does not lend its launcher's variables or choices to another client", async () => {
    const { ensure, model, say } = await createHome();
    await ensure({ env: { ONLY_A: 'a', TROUPE_MODEL: 'chosen-by-a' }, warns: /does not take TROUPE_MODEL/ });
    model.script({ tools: [{ name: 'bash', input: { command: 'env' } }] });
    const { client, runId } = await say('go', { env: { PATH: process.env.PATH, ONLY_B: 'b' } });
    await client.runs.await(runId);
    const printed = model.requests[1].messages.at(-1).content;
    expect(printed).toContain('ONLY_B=b');
    expect(printed).not.toContain('ONLY_A');
    expect(model.requests[0].model).toBe('m');
  });

  test('tells its launcher why it cannot start', async () => {
    const { cli, ensure, paths } = await createHome();
    cli.configure('{\n  "model": "m",\n  oops\n}');
    const broken = await ensure();
    expect(broken).toMatchObject({ name: 'TroupeError', code: 'invalid_params' });
    expect(broken.message).toMatch(/config\.json(:|, line )3/);

    cli.configure({});
    writeFileSync(paths.database, 'not a database, but long enough to be taken for one. '.repeat(100));
    expect(await ensure()).toMatchObject({
      code: 'store_failed',
      message: expect.stringContaining('troupe.db'),
    });
  });

  test('is replaced by a newer build when idle, and never by an older one', async () => {
    const { ensure } = await createHome();
    const old = await ensure();
    const dir = newerBuild();
    const [next, same] = await Promise.all([ensure({ dir }), ensure({ dir })]);
    expect(next).toMatchObject({ builtAt: old.builtAt + 1, hostId: same.hostId });
    expect((await ensure()).hostId).toBe(next.hostId);
  });

  test('is never replaced when busy: a newer client connects if it can, or is told why not', async () => {
    const { cli, ensure, model, say } = await createHome();
    const { hostId } = await ensure();
    model.script({ hold: never });
    await say('go');
    expect((await ensure({ dir: newerBuild() })).hostId).toBe(hostId);
    const dir = newerBuild({ protocol: true });
    expect(await ensure({ dir })).toMatchObject({
      code: 'host_busy',
      message: expect.stringMatching(/older Host/),
    });

    const newer = (...args) => cli.launch(process.execPath, [join(dir, 'cli.js'), 'daemon', ...args]).done;
    expect((await newer('status', '--json')).stdout).toContain(hostId);
    expect((await newer('stop')).code).not.toBe(0);
    expect((await newer('stop', '--force')).code).toBe(0);
    expect((await ensure({ dir })).hostId).not.toBe(hostId);
  });

  test('of an earlier release is named while it is busy, and gets no job with a flag that it would ignore', async () => {
    const { cli, ensure, model, say } = await createHome();
    await ensure({ dir: firstRelease() });
    model.script({ hold: never });
    await say('go');
    await until(() => model.requests.length === 1);
    const stderr = expect.stringContaining('warning: The Host is still Troupe 0.1.0');
    expect(await cli.run(['-p', 'plain'])).toMatchObject({ code: 0, stderr });
    expect((await cli.run(['doctor'])).stdout).toMatch(/^warning +host/);
    for (const [flags, name] of [
      [['--until', 'false'], 'until'],
      [['--worktree'], 'worktree'],
      [['--max-cost', '1'], 'maxCostUsd'],
      [['--add-dir', '.'], 'addDirs'],
    ]) {
      expect(await cli.run(['-p', 'job', ...flags])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`would ignore ${name}.`),
      });
    }
    expect(model.requests).toHaveLength(2);

    await cli.run(['daemon', 'restart', '--force']);
    expect(await cli.run(['sessions', 'list'])).toMatchObject({ code: 0, stderr: '' });
  });

  test('stops its work in order on SIGTERM, and keeps a private log with no token', async () => {
    const { cli, ensure, model, paths, say } = await createHome();
    const daemon = cli.launch(process.execPath, [join(built.dir, 'daemon.js')]);
    await until(() => existsSync(paths.descriptor));
    const { token } = cli.host();
    model.script({ hold: never });
    const { client, runId } = await say('go');
    await until(() => model.requests.length === 1);
    daemon.child.kill('SIGTERM');
    expect((await daemon.done).code).toBe(0);
    expect(existsSync(paths.descriptor)).toBe(false);
    expect(readFileSync(paths.log, 'utf8')).toContain('SIGTERM');
    expect(readFileSync(paths.log, 'utf8')).not.toContain(token);

    await ensure();
    expect((await client.runs.await(runId)).phase).toBe('interrupted');
  });

  test("bounds its log, and leaves out an error's other fields", async () => {
    const { paths } = await createHome();
    const log = openLog(paths);
    const error = Object.assign(new Error('x'.repeat(100_000)), { headers: { authorization: 'sk-hidden' } });
    for (let line = 0; line < 1500; line++) log.error({ error, err: error }, 'failed');
    await log.close();
    expect(readdirSync(paths.profileDir).sort()).toEqual(['host.log', 'host.log.1']);
    for (const file of [paths.log, `${paths.log}.1`]) {
      expect(statSync(file).size).toBeLessThanOrEqual(limits.logFileBytes);
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(readFileSync(file, 'utf8')).not.toContain('sk-hidden');
    }
  });
});
