import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectClient, createSshProxyTransport, type SshProxyOptions } from '../../src/client/node.ts';
import { gate, useWorld } from '../cli/world.ts';
import { useBuild } from '../support/built.ts';
import { needsSshd, startSshd } from '../support/sshd.ts';

const built = useBuild();
const createWorld = useWorld(built);
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 40 });

async function createFar() {
  const { cli, model } = await createWorld();
  const sshd = await startSshd(built, cli);
  async function connect(options?: Partial<SshProxyOptions>) {
    const client = await connectClient({ transport: sshd.transport(options) });
    onTestFinished(() => client.disconnect());
    return client;
  }
  return { cli, model, sshd, connect };
}

test.each(['-oProxyCommand=true', 'me@-V', 'ssh://-V', '', 'me@', 'two words', 'a;b', undefined])(
  '%j is no destination',
  (destination) => {
    expect(() => createSshProxyTransport({ destination: destination as string })).toThrow(
      /no SSH destination/,
    );
  },
);

test('a missing ssh is said in words', async () => {
  const transport = createSshProxyTransport({ destination: 'far', ssh: ['troupe-no-such-ssh'] });
  await expect(connectClient({ transport })).rejects.toThrow(/no `troupe-no-such-ssh` on this machine/);
});

describe('troupe proxy', () => {
  const status = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'host.status', params: {} })}\r\n`;

  test('it starts the Host, and ends with either side', async () => {
    const { cli } = await createWorld();
    const [first, second] = [cli.start(['proxy'], { stdin: null }), cli.start(['proxy'], { stdin: null })];
    for (const { child, shows } of [first, second]) {
      child.stdin.write(`\n${status}`);
      await shows('"hostId"');
    }
    first.child.stdin.end();
    expect(await first.done).toMatchObject({ code: 0, stderr: '' });
    expect((await cli.run(['daemon', 'stop'])).stderr).not.toMatch(/No Host/);
    expect(await second.done).toMatchObject({ code: 0, stderr: '' });
  });

  test('a line without end is not held', async () => {
    const { cli } = await createWorld();
    const proxy = cli.start(['proxy'], { stdin: null });
    proxy.child.stdin.write(Buffer.alloc(65 * 2 ** 20, 'x'));
    await proxy.done;
    expect((await cli.run(['daemon', 'status'])).code).toBe(0);
  });
});

describe('over a real sshd', () => {
  needsSshd();

  test('a jump host, a banner and a config made for logins do no harm', async () => {
    const { cli, sshd, connect } = await createFar();
    sshd.configure('ProxyJump jump', 'RequestTTY force', 'RemoteCommand tmux attach');
    sshd.onLogin('echo Welcome', `echo '{"id":1}'`, 'printf "no newline"');
    const client = await connect();
    expect((await client.host.status()).hostId).toBe(cli.host().hostId);
    expect(sshd.connections()).toBe(2);
    await client.disconnect();
    await eventually(() => expect(sshd.connections()).toBe(0));
  });

  test('the far command and profile are words to the far shell, and find their own node', async () => {
    const { cli, connect } = await createFar();
    const folder = `it's $(touch made) a\\b!`;
    mkdirSync(join(cli.root, folder));
    symlinkSync(process.execPath, join(cli.root, folder, 'own-node'));
    const script = `#!/bin/sh\nexec own-node '${built.cli}' "$@"`;
    writeFileSync(join(cli.root, folder, 'troupe'), script, { mode: 0o700 });
    const client = await connect({ command: `~/${folder}/troupe`, profile: 'my work' });
    expect((await client.host.status()).hostId).toBe(cli.host('my work').hostId);
    await expect(connect({ profile: '; touch made' })).rejects.toThrow(/On far: .* can't name a profile/);
    expect(existsSync(join(cli.root, 'made'))).toBe(false);
  });

  test('each failure is said in words', async () => {
    const { cli, sshd, connect } = await createFar();
    const fails = (code: string, message: RegExp) =>
      expect(connect()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    cli.configure({ listen: 'nowhere' });
    await fails('invalid_params', /^On far: Can't listen on "nowhere"/);
    sshd.onLogin(`PATH=${cli.workDir}`);
    await fails('host_unavailable', /`troupe` was not found on far.*--ssh-troupe/);
    sshd.onLogin('echo This account is closed', 'exit 1');
    await fails('host_unavailable', /exit code 1.*\n {2}This account is closed/);
    const stranger = sshd.makeKey('stranger');
    sshd.write('authorized_keys', [stranger]);
    await fails('unauthorized', /far refused the SSH login/);
    sshd.configure('HostKeyAlias far');
    await fails('permission_denied', /host key of far is not known/);
    sshd.write('known_hosts', [`far ${stranger}`]);
    await fails('permission_denied', /host key of far has changed/);
    sshd.configure('ProxyCommand false');
    await fails('host_unavailable', /SSH can't reach far/);
  });

  test('a first login may outlast a handshake, and what it waits for is shown', async () => {
    const { sshd, cli, connect } = await createFar();
    sshd.onLogin('echo Approve this login >&2', 'until [ -e approved ]; do sleep 0.1; done');
    const onNotice = vi.fn(() => writeFileSync(join(cli.root, 'approved'), ''));
    await connect({ onNotice });
    expect(onNotice).toHaveBeenCalledExactlyOnceWith('Approve this login');
  });

  test('a silent link is noticed and comes back, and the Run goes on', async () => {
    const { cli, model, sshd, connect } = await createFar();
    const client = await connect({ ssh: [sshd.path('bin/ssh'), '-o', 'ServerAliveInterval=1'] });
    const { projectId } = await client.projects.register(cli.workDir);
    const { id: sessionId } = await client.sessions.create({ projectId });
    const held = gate();
    model.script({ text: 'Still here ✓', hold: held });
    const text = 'é\n'.repeat(200_000);
    const { runId } = await client.inputs.submit({ sessionId, inputId: randomUUID(), text });
    sshd.stall();
    held.open();
    expect(await client.runs.await(runId as string)).toMatchObject({ result: { text: 'Still here ✓' } });
    expect(JSON.stringify(model.requests[0].messages)).toContain(JSON.stringify(text.trim()).slice(1, -1));
  });

  test('a reconnection replaces a Host that was killed, and not one that was stopped', async () => {
    const { cli, connect } = await createFar();
    const client = await connect();
    const { hostId } = client.connectionIdentity;
    await cli.killHost();
    await eventually(() => expect(client.connectionIdentity.hostId).not.toBe(hostId));
    await cli.run(['daemon', 'stop']);
    await eventually(() =>
      expect(client.connection.getSnapshot().context.error?.message).toMatch(/No Host runs/),
    );
  });
});
