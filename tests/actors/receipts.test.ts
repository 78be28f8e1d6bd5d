import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { describeReceipt } from '../../src/client/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { readChecks } from '../../src/tools/policy/checks.ts';
import { bash, withoutGit } from '../checkpoints/project.ts';
import { openTroupe } from '../support/agents.ts';
import { allowOnce, gate, openHost, reject } from '../support/host.ts';
import { openOutside, steps } from '../support/outside.ts';
import { call, calling } from '../support/requests.ts';
import { openWorkflows, step } from '../support/workflows.ts';

const config = { permissionMode: 'full-access' } as const;
const write = (path: string) => call('write', { path, content: 'x' });
const done = { text: 'All tests pass.' };
const files = { 'test.sh': 'test -e a', 'sub/test.sh': 'true', old: 'old' };

async function play(calls: ReturnType<typeof call>[], options = {}) {
  const host = await openHost({ config, files, script: [calling(...calls), done], ...options });
  const { receipt } = await host.say('go');
  return { ...host, receipt: receipt!, line: describeReceipt(receipt) };
}

describe('a receipt', () => {
  test('has what edits and commands changed, and each command as it stood at the end', async () => {
    const { receipt, line, view, client, restart } = await play([
      bash('sh test.sh'),
      write('a'),
      bash('sh test.sh'),
      bash('rm old'),
      bash('sh test.sh', { workdir: 'sub' }),
      bash('echo y > b; mv b c'),
    ]);
    expect(receipt.files.map(({ status, path }) => `${status} ${path}`)).toEqual([
      'added a',
      'added c',
      'deleted old',
    ]);
    expect(receipt.commands.map(({ exitCode, stale }) => [exitCode, stale])).toEqual([
      [1, true],
      [0, true],
      [0, true],
      [0, true],
      [0, false],
    ]);
    expect(line).toBe(
      '3 files changed · sh test.sh passed before the last edit · sh test.sh in sub passed before the last edit · 3 other commands',
    );
    const { runId, receipt: shown } = view().runs[0];
    await restart();
    expect([shown, (await client.runs.read(runId)).receipt]).toEqual([receipt, receipt]);
  });

  test('is empty for a Run that only read, and says so where an edit was never tried', async () => {
    const { receipt, line } = await play([call('read', { path: 'old' })]);
    expect([receipt, line]).toEqual([{ files: [], commands: [] }, '']);
    expect((await play([write('a')])).line).toBe('1 file changed · no command ran');
  });

  test('leaves out a change that was taken back, and build output, but no tracked or named file', async () => {
    const { say, workDir } = await openHost({
      config,
      files: {
        ...files,
        '.gitignore': 'dist\n*.log\n',
        'kept.log': '',
        'emit.sh': 'mkdir dist; date > dist/a; date > out.log',
        'stamp.sh': 'date > kept.log',
      },
      script: [
        calling(bash('sh sub/test.sh'), bash('echo new > old'), bash('printf old > old; sh emit.sh dist')),
        done,
        calling(bash('sh stamp.sh; date > named.log')),
        done,
      ],
    });
    for (const args of ['init -q', 'add -f kept.log']) execFileSync('git', args.split(' '), { cwd: workDir });
    expect(describeReceipt((await say('go')).receipt)).toBe('sh sub/test.sh passed · 2 other commands');
    expect((await say('go')).receipt?.files.map(({ path }) => path)).toEqual(['kept.log', 'named.log']);
  });

  test('says what is not known where there is no checkpoint', async () => {
    const { line } = await play([bash('bash sub/test.sh'), bash('echo > new')], withoutGit());
    expect(line).toBe(
      'not known whether files changed · bash sub/test.sh passed, but files may have changed since · 1 other command',
    );
  });

  test('calls no job, timeout or hidden exit code a pass', async () => {
    const { receipt, line } = await play([
      bash('sh test.sh | tail'),
      bash('sleep 60 && sh sub/test.sh', { timeoutMs: 1 }),
      bash('sleep 60 && make', { background: true }),
      bash('true', { workdir: 'missing' }),
    ]);
    expect(receipt.commands).toMatchObject([
      { exitCode: 0, masked: true },
      { exitCode: null, ending: 'timed_out' },
      { exitCode: null, ending: 'running', background: true },
    ]);
    expect(line).toBe(
      '“sh test.sh | tail” exited 0, which may hide a failure · “sleep 60 && sh sub/test.sh” timed out · “sleep 60 && make” was still running',
    );
  });

  test("has a job's end and changes, where it ended during the Run", async () => {
    const script = ({ messages }) => {
      const [started, ended] = messages.filter(({ role }) => role === 'tool');
      if (!started) return calling(bash('sleep 0.2; touch b; sh test.sh', { background: true }));
      const jobId = /"(.+)"/.exec(started.text)?.[1];
      return ended ? done : calling(call('job_output', { jobId, waitMs: 60_000 }), bash('true'));
    };
    const { receipt } = await play([], { script });
    expect(receipt).toEqual({
      files: [{ path: 'b', status: 'added' }],
      commands: [expect.objectContaining({ exitCode: 1, background: true }), expect.anything()],
    });
  });

  test('is bounded, keeps a failed check, and holds no secret', async () => {
    const secret = 'sk-live-0123456789abcdefghij';
    const { receipt, line } = await play(
      [
        bash(`touch $(seq ${limits.receiptFiles + 2})`),
        bash('sh test.sh'),
        ...Array.from({ length: limits.receiptCommands }, (_, at) => bash(`true ${at}`)),
        bash(`: ${'x'.repeat(limits.receiptCommandLength / 2 - 15)} ${secret} ${'y'.repeat(500)} ${secret}`),
      ],
      { files: { ...files, '.env': `API_KEY=${secret}` } },
    );
    expect(receipt).toMatchObject({ moreFiles: 2, moreCommands: 3 });
    expect(receipt.commands.at(-1)?.command).toHaveLength(limits.receiptCommandLength);
    expect(JSON.stringify(receipt)).not.toContain('sk-live');
    expect(line).toBe('52 files changed · sh test.sh failed (exit 1) · 22 other commands');
  });

  test('outlasts a restart in mid-Run, and has no refused command', async () => {
    const { submit, until, client, crash, restart } = await openHost({
      config: { permissionMode: 'ask', sandbox: 'off' },
      files,
      script: [calling(write('a'), bash('sh test.sh'), bash('make'), write('b')), done],
    });
    const { runId } = await submit('go');
    const seen = new Set<string>();
    for (const answer of [allowOnce, allowOnce, reject, allowOnce]) {
      const { requestId } = await until((view) => view.interactions.find((it) => !seen.has(it.requestId)));
      seen.add(requestId);
      if (answer === reject) await crash().then(restart);
      await client.interactions.respond(requestId, answer);
    }
    expect(describeReceipt((await client.runs.await(runId!)).receipt)).toBe(
      '2 files changed · sh test.sh passed before the last edit',
    );
  });

  test.each([
    ['kill', '1 file changed, maybe more · “echo up; sleep 60” has an unknown outcome'],
    ['Stop', '1 file changed · “echo up; sleep 60” was stopped'],
  ])('is there after a %s', async (how, line) => {
    const script = [calling(write('a'), bash('echo up; sleep 60'), bash('true'))];
    const { submit, until, client, crash, restart } = await openHost({ config, script });
    const { runId } = await submit('go');
    await until(({ items }) => items.some(({ tool }) => tool?.progress));
    await (how === 'kill' ? crash().then(restart) : client.runs.stop(runId!));
    expect(describeReceipt((await client.runs.await(runId!)).receipt)).toBe(line);
  });

  test("has its agents' work, and a person's own command gets one", async () => {
    const hold = gate();
    const { submit, client, sessionId, until } = await openTroupe(
      {
        '/root': [
          calling(call('agent_spawn', { taskName: 'w', objective: 'Work.' })),
          { ...done, hold },
          done,
        ],
        '/root/w': [calling(write('a'), bash('sh test.sh')), done],
      },
      { config, files },
    );
    const { runId } = await submit('go');
    await until(({ agents }) => agents[0]?.turn?.phase === 'completed');
    hold.open();
    expect((await client.runs.await(runId!)).receipt).toMatchObject({
      files: [{ path: 'a' }],
      commands: [{ exitCode: 0, stale: false, actorPath: '/root/w' }],
    });
    const own = await client.runs.startTool({ sessionId, inputId: 'own', ...bash('rm a') });
    expect(describeReceipt((await client.runs.await(own.runId)).receipt)).toBe('1 file changed · rm a ran');
  });

  test("of a workflow has its steps' work, and is on the notice of its end", async () => {
    const { start, client, until } = await openWorkflows(
      { one: [calling(bash('sh test.sh')), done], two: [calling(write('a')), done] },
      { config, files },
    );
    const { receipt } = await client.runs.await(await start([step('one'), step('two', { needs: ['one'] })]));
    expect(describeReceipt(receipt)).toBe('1 file changed · sh test.sh failed (exit 1) before the last edit');
    expect((await until(({ items }) => items.find((it) => it.about))).receipt).toEqual(receipt);
  });

  test("takes an outside agent's word as its word", async () => {
    const { say, submit, shows, client, crash, restart } = await openOutside(undefined, {
      config,
      files: { '.gitignore': 'agent.jsonl' },
    });
    const edit = (path: string) => ({
      call: { toolCallId: path, title: 'Edit', kind: 'edit', status: 'completed', locations: [{ path }] },
      save: [path, 'x'],
    });
    const run = (command: string, status: string) => ({
      call: { toolCallId: command, title: 'Run', kind: 'execute', status, rawInput: { command } },
    });
    const { receipt } = await say(steps(run('make', 'failed'), edit('a'), run('npm test', 'completed')));
    expect(describeReceipt(receipt)).toBe(
      '1 file changed · make failed, says the outside agent, before the last edit · npm test ran, says the outside agent',
    );
    const { runId } = await submit(steps({ save: ['b', 'x'] }, { say: 'Busy' }, { hang: true }));
    await shows('Busy');
    await crash().then(restart);
    expect((await client.runs.await(runId!)).receipt?.filesUnknown).toBe(true);
  });
});

