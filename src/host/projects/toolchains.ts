// How a Project is tested, going by its files, and which programs its commands can find. Nothing is run.
import { readFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { isRecord } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { exists, statNow } from '../../system/stat.ts';

const programs =
  'node npm pnpm yarn bun deno python3 python pip uv poetry pytest cargo go java mvn gradle dotnet ruby php gcc clang cmake make just git gh rg jq curl';

/** The first file that is there names the tool. */
const packageManagers = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};
const pythonRunners = { 'uv.lock': 'uv run', 'poetry.lock': 'poetry run' };

/** Within a row, the first file that is there gives the command. */
const testCommands: Record<string, string>[] = [
  { 'Cargo.toml': 'cargo test' },
  { 'go.mod': 'go test ./...' },
  { mvnw: './mvnw test', 'pom.xml': 'mvn test' },
  { gradlew: './gradlew test', 'build.gradle': 'gradle test', 'build.gradle.kts': 'gradle test' },
  { 'deno.json': 'deno test', 'deno.jsonc': 'deno test' },
  { 'mix.exs': 'mix test' },
  { '.rspec': 'bundle exec rspec' },
  { 'phpunit.xml': 'vendor/bin/phpunit', 'phpunit.xml.dist': 'vendor/bin/phpunit' },
  { 'Package.swift': 'swift test' },
];

const checkScripts = ['lint', 'typecheck', 'type-check', 'check', 'build'];

interface Files {
  /** What the first of a table's files that is there stands for. */
  choose(table: Record<string, string>): string | undefined;
  has(name: string): boolean;
  /** Empty where it is not there. */
  text(name: string): string;
}

/** `names` are those at the top of the Project that may be read, a folder's with a slash. */
export function describeToolchains(workDir: string, names: ReadonlySet<string>, env: Env): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const found = programs.split(' ').filter((name) => folders.some((folder) => exists(join(folder, name))));
  const files: Files = {
    choose: (table) => Object.entries(table).find(([name]) => names.has(name))?.[1],
    has: (name) => names.has(name),
    text: (name) => (names.has(name) ? smallText(join(workDir, name)) : ''),
  };
  const node = nodeCommands(files, workDir);
  const tests = [
    node.test,
    pythonTest(files),
    ...testCommands.map(files.choose),
    /^test\s*:/m.test(files.text('Makefile')) && 'make test',
    /^test\b.*:/m.test(files.text('justfile')) && 'just test',
  ].filter(Boolean);
  return [
    found.length > 0 && `On PATH: ${found.join(' ')}`,
    tests.length > 0 && `Likely test command: ${tests.join('; ')}`,
    node.others && `Also: ${node.others}`,
    node.install && `Dependencies are not installed: ${node.install}`,
  ].filter((line) => typeof line === 'string');
}

function nodeCommands(files: Files, workDir: string): { test?: string; others?: string; install?: string } {
  const { scripts, dependencies, devDependencies } = jsonOf(files.text('package.json'));
  if (!isRecord(scripts)) return {};
  const manager = files.choose(packageManagers) ?? 'npm';
  const script = typeof scripts.test === 'string' ? scripts.test : '';
  // Its name tells how to run one test. The script's own text may hold a secret.
  const runner = /\b(vitest|jest|mocha|ava|playwright|node --test)\b/.exec(script)?.[0];
  const hasTests = script !== '' && !script.includes('no test specified');
  const needsPackages = Object.keys({ ...Object(dependencies), ...Object(devDependencies) }).length > 0;
  const others = checkScripts.filter((name) => name in scripts).map((name) => `${manager} run ${name}`);
  return {
    test: hasTests
      ? `${manager} ${manager === 'bun' ? 'run test' : 'test'}${runner ? ` (${runner})` : ''}`
      : undefined,
    others: others.join('; ') || undefined,
    install: needsPackages && !hasPackages(workDir) ? `${manager} install` : undefined,
  };
}

/** A workspace's may be those of a folder above it. */
function hasPackages(folder: string): boolean {
  if (['node_modules', '.pnp.cjs'].some((name) => exists(join(folder, name)))) return true;
  return folder !== dirname(folder) && hasPackages(dirname(folder));
}

function pythonTest(files: Files): string | undefined {
  const runner = files.choose(pythonRunners) ?? (files.has('.venv/') ? '.venv/bin/python -m' : 'python3 -m');
  const namesPytest = [
    'pyproject.toml',
    'setup.cfg',
    'tox.ini',
    'requirements.txt',
    'requirements-dev.txt',
  ].some((name) => /\bpytest\b/.test(files.text(name)));
  if (namesPytest || files.has('pytest.ini') || files.has('conftest.py')) return `${runner} pytest`;
  return files.has('manage.py') ? 'python3 manage.py test' : undefined;
}

function smallText(path: string): string {
  const stats = statNow(path);
  try {
    return stats?.isFile() && stats.size <= limits.overviewFileBytes
      ? new TextDecoder().decode(readFileSync(path))
      : '';
  } catch {
    return '';
  }
}

/** A broken file is the model's to find, as it would without this look. */
function jsonOf(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}
