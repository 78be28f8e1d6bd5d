import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, onTestFinished } from 'vitest';
import { needs } from './needs.ts';

export function needsSecretService() {
  needs('dbus-daemon');
  needs('dbus-send', 'dbus-bin');
  needs('gnome-keyring-daemon', 'gnome-keyring');
}

/** A session bus of this test's own, which starts no service by itself. */
export async function startBus() {
  // Only a bus in a folder that the sandbox hides counts.
  const home = mkdtempSync('/tmp/troupe-bus-');
  const socket = `${home}/bus`;
  const env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${socket}` };
  const whole = { ...env, PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home };
  const started: [ChildProcess, Promise<unknown>][] = [];
  onTestFinished(async () => {
    for (const [child, exited] of started.reverse()) await (child.kill('SIGKILL') && exited);
    rmSync(home, { recursive: true, force: true });
  });
  function start(program: string, ...args: string[]) {
    const child = spawn(program, args, { env: whole, stdio: ['pipe', 'ignore', 'ignore'] });
    started.push([child, once(child, 'exit')]);
    return child;
  }
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env: whole, encoding: 'utf8', stdio: 'pipe' });
  const send = (...args: string[]) => run('dbus-send', '--session', '--print-reply', ...args);

  const allowed = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  writeFileSync(
    `${home}/bus.conf`,
    `<busconfig><listen>unix:path=${socket}</listen><policy context="default">${allowed}</policy></busconfig>`,
  );
  start('dbus-daemon', `--config-file=${home}/bus.conf`, '--nofork');
  await expect.poll(() => existsSync(socket), { timeout: 20_000 }).toBe(true);
  return { env, socket, start, run, send };
}

/** GNOME Keyring, unlocked, on such a bus. */
export async function startSecretService() {
  const { env, socket, start, run, send } = await startBus();
  const daemon = start('gnome-keyring-daemon', '--foreground', '--unlock', '--components=secrets');
  daemon.stdin.end('password');
  const ask = (method: string, argument: string) =>
    send(
      ...['--dest=org.freedesktop.secrets', '/org/freedesktop/secrets'],
      ...[`org.freedesktop.Secret.Service.${method}`, argument],
    );
  const login = '/org/freedesktop/secrets/collection/login';
  await expect.poll(() => ask('ReadAlias', 'string:default'), { timeout: 20_000 }).toContain(login);
  const library = createRequire(import.meta.url).resolve('@napi-rs/keyring');
  const listing = `JSON.stringify(require(process.argv[1]).findCredentials('troupe').map((it) => it.password).sort())`;
  return {
    env,
    socket,
    daemon,
    lock: () => ask('Lock', `array:objpath:${login}`),
    secrets: (): string[] => JSON.parse(run(process.execPath, '-p', listing, library)),
  };
}
