import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { useBuild } from './support/built.ts';
import { createCli } from './support/cli.ts';
import { type MockReply, startMockModel, textOf } from './support/mock-model.ts';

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

test('the examples are well typed', { timeout: 180_000 }, async () => {
  const [tsc, project] = ['node_modules/typescript/bin/tsc', 'examples'].map((path) =>
    join(process.cwd(), path),
  );
  expect(await node([tsc, '-p', project])).toEqual({ code: 0, stdout: '', stderr: '' });
});
