import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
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

  test('takes rules, an image and a schema, and prints only the output', async () => {
    const { cli, model } = await createWorld({ permissionMode: 'ask', sandbox: 'off' });
    cli.write('schema.json', '\uFEFF{"type": "array"}\r\n');
    const refused = await cli.run(['-p', 'go', '--image', 'schema.json']);
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--image schema.json is not an'),
    });
    expect((await cli.run(['sessions', 'list'])).stdout).not.toContain('project');

    const pixel =
      'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
    writeFileSync(join(cli.workDir, 'a.jpg'), Buffer.from(pixel, 'base64'));
    const touch = { text: 'First this.', tools: [{ name: 'bash', input: { command: 'touch made' } }] };
    model.script(touch, { text: 'None.' }, { text: '[ 1 ]' });
    const flags = ['--output-schema', 'schema.json', '--allow', 'Bash(touch:*)', '--image', 'a.jpg'];
    const cut = await cli.run(['-p', 'go', ...flags, '--max-turns', '2']);
    expect([cut.code, cut.stdout, cli.has('made')]).toEqual([1, '', true]);
    expect(JSON.stringify(model.requests[0])).toContain('data:image/png');
    const [, id] = /sessions continue (\S+) --allow 'Bash\(touch:\*\)'\n/.exec(cut.stderr)!;
    expect(await cli.run(['sessions', 'continue', id!])).toMatchObject({ code: 0, stdout: '[1]\n' });
  }, 60_000);

  test('a variable holds for its own job or is refused, and never stays with the Host', async () => {
    const { cli, model, connect } = await createWorld();
    const refused = await cli.run(['-p', 'go'], {
      env: { TROUPE_SANDBOX: 'off', TROUPE_MAX_ITERATIONS: '7' },
    });
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/TROUPE_SANDBOX.*daemon restart/),
    });
    const { value } = await (await connect()).config.readEffective({});
    expect(value).toMatchObject({ sandbox: 'auto', maxIterations: limits.requestsPerRun });

    await cli.run(['daemon', 'restart'], { env: { TROUPE_SANDBOX: 'off' } });
    model.script({ tools: [{ name: 'glob', input: { pattern: '*' } }] });
    const env = { TROUPE_SANDBOX: 'off', TROUPE_MAX_ITERATIONS: '1', TROUPE_MINE: 'x' };
    const job = await cli.run(['-p', 'go', '--json'], { env });
    expect(jsonLines(job).at(-1)).toMatchObject({ error: { kind: 'max_iterations' }, denied: [] });
    expect(job.stderr).toContain('no variable TROUPE_MINE');
  }, 60_000);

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
      [['sesions', 'list'], 'Did you mean "sessions"?'],
      [['fix it'], 'troupe -p'],
      [['fix it', '--json'], '--json goes with -p'],
      [['-p', 'go', '--max-turns', '1.5'], '--max-turns'],
      [['-p', 'go', '--image', 'none.png'], "--image none.png can't be read"],
      [['-p', 'go'], 'Did you mean TROUPE_PERMISSION_MODE?', { env: { TROUPE_PERMISION_MODE: 'plan' } }],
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
