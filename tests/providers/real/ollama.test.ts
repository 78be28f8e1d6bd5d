import { expect, test } from 'vitest';
import { awkwardTools } from '../../support/awkward-tools.ts';
import { useBuild } from '../../support/built.ts';
import { openHost } from '../../support/host.ts';
import { useOllama } from './servers.ts';
import { knownCall, textOfTokens, trainedWindow } from './tiny-model.ts';
import { answered, note, openOn, print, prompts, withAwkwardTools } from './world.ts';

const server = useOllama();
const built = useBuild();
const open = (config?: object) => openOn(server, 'ollama', {}, config);

/** The window with which Ollama has loaded the model. */
const loadedWindow = async () =>
  (await (await fetch(`${server.url}/api/ps`)).json()).models[0].context_length;

test('the only model is found, and loaded with a window that holds the whole prompt', async () => {
  const h = await open();
  expect(await h.say('Hello.')).toMatchObject(answered);
  const [{ model, usage }] = await h.records();
  expect(model).toBe('tiny:latest');
  // By default Ollama would have cut the prompt to 4,096.
  expect(usage.input).toBeGreaterThan(4096);
  expect(usage.input).toBeLessThan(await loadedWindow());
  expect((await h.client.statistics.read(h.sessionId)).contexts).toMatchObject([
    { window: await loadedWindow() },
  ]);
});

test('a call is run, and the history with its result is taken', async () => {
  const h = await open();
  expect(await h.say(prompts.call)).toMatchObject(answered);
  expect(h.view().items.filter(({ tool }) => tool)).toMatchObject([
    { tool: { ...knownCall, status: 'completed' } },
  ]);
  expect(await h.say('Thanks.')).toMatchObject(answered);
  expect(h.statuses()).toEqual([200, 200, 200]);
  expect(JSON.stringify(h.exchanges[2].body)).toContain(note);
});

test("an MCP server's awkward schemas are taken", async () => {
  const h = await open(withAwkwardTools);
  await h.client.mcp.listTools({ sessionId: h.sessionId });
  expect(await h.say('Hello.')).toMatchObject(answered);
  expect(h.statuses()).toEqual([200]);
  const offered = JSON.stringify(h.exchanges[0].body.tools);
  for (const { name } of awkwardTools) expect(offered).toContain(`"mcp__odd__${name}"`);
});

test('old messages are summed up, never dropped in silence', async () => {
  const h = await openOn(server, 'ollama', { contextWindow: 16_128 });
  await h.say(textOfTokens(2500));
  await h.say('Recent.');
  const room = (await loadedWindow()) - (await h.records()).at(-1).usage.total;
  expect(await h.say(textOfTokens(room + 100))).toMatchObject(answered);
  expect((await h.records()).slice(2)).toMatchObject([
    { purpose: 'primary', error: { kind: 'context_overflow' } },
    { purpose: 'compaction', state: 'completed' },
    { purpose: 'primary', state: 'completed' },
  ]);
});

test('a message that can never fit fails as an overflow, and is not cut', async () => {
  const h = await open();
  expect(await h.say(textOfTokens(trainedWindow))).toMatchObject({
    phase: 'failed',
    error: { kind: 'context_overflow' },
  });
});

test('a Stop keeps the text so far, and the Session goes on', async () => {
  const h = await open();
  expect(await h.stopMidReply()).toMatchObject({ phase: 'interrupted' });
  expect(await h.say('Go on.')).toMatchObject(answered);
  expect(JSON.stringify(h.exchanges[1].body)).toMatch(/"[A-H]{3}/);
});

test('an effort is not asked of a model that can not think', async () => {
  const h = await open({ effort: 'high' });
  expect(await h.say('Hello.')).toMatchObject(answered);
});

test("a model that is not there fails at once, in Ollama's words", async () => {
  const h = await open({ model: 'absent' });
  expect(await h.say('Hello.')).toMatchObject({
    phase: 'failed',
    error: { message: expect.stringContaining("model 'absent' not found") },
  });
});

test('`troupe -p` completes a turn', async () => {
  expect(await print(built, 'ollama', server.url)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^[a-z]{3}\n$/),
  });
});

test('tried under a name of its own, it lists its model with the window', async () => {
  const { client } = await openHost();
  const list = await client.catalog.try({ provider: 'mine', protocol: 'openai-chat', baseUrl: server.url });
  expect(list.models).toEqual([{ id: 'tiny:latest', listed: true, contextWindow: expect.any(Number) }]);
});
