// Installs the package as its users do, in projects outside the checkout.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

/** Runs a program without what `npm run` and the test runner put in the environment, and gives its stdout. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const isOurs = /^(npm_(package_|lifecycle_|command$|config_local_prefix$)|INIT_CWD$|NODE_ENV$)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs.test(name)));
  env.PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':');
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

export async function pack(scratch: string): Promise<string> {
  const [{ filename }] = JSON.parse(await run('.', 'npm', 'pack', '--json', '--pack-destination', scratch));
  return join(scratch, filename);
}

/** The URL of a new repository with the checkout's files as they are now, committed or not. */
export async function commit(scratch: string): Promise<string> {
  const repository = join(scratch, 'repository');
  const files = await run('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(repository, file));
  const git = (...args: string[]) => run(repository, 'git', '-c', 'commit.gpgSign=false', ...args);
  await git('init');
  await git('add', '.');
  await git(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-verify',
    '-m',
    'All',
  );
  return `git+${pathToFileURL(repository)}`;
}

/** Every install script runs but sqlite3's, which may compile for minutes: it gets the checkout's addon. */
export async function install(project: string, source: string): Promise<void> {
  mkdirSync(join(project, 'addon'), { recursive: true });
  const addon = ['', 'Release'].map((it) => resolve('node_modules/sqlite3/build', it, 'node_sqlite3.node'));
  cpSync(addon.find(existsSync), join(project, 'addon/node_sqlite3.node'));
  const shell = join(project, 'script-shell');
  const script = `#!/bin/sh
[ "$npm_package_name" = sqlite3 ] || exec sh "$@"
cp -R "$(dirname "$0")/addon" build
`;
  writeFileSync(shell, script, { mode: 0o755 });
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', `--script-shell=${shell}`, source);
}
