import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { createHost } from '../../src/host/index.ts';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { profilePaths } from '../../src/transport/profile.ts';
import { startDaemon } from '../proof/daemon.ts';
import { until } from '../proof/settle.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { scratch } from '../support/files.ts';
import { gate } from '../support/host.ts';
import { startMockModel, textOf } from '../support/mock-model.ts';

const built = useBuild();
const bash = (command: string, more = {}) => ({ tools: [{ name: 'bash', input: { command, ...more } }] });

async function openDaemon(config = {}) {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const providers = { local: { protocol: 'openai-chat', baseUrl: model.url } };
  const own = { provider: 'local', model: 'm', providers, sandbox: 'off', permissionMode: 'full-access' };
  const cli = createCli(built, { ...own, ...config });
  const daemon = await startDaemon(cli, built);
  const paths = profilePaths({ homeDir: cli.homeDir, profile: 'default' });
  const client = await connectClient({ homeDir: cli.homeDir, profile: 'default', env: cli.env });
  onTestFinished(() => client.disconnect());
  const { projectId } = await client.projects.register(cli.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const submit = (text: string) => client.inputs.submit({ sessionId, inputId: text, text });
  const say = async (text: string) => client.runs.await((await submit(text)).runId!);
  return { model, cli, daemon, pid: daemon.child.pid!, paths, client, sessionId, submit, say };
}

describe('a Host', { timeout: 120_000 }, () => {
  test('puts back its host.json, lock, socket and log, and stays the only one', async () => {
    const socket = join(scratch(), 's');
    const { cli, pid, paths, say, sessionId } = await openDaemon({ listen: socket });
    await say('first');
    for (const file of [paths.lock, paths.log, socket]) rmSync(file);
    writeFileSync(paths.descriptor, '{}');
    expect(await cli.run(['-p', 'second', '-s', sessionId])).toMatchObject({ code: 0 });
    await say('third');
    expect((await cli.run(['sessions', 'show', sessionId])).stdout).toMatch(/first.*second.*third/s);
    expect([cli.host().pid, existsSync(paths.lock)]).toEqual([pid, true]);
    expect(readFileSync(paths.log, 'utf8')).toContain('Put its own files back');

    rmSync(paths.descriptor);
    expect((await cli.run(['daemon', 'stop'])).stdout).toBe(`The Host stopped (pid ${pid}).\n`);
  });

  test('whose profile is deleted acknowledges nothing, ends its jobs, and does not bring it back', async () => {
    const { model, cli, daemon, paths, say, submit } = await openDaemon();
    model.script(bash('echo $$ > job; exec sleep 60', { background: true }));
    await say('first');
    await until('The job begins', () => cli.has('job') && cli.read('job'));
    rmSync(paths.profileDir, { recursive: true, maxRetries: 3 });
    await expect(submit('second')).rejects.toThrow();
    expect(await daemon.done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('troupe.db was deleted'),
    });
    expect([startTimeOf(Number(cli.read('job'))), existsSync(paths.profileDir)]).toEqual([undefined, false]);
  });

  test('whose profile is deleted in mid-turn has -p say so, and offer no Session that is gone', async () => {
    const { model, cli, paths } = await openDaemon();
    model.script({ hold: new Promise(() => {}) });
    const job = cli.start(['-p', 'go']);
    await until('The model is asked', () => model.requests.length === 1);
    rmSync(paths.profileDir, { recursive: true, maxRetries: 3 });
    const { code, stderr } = await job.done;
    expect([code, stderr]).toEqual([3, expect.stringContaining(`${paths.database} was deleted`)]);
    expect(stderr).not.toContain('troupe sessions');
  });

  test('that is paused is named with its pid, with or without its files, and --force stops it in order', async () => {
    const { cli, daemon, pid, paths } = await openDaemon();
    daemon.child.kill('SIGSTOP');
    const paused = `A Host (pid ${pid}) holds the profile "default" but is paused.`;
    for (const gone of [[], [paths.descriptor, paths.lock]]) {
      for (const file of gone) rmSync(file);
      for (const command of ['daemon status', 'daemon stop', 'sessions list']) {
        const { code, stdout, stderr } = await cli.run(command.split(' '));
        expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining(paused)]);
      }
    }
    const { stdout } = await cli.run(['daemon', 'status', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({ running: true, answering: false, paused: true, pid });
    expect((await cli.run(['daemon', 'stop', '--force'])).stdout).toBe(`The Host stopped (pid ${pid}).\n`);
    expect((await daemon.done).code).toBe(0);
  });

  test('that is hung is killed by --force', async () => {
    const cli = createCli(built, {});
    const hang = join(cli.root, 'hang.cjs');
    const block = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
    writeFileSync(hang, `process.on('SIGUSR2', () => { require('fs').writeSync(1, 'hung'); ${block} })`);
    const daemon = cli.launch(process.execPath, ['-r', hang, join(built.dir, 'daemon.js')]);
    await until('It listens', () => existsSync(join(cli.homeDir, 'profiles/default/host.json')));
    daemon.child.kill('SIGUSR2');
    await daemon.shows('hung');
    const silent = `A Host (pid ${daemon.child.pid}) holds the profile "default" but does not answer.`;
    const [status, list] = await Promise.all([cli.run(['daemon', 'status']), cli.run(['sessions', 'list'])]);
    expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining(silent) });
    expect(list.stderr).toContain(silent);
    expect((await cli.run(['daemon', 'stop', '--force'])).stdout).toContain(
      `killed (pid ${daemon.child.pid})`,
    );
    expect((await daemon.done).code).toBe('SIGKILL');
  });

  test("that is embedded is named, and its app's process is never ended", async () => {
    const cli = createCli(built, {});
    const host = await createHost({ homeDir: cli.homeDir, profile: 'default', env: {} });
    onTestFinished(() => host.close());
    expect((await cli.run(['daemon', 'stop', '--force'])).stderr).toMatch(
      RegExp(`pid ${process.pid}.*embedded`),
    );
    await host.close();
    expect((await cli.run(['daemon', 'status'])).stdout).toContain('No Host is running');
  });

  test('that was paused calls neither a command nor a reply timed out', async () => {
    const { model, cli, daemon, client, submit } = await openDaemon({ timeouts: { idleMs: 2000 } });
    const pauseFor = async (meanwhile: () => void) => {
      daemon.child.kill('SIGSTOP');
      meanwhile();
      await new Promise((passed) => setTimeout(passed, 2200));
      daemon.child.kill('SIGCONT');
    };
    const hold = gate();
    // More than a pipe holds, so it can't even end until the Host reads again.
    const command = 'touch begun; until [ -e go ]; do sleep 0.02; done; seq 100000; echo finished';
    model.script(bash(command, { timeoutMs: 2000 }), { text: 'Whole.', hold });
    const { runId, sessionId } = await submit('go');
    let shown = '';
    await client.sessions.observe(sessionId, (view) => {
      shown = JSON.stringify(view);
    });
    await until('The command begins', () => cli.has('begun'));
    await pauseFor(() => cli.write('go', ''));
    await until('The reply begins', () => shown.includes('Whole.'));
    await pauseFor(hold.open);
    expect((await client.runs.await(runId!)).phase).toBe('completed');
    expect(model.requests).toHaveLength(2);
    expect(textOf(model.requests[1].messages.at(-1))).toMatch(/^(?!.*timed out).*finished/is);
  });
});
