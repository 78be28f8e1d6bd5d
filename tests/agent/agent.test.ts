import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type AgentOptions, createAgent } from '../../src/agent/index.ts';
import { codingTools } from '../../src/coding/index.ts';
import { type Reply, ScriptedModel } from '../../src/testing/scripted-model.ts';
import { saveFile, scratch } from '../support/files.ts';
import { gate } from '../support/host.ts';
import { startMockModel } from '../support/mock-model.ts';

const use = (name: string, input: object): Reply => ({ tools: [{ name, input }] });
const write = use('write', { path: 'a.txt', content: 'made' });
const done = { text: 'done' };

async function open(script: Reply[], more: Partial<AgentOptions> = {}) {
  const model = new ScriptedModel(script);
  const env = { PATH: process.env.PATH, HOME: scratch(), ...more.env };
  const options = { provider: { send: model.send }, workDir: scratch(), tools: codingTools(), ...more, env };
  const agent = await createAgent(options);
  onTestFinished(() => agent.close());
  return {
    agent,
    model,
    options,
    wrote: () => existsSync(join(options.workDir, 'a.txt')),
    told: () => model.requests.at(-1).messages.at(-1).text,
  };
}

test('a prompt gives its ended Run, whose snapshots were seen on the way', async () => {
  const { agent, wrote } = await open([write, done]);
  const states = new Set<string>();
  agent.subscribe(({ value }) => states.add(typeof value === 'string' ? value : value.running));
  expect(await agent.prompt('Make it')).toMatchObject({ phase: 'completed', result: done });
  expect([...states]).toEqual(['preparing', 'requesting', 'usingTools', 'completed']);
  expect([agent.getSnapshot().context.result.text, wrote()]).toEqual(['done', true]);
});

test('a prompt works until its check passes, which needs the bash tool', async () => {
  const until = 'test -e a.txt';
  const { agent } = await open([done, write, done], { permissionMode: 'full-access' });
  expect(await agent.prompt('Make it', { until })).toMatchObject({ phase: 'completed', failedChecks: 1 });
  const bare = await open([], { tools: [] });
  await expect(bare.agent.prompt('Make it', { until })).rejects.toThrow('bash tool');
});

test("only the given tools are offered, and the program's own run beside Troupe's", async () => {
  const own = {
    name: 'price',
    description: 'Gives it.',
    inputSchema: { type: 'object' },
    run: () => '3 euros',
  };
  const tools = [...codingTools().filter(({ name }) => name === 'read'), own];
  const { agent, model, wrote, told } = await open([write, use('price', {}), done], { tools });
  await agent.prompt('Go');
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['read', 'price']);
  expect([wrote(), told()]).toEqual([false, '3 euros']);
});

test.each([
  ['no callback', undefined, /nobody is here/],
  ['a yes', () => true, undefined],
  ['a no', async () => false, /rejected/],
  ['a reason', () => ({ type: 'reject', reason: 'Not today.' }), /Not today/],
  ['a throw', () => Promise.reject(new Error('Broken.')), /check failed: Broken/],
  ['nonsense', () => 'yes', /check failed/],
])('a call that asks is settled by %s', async (_, onPermission, refusal) => {
  const { agent, wrote, told } = await open([write, done], { permissionMode: 'ask', onPermission } as never);
  expect((await agent.prompt('Go')).phase).toBe('completed');
  expect(wrote()).toBe(!refusal);
  expect(told()).toMatch(refusal ?? /a\.txt/);
});

test.each([
  [undefined, /declined/],
  [() => ['Blue'], /Answer: Blue/],
])('a question goes to its callback, or is declined', async (onQuestion, result) => {
  const ask = use('ask_user', { questions: [{ question: 'Colour?' }] });
  const { agent, told } = await open([ask, done], { onQuestion });
  await agent.prompt('Go');
  expect(told()).toMatch(result);
});

test('prompts take turns, and a stop ends only the active one', async () => {
  const { agent, model } = await open([{ hold: true }, done]);
  const runs = Promise.all([agent.prompt('One'), agent.prompt('Two')]);
  await model.request(1);
  await agent.stop();
  expect((await runs).map(({ phase }) => phase)).toEqual(['interrupted', 'completed']);
});