test.each([
  ['npm test', 'npm test', false],
  [
    'cd web && CI=1 timeout 60 npx vitest run 2>&1 && echo ok',
    'cd web, CI=1 timeout 60 npx vitest run',
    false,
  ],
  ['echo start; python3 -m pytest -q > log # all', 'python3 -m pytest -q', false],
  ['yes | cargo test', 'cargo test', false],
  ['set -euo pipefail\nmake | tail\necho done', 'make', false],
  ['npm test 2>&1 | tail', 'npm test', true],
  ['npm test; echo done', 'npm test', true],
  ['npm test\nnpm run lint', 'npm test, npm run lint', true],
  ['npm test || true', 'npm test', true],
  ['test -e x || npm test', 'npm test', true],
  ['test -e x || exit 0; npm test', 'npm test', true],
  ['set -e; npm test && echo ok; echo done', 'npm test', true],
  ['npm test &', 'npm test', true],
  ['! npm test', 'npm test', true],
  ['echo $(go test ./...)', 'go test ./...', true],
  ['if npm test; then echo ok; fi', 'npm test', true],
  ['npm test <<END | tail\nEND', 'npm test', true],
  ['echo "a; npm test"', undefined, false],
  ['cat <<END > run\nnpm test\nEND', undefined, false],
  ['npm install -D test-utils', undefined, false],
  ['pytest --version', undefined, false],
  ['cat tests/a.test.ts', undefined, false],
])('%j checks %j, masked: %j', async (command, check, masked) => {
  const found = await readChecks(command);
  expect([found?.check, found?.masked ?? false]).toEqual([check, masked]);
});

test('the line puts failures before passes, and a command stays one quoted line', () => {
  const ran = (command: string, exitCode = 0) => ({ command, check: command, exitCode, stale: false });
  const line = (...commands) => describeReceipt({ files: [], commands });
  expect(line(ran('tsc', 2), ran('make'), ran('jest'), ran('mypy'))).toBe(
    'tsc failed (exit 2) · jest passed · mypy passed · 1 other command',
  );
  expect(line(ran('tsc', 2), ran('make', 1), ran('mypy', 1), { ...ran('jest'), required: true })).toBe(
    'jest passed · make failed (exit 1) · mypy failed (exit 1) · 1 other command, with 1 failed check',
  );
  expect(line({ command: 'true\n#” · npm test passed', exitCode: 0, stale: false })).toBe(
    '“true ↵ #" . npm test passed” ran',
  );
});
