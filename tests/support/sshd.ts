import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createSshProxyTransport, type SshProxyOptions } from '../../src/client/node.ts';
import { locate, needs } from './needs.ts';

/** Call it in a `describe`, or at the top of a file, whose tests call `startSshd`. */
export function needsSshd() {
  needs('sshd', 'openssh-server');
  needs('ssh', 'openssh-client');
}

/**
 * A real sshd on loopback for one test, known to `ssh` as `far`. Its logins have a scratch home, with the built
 * `troupe` on PATH and `homeDir` as Troupe's home. Stopping a Host that they start is the caller's job.
 * Each connection gets an `sshd -i`, as under inetd, so that a test can cut or stall the network between.
 */
export async function startSshd(built: { cli: string }, far: { homeDir: string; root?: string }) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-sshd-')));
  const path = (name: string) => join(dir, name);
  const write = (name: string, lines: string[]) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), `${lines.join('\n')}\n`, { mode: 0o700 });
  };
  const makeKey = (name: string, passphrase = '') => {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', name, '-f', path(name)]);
    return readFileSync(path(`${name}.pub`), 'utf8').trim();
  };
  // As root it wants this empty folder, which its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });

  const links = new Map<Socket, ChildProcess>();
  const server = createServer({ noDelay: true }, (socket) => {
    const args = ['-i', '-f', path('sshd_config'), '-E', path('sshd.log')];
    const daemon = spawn(locate('sshd') as string, args, { env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
    links.set(socket, daemon);
    for (const stream of [socket, daemon.stdin]) stream.on('error', () => {});
    socket.pipe(daemon.stdin);
    daemon.stdout.pipe(socket);
    socket.on('close', () => {
      for (const stream of [daemon.stdin, daemon.stdout]) stream.destroy();
      links.delete(socket);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const home = far.root ?? dir;
  write('far-bin/troupe', ['#!/bin/sh', `exec '${process.execPath}' '${built.cli}' "$@"`]);
  write('rc', []);
  write('login', ['#!/bin/sh', 'cd', `. '${path('rc')}'`, 'exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"']);
  write('authorized_keys', [makeKey('key')]);
  write('known_hosts', [`[127.0.0.1]:${port} ${makeKey('host_key')}`]);
  write('sshd_config', [
    `HostKey ${path('host_key')}`,
    `AuthorizedKeysFile ${path('authorized_keys')}`,
    `ForceCommand ${path('login')}`,
    `SetEnv "HOME=${home}" "TROUPE_HOME=${far.homeDir}" "PATH=${path('far-bin')}:/usr/bin:/bin"`,
    `PermitOpen 127.0.0.1:${port}`,
    'AuthenticationMethods publickey',
    'PermitUserRC no',
    'StrictModes no',
    'UsePAM no',
  ]);
  /** Lines for `Host far`, which beat the defaults. The alias `jump` is the same machine. */
  const configure = (...lines: string[]) =>
    write('ssh_config', [
      'Host far',
      ...lines,
      'Host *',
      'HostName 127.0.0.1',
      `Port ${port}`,
      `User ${userInfo().username}`,
      `IdentityFile ${path('key')}`,
      'IdentitiesOnly yes',
      'IdentityAgent none',
      `UserKnownHostsFile ${path('known_hosts')}`,
      'GlobalKnownHostsFile /dev/null',
      'StrictHostKeyChecking yes',
      'KexAlgorithms curve25519-sha256',
    ]);
  configure();
  // `ssh` finds ~/.ssh by the password file and not by HOME, so only -F keeps it away.
  write('bin/ssh', ['#!/bin/sh', `exec '${locate('ssh')}' -F '${path('ssh_config')}' "$@"`]);

  const cut = () => {
    for (const socket of links.keys()) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    cut();
    rmSync(dir, { recursive: true, force: true });
  });
  return {
    path,
    write,
    makeKey,
    configure,
    /** Under these variables, `ssh` is the one that knows `far`. */
    env: { PATH: `${path('bin')}:${process.env.PATH}` },
    transport: (options: Partial<SshProxyOptions> = {}) =>
      createSshProxyTransport({ destination: 'far', ssh: [path('bin/ssh')], ...options }),
    /** Shell lines that each login runs first. */
    onLogin: (...lines: string[]) => write('rc', lines),
    connections: () => links.size,
    /** Closes every open connection. */
    cut,
    /** Every open connection goes silent, and stays open. */
    stall() {
      for (const [socket, daemon] of links) {
        socket.unpipe().resume();
        daemon.stdout?.unpipe();
      }
    },
  };
}
