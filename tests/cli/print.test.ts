import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { gate, jsonLines, never, useWorld } from './world.ts';

const createWorld = useWorld(useBuild());

describe('a job', () => {
  test('starts a Host, works with real tools, and is remembered after a restart', async () => {
    const { cli, model } = await createWorld();
    cli.write('sum.mjs', 'console.log(2 - 3);\n');
    model.script(
      { text: 'Looking.', tools: [{ name: 'read', input: { path: 'sum.mjs' } }] },
      { tools: [{ name: 'edit', input: { path: 'sum.mjs', oldText: '-', newText: '+' } }] },
      { tools: [{ name: 'bash', input: { command: 'node sum.mjs; echo "$MINE"' } }] },
      { text: 'Fixed.' },
    );
    const first = await cli.run(['-p', '- fix it'], {
      stdin: '\uFEFFthe log\n',
      env: { MINE: 'from the client' },
    });
    expect(first).toMatchObject({ code: 0, stdout: 'Looking.\nFixed.\n' });
    expect(first.stderr).toMatch(/read sum\.mjs\n.*edit sum\.mjs\n.*bash node sum\.mjs/);
    expect(first.stderr).toMatch(/\n1 file changed · “node sum\.mjs; echo "\$MINE"” ran\n$/);
    expect(textOf(model.requests[0].messages.at(-1))).toBe('- fix it\n\nthe log\n');
    expect(textOf(model.requests[3].messages.at(-1))).toContain('5\nfrom the client');

    await cli.run(['daemon', 'stop']);
    expect(await cli.run(['-p', '--continue', 'and now?'])).toMatchObject({ code: 0, stdout: 'ok\n' });
    expect(model.requests[4].messages.map(textOf)).toContain('Fixed.');
    expect(await cli.run(['-p', 'hi', '--continue'], { cwd: cli.root })).toMatchObject({ code: 2 });
  });

  test('--until decides the exit code, and holds for that job alone', async () => {
    const { cli } = await createWorld();
    const failed = await cli.run(['-p', 'a', '--until', 'false']);
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/check false.*still fails/s) });
    expect(await cli.run(['-p', 'b', '--continue'])).toMatchObject({ code: 0 });
    expect(await cli.run(['-p', 'c', '--until', ''])).toMatchObject({ code: 2 });
  });

  test('flags beat variables, and neither outlives its Session', async () => {
    const { cli, model } = await createWorld();
    const env = { TROUPE_MODEL: 'from-variable' };
    const [{ sessionId }] = jsonLines(await cli.run(['-p', 'a', '--json'], { env }));
    await cli.run(['-p', 'b', '--model', 'from-flag'], { env });
    await cli.run(['-p', 'c']);
    await cli.run(['-p', 'd', '--session', sessionId]);
    expect(model.requests.map((request) => request.model)).toEqual([
      'from-variable',
      'from-flag',
      'm',
      'from-variable',
    ]);
  });

  test('an answer far past the bounds of a view is whole, and its control codes are shown', async () => {
    const { cli, model } = await createWorld();
    const long = `a${'😀'.repeat(limits.viewLength)}\r\n`;
    model.script({ text: `${long}\x1b]0;title\x07\x9b\r` }, { text: `${long}\x9b` });
    const plain = await cli.run(['-p', 'go']);
    expect(plain.stdout === `${long}\\u001b]0;title\\u0007\\u009b\\u000d\n`).toBe(true);

    const json = await cli.run(['-p', 'go', '--json']);
    const lines = jsonLines(json);
    expect(json.stdout.includes('\x9b')).toBe(false);
    expect(lines.at(-1).receipt).toEqual({ files: [], commands: [] });
    expect(lines.flatMap((line) => (line.type === 'text' ? line.text : [])).join('') === `${long}\x9b`).toBe(
      true,
    );
    expect(lines.at(-1)).toMatchObject({ type: 'result', phase: 'completed', runId: lines[0].runId });
    expect(lines.at(-1).result.text === `${long}\x9b`).toBe(true);
  });

  test('a retry shows its wait, and a reply that was cut is marked', async () => {
    const { cli, model } = await createWorld();
    const cut = gate();
    model.script(
      { status: 429, headers: { 'retry-after': '1' } },
      { text: 'half', hold: cut, cut: true },
      { text: 'whole' },
    );
    const job = cli.start(['-p', 'go']);
    await job.shows('half');
    cut.open();
    const { code, stdout, stderr } = await job.done;
    expect({ code, stdout }).toEqual({ code: 0, stdout: 'half\nwhole\n' });
    expect(stderr).toMatch(/Trying again in 1(\.\d)? s: .*429/);
    expect(stderr).toContain('cut short');
  });

  test('a reader that leaves early costs the Run nothing', async () => {
    const { cli, model } = await createWorld();
    const hold = gate();
    model.script(
      { text: 'one', hold, tools: [{ name: 'write', input: { path: 'made', content: 'x' } }] },
      { text: 'two' },
    );
    const job = cli.start(['-p', 'go']);
    await job.shows('one');
    job.child.stdout.destroy();
    hold.open();
    expect(await job.done).toMatchObject({ code: 0, stderr: expect.not.stringContaining('EPIPE') });
    expect(cli.read('made')).toBe('x');
  });

  test('with no terminal, permissions are rejected by name and questions cancelled', async () => {
    const { cli, model } = await createWorld();
    model.script(
      { tools: [{ name: 'write', input: { path: 'no\x1b[2J', content: 'x' } }] },
      { tools: [{ name: 'ask_user', input: { questions: [{ question: 'Which one?' }] } }] },
    );
    const { code, stdout, stderr } = await cli.run(['-p', 'go', '--permission-mode', 'ask']);
    expect({ code, stdout }).toEqual({ code: 0, stdout: 'ok\n' });
    expect(stderr).toContain("pass --allow 'Edit(/");
    expect(stderr).toContain('unanswered: Which one?');
    expect(stderr).not.toContain('\x1b');
    expect(cli.has('no\x1b[2J')).toBe(false);
  });
});

