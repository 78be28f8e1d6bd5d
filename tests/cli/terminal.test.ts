import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { listingProvider } from '../support/model-list.ts';
import { useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);
const [down, enter, ctrlC] = ['\x1b[B', '\r', '\x03'];

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');
beforeEach(({ skip }) => skip(!hasScript && !process.env.CI, "A terminal is made with util-linux's script"));

/** Runs a shell line, in which `troupe` is the built command, on a pseudo-terminal. */
function atTerminal(cli, line: string) {
  const command = `stty cols 200 rows 50; troupe() { exec "$NODE" "$CLI" "$@"; }; ${line}`;
  const env = { NODE: process.execPath, CLI: built.cli, SHELL: '/bin/sh', TERM: 'xterm', NO_COLOR: '1' };
  const job = cli.launch('script', ['-qec', command, '/dev/null'], { env, stdin: null });
  async function answer(prompt: string, keys: string) {
    await job.shows(prompt);
    job.child.stdin.write(keys);
  }
  return { ...job, answer };
}

test('it shows a diff or a command before allowing it, and asks questions, even with stdin piped', async () => {
  const { cli, model } = await createWorld({ permissionMode: 'ask' });
  model.script(
    { tools: [{ name: 'write', input: { path: 'allowed', content: 'new line\n' } }] },
    { tools: [{ name: 'bash', input: { command: 'touch refused # \x1b[2J' } }] },
    {
      tools: [
        { name: 'ask_user', input: { questions: [{ question: 'Which?', choices: ['tea', 'cocoa'] }] } },
      ],
    },
  );
  const job = atTerminal(cli, 'echo go | troupe -p');
  await job.shows('+new line');
  await job.answer('Allow once', down + enter);
  await job.shows('touch refused # \\u001b[2J');
  job.seen.stdout = job.seen.stdout.slice(job.seen.stdout.lastIndexOf('touch refused # \\u001b[2J'));
  await job.answer('Allow once', enter);
  await job.answer('cocoa', down + enter);
  expect((await job.done).code).toBe(0);
  expect([cli.has('allowed'), cli.has('refused')]).toEqual([true, false]);
  expect(textOf(model.requests[3].messages.at(-1))).toContain('cocoa');
});

test('it stops asking when another client answers, and Ctrl-C at a question stops the Run', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask' });
  model.script(
    { tools: [{ name: 'write', input: { path: 'allowed', content: 'x' } }] },
    { tools: [{ name: 'ask_user', input: { questions: [{ question: 'What now?' }] } }] },
  );
  const job = atTerminal(cli, 'troupe -p go');
  await job.shows('Allow once');
  const client = await connect();
  const [{ requestId, runId }] = await client.interactions.list({});
  await client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });
  await job.answer('What now?', ctrlC);
  expect((await job.done).code).toBe(130);
  expect(cli.has('allowed')).toBe(true);
  expect((await client.runs.read(runId)).phase).toBe('interrupted');
});

test('after a login, doctor says how to choose, and that provider is offered first', async () => {
  const { cli, model, local } = await createWorld();
  cli.configure(JSON.stringify({ providers: { anthropic: local, last: { ...local, model: 'small' } } }));
  await cli.run(['auth', 'login', 'last'], { stdin: 'saved-secret' });
  expect((await cli.run(['doctor'])).stdout).toContain('troupe config set provider');
  const job = atTerminal(cli, 'troupe -p go');
  await job.answer('logged in', enter);
  expect((await job.done).code).toBe(0);
  expect(model.requests[0].headers.authorization).toBe('Bearer saved-secret');
});

test('the first run asks for a provider and its key, and never shows the key', async () => {
  const { cli, model, local } = await createWorld();
  // The first provider in the list is pointed at the mock.
  cli.configure(`// Mine\n${JSON.stringify({ providers: { anthropic: local } })}`);
  const job = atTerminal(cli, 'troupe -p go');
  await job.answer('ANTHROPIC_API_KEY', enter);
  await job.answer('Your anthropic key', `typed-secret${enter}`);
  const { code, stdout } = await job.done;
  expect(code).toBe(0);
  expect(stdout).not.toContain('typed-secret');
  expect(model.requests[0].headers.authorization).toBe('Bearer typed-secret');
  expect(readFileSync(join(cli.homeDir, 'config.json'), 'utf8')).toMatch(
    /^\/\/ Mine\n.*"provider": "anthropic"/s,
  );
});

test.each([
  ['takes the only model', ['only'], undefined, 'only'],
  ['offers the list', ['first', 'second'], `\x1b[B${enter}`, 'second'],
  ['asks for a name where there is no list', [], `typed${enter}`, 'typed'],
])('for a provider with no default, the first run %s', async (_, ids, keys, model) => {
  const { cli } = await createWorld();
  cli.configure({ providers: { mine: { ...(await listingProvider(...ids)), apiKeyEnv: 'MY_KEY' } } });
  await cli.run(['auth', 'login', 'mine'], { stdin: 'saved-secret' });
  const job = atTerminal(cli, 'troupe -p go');
  await job.answer('logged in', enter);
  if (keys) await job.answer("Which of mine's models?", keys);
  await job.done;
  expect(JSON.parse(readFileSync(join(cli.homeDir, 'config.json'), 'utf8'))).toMatchObject({
    provider: 'mine',
    model,
  });
});

test("for a local server, the first run asks for its address, and offers that server's models", async () => {
  const { cli } = await createWorld();
  const { baseUrl } = await listingProvider('first', 'second');
  cli.configure({});
  const job = atTerminal(cli, 'troupe -p go');
  await job.answer('ANTHROPIC_API_KEY', `\x1b[A${enter}`);
  await job.answer('The address of your vllm server', `ftp://${enter}`);
  await job.answer('That is no address', `${'\x7f'.repeat(6)}${baseUrl.replace('http://', '')}${enter}`);
  await job.answer("Which of vllm's models?", `${down}${enter}`);
  await job.done;
  expect(JSON.parse(readFileSync(join(cli.homeDir, 'config.json'), 'utf8'))).toEqual({
    provider: 'vllm',
    model: 'second',
    providers: { vllm: { baseUrl } },
  });
});

test('sessions undo shows its preview at a terminal, and asks first', async () => {
  const { cli, model } = await createWorld();
  model.script({ tools: [{ name: 'bash', input: { command: 'touch made' } }] });
  await cli.run(['-p', 'go']);
  for (const [keys, code, isKept] of [
    [down + enter, 130, true],
    [enter, 0, false],
  ] as const) {
    const job = atTerminal(cli, 'troupe sessions undo');
    await job.answer('Cancel', keys);
    expect(await job.done).toMatchObject({ code, stdout: expect.stringContaining('Will remove 1 file') });
    expect(cli.has('made')).toBe(isKept);
  }
});
