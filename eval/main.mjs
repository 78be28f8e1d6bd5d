// Gives each task to `troupe -p`, in a scratch home, and then runs the task's own check.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { connectClient } from '../dist/client.js';
import { createToolRunner } from '../dist/coding.js';
import { checkCommand, loadTask, makeRepository, passed, taskNames } from './task.mjs';

const cli = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const taskMs = 10 * 60_000;
/** The solutions are here, and the scratch home leaves the real one unguarded. */
const denyRead = [
  fileURLToPath(new URL('.', import.meta.url)),
  process.env.TROUPE_HOME ?? join(homedir(), '.troupe'),
];

const program = new Command('npm run eval --')
  .argument('[tasks...]', `by default all: ${taskNames.join(', ')}`)
  .requiredOption('--provider <name>', 'its key comes from its usual variable')
  .option('--model <name>')
  .option('--effort <level>')
  .option('--max-cost <usd>', 'for each task')
  .option('--config <file>', 'a config.json, as for a server of your own')
  .option('--keep', 'keep the repositories and the Sessions')
  .option('--json', 'print one line of JSON for each task')
  .parse();
const options = program.opts();
const names = program.args.length > 0 ? program.args : taskNames;
const unknown = names.find((name) => !taskNames.includes(name));
if (unknown) program.error(`There is no task "${unknown}". The tasks are: ${taskNames.join(', ')}.`);

const root = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-eval-')));
const homeDir = join(root, 'home');
const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TROUPE_'));
const env = { ...Object.fromEntries(inherited), TROUPE_HOME: homeDir };
// Ctrl-C reaches `troupe -p` too, whose exit then ends the loop, so that the Host is stopped.
process.on('SIGINT', () => {});

try {
  await setUpHome();
  const { text } = await runCheck({ check: '' }, root);
  if (!text.includes(passed)) throw new Error(`No check can be run here. ${text}`);
  const results = [];
  if (!options.json) console.log(row('Task', 'Result', 'Requests', 'Tokens', 'Cost'));
  for (const name of new Set(names)) {
    const result = await attempt(name);
    results.push(result);
    console.log(options.json ? JSON.stringify(result) : lineOf(name, verdictOf(result), [result]));
  }
  const solved = results.filter((result) => result.solved).length;
  if (!options.json) console.log(lineOf('all', `${solved} of ${results.length} solved`, results));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await troupe(['daemon', 'stop', '--force']);
  if (options.keep) console.error(`Kept in ${root}`);
  else rmSync(root, { recursive: true, force: true });
}

function troupe(args, cwd = root) {
  return new Promise((resolve) => {
    const how = { cwd, env, timeout: taskMs, maxBuffer: Number.POSITIVE_INFINITY };
    const done = (error, stdout, stderr) =>
      resolve({ code: error?.code, isLate: child.killed, stdout, stderr });
    const child = execFile(process.execPath, [cli, ...args], how, done);
    child.stdin.end();
  });
}

async function setUpHome() {
  mkdirSync(homeDir);
  if (options.config) copyFileSync(options.config, join(homeDir, 'config.json'));
  const given = await troupe(['config', 'get', 'denyRead', '--json']);
  if (given.code) throw new Error(given.stderr);
  denyRead.push(...JSON.parse(given.stdout));
  const { code, stderr } = await troupe(['config', 'set', 'denyRead', JSON.stringify(denyRead)]);
  if (code) throw new Error(stderr);
}

async function attempt(name) {
  const task = await loadTask(name);
  const workDir = join(root, name);
  makeRepository(task, workDir);
  const { provider, model, effort, maxCost } = options;
  const flags = Object.entries({ provider, model, effort, 'max-cost': maxCost }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  const { code, isLate, stdout, stderr } = await troupe(['-p', task.prompt, '--json', ...flags], workDir);
  const last = JSON.parse(stdout.trim().split('\n').at(-1) || '{}');
  // A missing key or a dead server says nothing of the model, so it must not count against it.
  const isSetUp = ['auth', 'network', 'rate_limit'].includes(last.error?.kind) || code === 2;
  if (last.type !== 'result' || isSetUp || (code === 130 && !isLate))
    throw new Error(`Stopped at ${name}. ${last.error?.message ?? last.message ?? stderr}`.trim());

  const client = await connectClient({ homeDir });
  const { physicalRequestCount, usage, cost } = await client.statistics.read(last.sessionId);
  await client.disconnect();
  const { isError, text } = await runCheck(task, workDir);
  return {
    task: name,
    solved: !isError && text.includes(passed),
    ending: isLate ? 'out of time' : (last.error?.kind ?? last.phase),
    requests: physicalRequestCount,
    tokens: usage,
    costUsd: cost.unpricedRequests > 0 ? null : cost.usd,
  };
}

/** The check runs the model's code, so it runs in the sandbox too. */
async function runCheck(task, workDir) {
  const runner = await createToolRunner({ workDir, config: { denyRead, sandbox: 'required' } });
  try {
    return await runner.run({ name: 'bash', input: { command: checkCommand(task) } });
  } finally {
    await runner.close();
  }
}

function verdictOf({ solved, ending }) {
  return `${solved ? 'solved' : 'not solved'}${ending === 'completed' ? '' : ` (${ending})`}`;
}

function lineOf(name, verdict, results) {
  const sum = (of) => results.reduce((total, result) => total + of(result), 0);
  const isPriced = results.every(({ costUsd }) => costUsd !== null);
  const cost = isPriced ? `$${sum((it) => it.costUsd).toFixed(4)}` : 'no price';
  const [requests, tokens] = [sum((it) => it.requests), sum((it) => it.tokens.total)];
  return row(name, verdict, String(requests), tokens.toLocaleString('en'), cost);
}

function row(name, verdict, ...figures) {
  return [name.padEnd(12), verdict.padEnd(28), ...figures.map((figure) => figure.padStart(10))].join('  ');
}