describe('exit codes', () => {
  test('a refused request is 1', async () => {
    const { cli, model } = await createWorld();
    model.script({ status: 401 });
    expect(await cli.run(['-p', 'go'])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('401'),
    });
  });

  test('bad usage is 2, and reaches no model', async () => {
    const { cli, model } = await createWorld({
      providers: { locked: { apiKeyEnv: 'LOCKED_KEY', model: 'm' } },
    });
    const cases: [string[], string, object?][] = [
      [['-p', ' '], 'prompt is empty'],
      [['-p', 'go', '--effort', 'hard'], '--effort'],
      [['-p', 'go'], 'TROUPE_PERMISSION_MODE', { env: { TROUPE_PERMISSION_MODE: 'yolo' } }],
      [['-p', 'go', '--provider', 'nobody'], 'anthropic, openai'],
      [['-p', 'go', '--provider', 'locked'], 'LOCKED_KEY'],
      [['-p', 'go', '--session', 'none'], '"none"'],
      [['-p', 'go', '--session', 'a', '--continue'], 'cannot be used with'],
      [['-p', 'go'], '4 MiB', { stdin: 'x'.repeat(limits.inputTextBytes + 1) }],
      [['fix', 'it'], 'use -p'],
      [['--model', 'm', 'doctor'], '--model goes with plain troupe or -p'],
    ];
    for (const [args, cause, options] of cases) {
      expect(await cli.run(args, options)).toEqual({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining(cause),
      });
    }
    expect(model.requests).toEqual([]);
  }, 60_000);

  test('a broken config gives its line, and a provider is never guessed from a key', async () => {
    const { cli, model, local } = await createWorld();
    cli.configure('{\n  "provider" "local"\n}');
    expect(await cli.run(['-p', 'go'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('config.json:2:14'),
    });

    cli.configure({ providers: { local: { ...local, apiKeyEnv: 'LOCAL_KEY', model: 'm' } } });
    const unchosen = await cli.run(['-p', 'go', '--json'], { env: { LOCAL_KEY: 'k' } });
    expect(unchosen.code).toBe(2);
    expect(jsonLines(unchosen)).toEqual([
      { type: 'error', code: 'invalid_params', message: expect.stringContaining('TROUPE_PROVIDER') },
    ]);
    expect(model.requests).toEqual([]);
  });

  test('Ctrl-C withdraws a waiting Input, and stops a Run; an Input behind that Run does not hang', async () => {
    const { cli, model } = await createWorld();
    model.script({ text: 'working', hold: never });
    const running = cli.start(['-p', 'first']);
    await running.shows('working');
    const [withdrawn, parked] = ['second', 'third'].map((text) => cli.start(['-p', text, '--continue']));
    await Promise.all([withdrawn.shows('busy'), parked.shows('busy')]);

    withdrawn.child.kill('SIGINT');
    expect(await withdrawn.done).toMatchObject({ code: 130, stdout: '' });
    expect(running.child.exitCode).toBeNull();
    running.child.kill('SIGINT');
    expect(await running.done).toMatchObject({ code: 130, stdout: 'working\n' });
    expect(await parked.done).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('not run'),
    });
    expect(model.requests).toHaveLength(1);
  });

  test.each([
    ['comes back', true],
    ['never comes back', false],
  ])('a Host that is killed and %s is 3', async (_, comesBack) => {
    const { cli, model } = await createWorld();
    model.script({ text: 'working', hold: never });
    const job = cli.start(['-p', 'go']);
    await job.shows('working');
    await cli.killHost();
    if (comesBack) await cli.run(['daemon', 'start']);
    expect(await job.done).toEqual({
      code: 3,
      stdout: 'working\n',
      stderr: expect.stringContaining('unknown'),
    });
  });
});

test("a job that waits its turn prints nothing of the other's Run", async () => {
  const { cli, model } = await createWorld();
  const hold = gate();
  model.script(
    { text: 'theirs', hold, tools: [{ name: 'glob', input: { pattern: '*' } }] },
    { text: 'still theirs' },
    { text: 'mine' },
  );
  const other = cli.start(['-p', 'first']);
  await other.shows('theirs');
  const job = cli.start(['-p', 'second', '--continue']);
  await job.shows('busy');
  hold.open();
  expect(await other.done).toMatchObject({ code: 0, stdout: 'theirs\nstill theirs\n' });
  expect(await job.done).toMatchObject({
    code: 0,
    stdout: 'mine\n',
    stderr: expect.not.stringContaining('glob'),
  });
});
