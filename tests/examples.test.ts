import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { useBuild } from './support/built.ts';
import { createCli } from './support/cli.ts';
import { type MockReply, startMockModel, textOf } from './support/mock-model.ts';
import { readProject, typeErrorsIn } from './support/types.ts';

// Beside the build and its package.json, the examples find `troupe/...` by its exports, as a user's code does.
const built = useBuild();
const example = (name: string) => join(built.dir, '../examples', name);
beforeAll(() => cpSync('examples', example(''), { recursive: true }));

const node = (args: string[], config?: object) =>
  createCli(built, config).launch(process.execPath, args).done;

async function ask(...replies: MockReply[]) {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  model.script(...replies);
  const providers = { mock: { protocol: 'openai-chat', baseUrl: model.url } };
  const config = { provider: 'mock', model: 'small', permissionMode: 'ask', providers };
  return { ...(await node([example('ask.mjs'), 'What is this?'], config)), requests: model.requests };
}

test('the script starts a Host, declines its question and prints the answer, in twenty lines', async () => {
  const write = { name: 'write', input: { path: 'a.txt', content: '' } };
  const { requests, ...ended } = await ask({ tools: [write] }, { text: 'A parser.' });
  expect(ended).toEqual({ code: 0, stdout: 'A parser.\n', stderr: '' });
  expect(requests.map(({ messages }) => textOf(messages.at(-1)))).toEqual([
    'What is this?',
    expect.stringContaining('Not run'),
  ]);
  expect(readFileSync(example('ask.mjs'), 'utf8').trimEnd().split('\n').length).toBeLessThanOrEqual(20);
});

test('the script says why a Run failed', async () => {
  const ended = await ask({ status: 400, body: { error: { message: 'No such model.' } } });
  expect(ended).toMatchObject({ code: 1, stdout: expect.stringMatching(/^failed: .*No such model/) });
});

test("the embedder's provider calls the embedder's tool", async () => {
  expect(await node([example('embed.mjs')])).toEqual({
    code: 0,
    stdout: 'Order 42 has shipped.\n',
    stderr: '',
  });
});

test('troupe/llm streams a reply, and loads neither SQLite nor XState', async () => {
  const model = await startMockModel(() => ({ text: 'Four.' }));
  onTestFinished(() => model.close());
  const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
  const hooks = asModule(`export function resolve(name, context, next) {
    if (/^(sqlite3|xstate)/.test(name)) throw new Error('It loads ' + name);
    return next(name, context);
  }`);
  const forbid = asModule(`import { register } from 'node:module'; register(${JSON.stringify(hooks)});`);
  const ask = (name: string) =>
    node(['--no-warnings', '--import', forbid, example(name), model.url, 'small', 'Add them']);
  expect(await ask('llm.mjs')).toEqual({ code: 0, stdout: 'Four.\n', stderr: '' });
  expect((await ask('agent.mjs')).stderr).toContain('It loads');
});

test('troupe/coding runs one call and refuses another', async () => {
  expect(await node([example('coding.mjs')])).toEqual({
    code: 0,
    stdout: expect.stringMatching(/Buy milk\..*Not run: the user rejected/s),
    stderr: '',
  });
});

test('troupe/agent uses a tool, and its process then ends by itself', async () => {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  model.script(
    { tools: [{ name: 'todo_write', input: { todos: [{ content: 'Find 42', status: 'pending' }] } }] },
    { text: 'It is 42.' },
  );
  const ended = await node([example('agent.mjs'), model.url, 'small', 'Multiply']);
  expect(ended).toEqual({ code: 0, stdout: 'It is 42.\n', stderr: '' });
  expect(textOf(model.requests[1].messages.at(-1))).toContain('42');
});

const userTests = readdirSync('examples').filter((name) => name.endsWith('.test.mjs'));

test.each(userTests)('%s passes under node:test, which then ends by itself', async (name) => {
  const { code, stdout } = await node(['--test', '--test-reporter=tap', example(name)]);
  expect(stdout).toMatch(/# pass [1-9]\d*\n# fail 0/);
  expect(code).toBe(0);
});

test('both entries of the package give the paths', async () => {
  const source = `
    import * as kit from 'troupe/testing';
    import { statePaths } from 'troupe/testing/paths';
    import { inputMachine } from 'troupe/machines';
    console.log(kit.statePaths === statePaths, statePaths(inputMachine)[0].state);`;
  const { launch } = createCli(built);
  const { done } = launch(process.execPath, ['--input-type=module', '-e', source], { cwd: example('') });
  expect(await done).toEqual({ code: 0, stdout: 'true queued.waiting\n', stderr: '' });
});

test('the examples are well typed', { timeout: 180_000 }, () => {
  const { fileNames, options, errors } = readProject('examples/tsconfig.json');
  expect(errors).toEqual([]);
  expect(typeErrorsIn(fileNames, options)).toBe('');
});
