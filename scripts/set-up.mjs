// Makes a clone ready to run, and does nothing where it already is. It needs only Node and npm.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
const at = (path) => join(root, path);
const sqlite = at('node_modules/sqlite3');
// An `npm install -g .` or `npm pack --dry-run` that led here has left its flags in the environment.
const here = ['--no-global', '--no-dry-run'];

/** Its output goes to stderr, which leaves stdout to the command that follows. */
export function setUp({ withDeclarations = false } = {}) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major === 20 ? minor < 19 : major < 20)
    fail(`Troupe needs Node 20.19 or later. This is ${process.versions.node}.`);

  if (!isInstalled()) {
    say('Installing dependencies. sqlite3 may compile for a few minutes, in silence.');
    // `ci` starts from nothing, so over an earlier install it would compile sqlite3 again.
    const install = existsSync(at('node_modules/.package-lock.json')) ? ['install', '--no-save'] : ['ci'];
    run('npm', [...install, ...here, '--include=dev', '--include=optional', '--no-audit', '--no-fund']);
  }
  if (!hasSqlite()) {
    say('Building sqlite3, which may compile for a few minutes.');
    run('npm', ['rebuild', 'sqlite3', ...here]);
    if (!hasSqlite()) fail('Your npm skips install scripts. Run: npm rebuild sqlite3 --ignore-scripts=false');
  }
  repairSqlite();
  const sources = readdirSync(at('src'), { recursive: true }).map((path) => join('src', path));
  const forNode = sources.filter((path) => !path.startsWith('src/web'));
  // Only a package needs the declarations, which take far longer than the rest.
  const outputs = [
    'dist/cli.js',
    'dist/tree-sitter-bash.wasm',
    ...(withDeclarations ? ['dist/client.d.ts'] : []),
  ];
  if (!isBuilt(outputs, [...forNode, 'tsup.config.ts'])) {
    say('Building Troupe.');
    run(at('node_modules/.bin/tsup'), ['--silent', ...(withDeclarations ? [] : ['--no-dts'])]);
  }
  if (!isBuilt(['dist/web/index.html'], [...sources, 'vite.config.ts', 'scripts/pin-scripts.ts'])) {
    say('Building the web UI.');
    // A test runner sets NODE_ENV, which would bundle React's development build.
    run(at('node_modules/.bin/vite'), ['build', '--logLevel', 'error'], { NODE_ENV: 'production' });
  }
}

/** npm lists what it installed in a lockfile of its own. Optional packages may be for other systems. */
function isInstalled() {
  const packagesIn = (path) =>
    existsSync(at(path)) ? JSON.parse(readFileSync(at(path), 'utf8')).packages : {};
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function hasSqlite() {
  return ['build', 'build/Release'].some((folder) => existsSync(join(sqlite, folder, 'node_sqlite3.node')));
}

/** sqlite3 installs its prebuilt binary without trying it, even on a system whose glibc is too old for it. */
export function repairSqlite() {
  const fault = hasSqlite() && sqliteFault();
  if (!fault) return;
  say(`sqlite3 does not load here (${fault}). Compiling it, which takes a few minutes.`);
  // `npm rebuild` would fetch the same binary again. This script deletes it, and then compiles.
  run('npm', ['run', 'rebuild', '--prefix', sqlite, '--silent', ...here]);
  const remaining = sqliteFault();
  if (remaining) fail(`sqlite3 was compiled, and still does not load (${remaining}).`);
}

/** Loads it in a process of its own, since a damaged binary can crash the one that loads it. */
function sqliteFault() {
  const load = `try { require(process.argv[1]) } catch (error) { console.log(error.message); process.exitCode = 1 }`;
  const { status, signal, stdout } = spawnSync(process.execPath, ['-e', load, sqlite], { encoding: 'utf8' });
  return status === 0 ? undefined : stdout?.split('\n')[0] || `it ended with ${signal ?? status}`;
}

/** Folders are among the sources, since their times show a deleted file. */
function isBuilt(outputs, sources) {
  const timeOf = (path) => statSync(at(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = ['src', ...sources, 'package.json', 'package-lock.json', 'tsconfig.json'];
  return Math.min(...outputs.map(timeOf)) >= Math.max(...inputs.map(timeOf));
}

function run(command, args, variables) {
  const env = { ...process.env, ...variables };
  const { status, error } = spawnSync(command, args, { cwd: root, env, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  const hint = command === 'npm' ? ' To compile, sqlite3 needs python3, make and a C++ compiler.' : '';
  fail(`Set-up failed at: ${command} ${args.join(' ')}.${error ? ` ${error.message}.` : hint}`);
}

function say(line) {
  process.stderr.write(`${line}\n`);
}

export function fail(line) {
  say(line);
  process.exit(1);
}
