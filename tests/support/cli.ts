import { spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stopHost } from '../../src/client/daemon-control.ts';

interface Options {
  env?: Record<string, string>;
  cwd?: string;
  /** What to pipe in. `null` leaves stdin open. */
  stdin?: string | null;
}

/** A scratch home and project for one test, and the built `troupe` run in them. It all ends with the test. */
export function createCli(built: { cli: string }, config?: object) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-cli-')));
  const [homeDir, workDir] = [join(root, 'home'), join(root, 'project')];
  for (const folder of [homeDir, workDir]) mkdirSync(folder);
  const env = { PATH: process.env.PATH ?? '', HOME: root, TROUPE_HOME: homeDir };
  const descriptor = (profile: string) => join(homeDir, 'profiles', profile, 'host.json');
  const started: { kill(): unknown; done: Promise<unknown> }[] = [];

  function launch(command: string, args: string[], options: Options = {}) {
    const child = spawn(command, args, { cwd: options.cwd ?? workDir, env: { ...env, ...options.env } });
    const seen = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
    child.stdin.on('error', () => {});
    if (options.stdin !== null) child.stdin.end(options.stdin);
    const done = new Promise<typeof seen & { code: number | string | null }>((resolve) =>
      child.on('close', (code, signal) => resolve({ ...seen, code: code ?? signal })),
    );
    started.push({ kill: () => child.kill('SIGKILL'), done });
    const shows = (text: string) =>
      until(
        () => (seen.stdout + seen.stderr).includes(text),
        () => `${text} in ${JSON.stringify(seen)}`,
      );
    return { child, seen, done, shows };
  }

  const cli = {
    root,
    homeDir,
    workDir,
    env,
    launch,
    start: (args: string[], options?: Options) => launch(process.execPath, [built.cli, ...args], options),
    run: (args: string[], options?: Options) => cli.start(args, options).done,
    host: (profile = 'default') => JSON.parse(readFileSync(descriptor(profile), 'utf8')),
    configure: (value: object | string) =>
      writeFileSync(join(homeDir, 'config.json'), typeof value === 'string' ? value : JSON.stringify(value)),
    read: (path: string) => readFileSync(join(workDir, path), 'utf8'),
    has: (path: string) => existsSync(join(workDir, path)),
    write(path: string, content: string) {
      mkdirSync(dirname(join(workDir, path)), { recursive: true });
      writeFileSync(join(workDir, path), content);
    },
    /** Ends the Host as a crash would. */
    async killHost(profile = 'default') {
      const { pid } = cli.host(profile);
      process.kill(pid, 'SIGKILL');
      killed.add(pid);
      await until(
        () => !isAlive(pid),
        () => 'the Host to end',
      );
    },
  };
  const killed = new Set<number>();

  if (config) cli.configure(config);
  onTestFinished(async () => {
    for (const command of started) command.kill();
    await Promise.all(started.map((command) => command.done));
    const profiles = join(homeDir, 'profiles');
    for (const profile of existsSync(profiles) ? readdirSync(profiles) : []) {
      if (!existsSync(descriptor(profile)) || killed.has(cli.host(profile).pid)) continue;
      // A test may have left a Host that can't be reached.
      await stopHost({ homeDir, profile, force: true }).catch(() => {});
    }
    rmSync(root, { recursive: true, force: true });
  });
  return cli;
}

function until(probe: () => boolean, what: () => string) {
  return vi.waitFor(
    () => {
      if (!probe()) throw new Error(`Never happened: ${what()}`);
    },
    { timeout: 20_000, interval: 15 },
  );
}

function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps an orphan, as in some containers, it lingers as a zombie.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