test('closing ends a Run that waits for permission, and deletes the store', async () => {
  const temp = scratch();
  const places = { workDir: scratch(), env: { HOME: scratch() } };
  vi.stubEnv('TMPDIR', temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  const stores = () => readdirSync(temp).filter((name) => name.startsWith('troupe-agent-'));
  const asked = gate();
  let asking: AbortSignal;
  const onPermission = (_, { signal }) => {
    asking = signal;
    return new Promise<boolean>(() => asked.open());
  };
  const { agent } = await open([write], { ...places, permissionMode: 'ask', onPermission });
  const runs = Promise.allSettled([agent.prompt('One'), agent.prompt('Two')]);
  await asked;
  expect(stores()).toHaveLength(1);
  await agent.close();
  expect(await runs).toMatchObject([
    { value: { phase: 'interrupted' } },
    { reason: { code: 'host_unavailable' } },
  ]);
  expect([stores(), asking.aborted]).toEqual([[], true]);
});

test('a later agent goes on with the conversation in a store, which has one agent and one folder', async () => {
  const { agent, options, model } = await open([{ text: 'Noted.' }, done], {
    storeDir: join(scratch(), 'kept'),
  });
  await agent.prompt('Remember 7');
  await expect(createAgent(options)).rejects.toThrow('Another agent is using');
  await agent.close();
  await expect(createAgent({ ...options, workDir: scratch() })).rejects.toThrow('holds a conversation in');

  await (await open([], options)).agent.prompt('Which number?');
  expect(model.requests[1].messages).toMatchObject([
    { text: 'Remember 7' },
    { parts: [{ text: 'Noted.' }] },
    { text: 'Which number?' },
  ]);
});

test("nothing of the user's or the Project's own set-up counts", async () => {
  const [home, workDir] = [scratch(), scratch()];
  saveFile(join(home, '.troupe/config.json'), 'broken');
  saveFile(join(home, '.troupe/AGENTS.md'), 'From a file.');
  saveFile(join(home, '.claude/commands/go.md'), 'From a file.');
  saveFile(join(workDir, '.troupe/config.json'), '{"permissionMode": "full-access"}');
  const env = { HOME: home, TROUPE_HOME: join(home, '.troupe'), TROUPE_PERMISSION_MODE: 'full-access' };
  const outside = use('write', { path: join(home, 'out'), content: '' });
  const { agent, model, told } = await open([outside, done], { env, workDir, instructions: 'Be kind.' });
  await agent.prompt('/go');
  expect(JSON.stringify(model.requests)).not.toContain('From a file.');
  expect(model.requests[0].system).toContain('Be kind.');
  expect(told()).toContain('nobody is here');
  expect(readdirSync(join(home, '.troupe')).sort()).toEqual(['AGENTS.md', 'config.json']);
});

test('a given key reaches the provider, and no command or error', async () => {
  const server = await startMockModel();
  onTestFinished(() => server.close());
  const apiKey = 'sk-test-0123456789abcdef';
  server.script(use('bash', { command: 'env' }), { status: 401, body: { error: { message: apiKey } } });
  const chosen = { provider: 'openrouter', baseUrl: server.url, apiKey };
  const { agent } = await open([], { ...chosen, permissionMode: 'full-access' });
  const { error } = await agent.prompt('Go');
  expect(error).toMatchObject({
    kind: 'auth',
    message: expect.stringContaining('[key]. Check the key given'),
  });
  const { headers, messages } = server.requests[1];
  expect(headers.authorization).toBe(`Bearer ${apiKey}`);
  expect(JSON.stringify(messages.at(-1))).toMatch(/^(?!.*(API_KEY|sk-test)).*PATH=/);
});

test.each([
  [{ cwd: '.' }, 'no option "cwd"'],
  [{ provider: undefined }, 'provider: Give a name or an entry'],
  [{ provider: { protocol: 'openai-chat', url: '' } }, 'provider: There is no option "url"'],
  [{ config: { mcpServers: {} } }, 'config: There is no option "mcpServers"'],
  [{ tools: [{ ...codingTools()[0] }] }, '"read" has no "run"'],
  [{ tools: [...codingTools(), { ...codingTools()[0], run: () => '' }] }, 'another tool has that name'],
  [{ hooks: { 'tool:during': () => {} } }, 'tool:during'],
])('a mistake is refused by name: %#', async (options, cause) => {
  await expect(open([], options as never)).rejects.toThrow(cause);
});
