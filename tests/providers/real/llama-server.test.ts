import { describe, expect, test } from 'vitest';
import { awkwardTools } from '../../support/awkward-tools.ts';
import { useBuild } from '../../support/built.ts';
import { openHost } from '../../support/host.ts';
import { png } from '../../support/requests.ts';
import { useLlamaServer } from './servers.ts';
import { knownCall, textOfTokens } from './tiny-model.ts';
import { answered, note, openOn, print, withAwkwardTools } from './world.ts';

// Not a window that Troupe could have guessed.
const window = 16_128;
const server = useLlamaServer(window);
const built = useBuild();

describe.each([
  ['openai-chat', '/v1/chat/completions', 'required'],
  ['openai-responses', '/v1/responses', 'required'],
  ['anthropic', '/v1/messages', { type: 'any' }],
])('%s', (protocol, path, mustCall) => {
  const open = (config?: object) => openOn(server, 'own', { protocol, model: 'tiny' }, config);

  test('a first turn is answered, and its tokens are counted', async () => {
    const h = await open();
    expect(await h.say('Hello.')).toMatchObject(answered);
    expect(h.exchanges).toMatchObject([{ path, status: 200 }]);
    const [{ usage }] = await h.records();
    expect(usage.output).toBe(4);
    expect(usage.total).toBeGreaterThanOrEqual(JSON.stringify(h.exchanges[0].body.tools).length / 2);
  });

  test('a streamed call is run, and the history with its result is taken', async () => {
    const h = await open();
    h.addToNext({ tool_choice: mustCall });
    expect(await h.say('What should I buy?')).toMatchObject(answered);
    expect(h.view().items.filter(({ tool }) => tool)).toMatchObject([
      { tool: { ...knownCall, status: 'completed' } },
    ]);
    expect(await h.say('Thanks.')).toMatchObject(answered);
    expect(h.statuses()).toEqual([200, 200, 200]);
    expect(JSON.stringify(h.exchanges[2].body)).toContain(note);
  });

  test("an MCP server's awkward schemas are taken, and make a grammar", async () => {
    const h = await open(withAwkwardTools);
    await h.client.mcp.listTools({ sessionId: h.sessionId });
    h.addToNext({ tool_choice: mustCall });
    expect(await h.say('Hello.')).toMatchObject(answered);
    expect(h.statuses()).toEqual([200, 200]);
    const offered = JSON.stringify(h.exchanges[0].body.tools);
    for (const { name } of awkwardTools) expect(offered).toContain(`"mcp__odd__${name}"`);
  });

  test('an overflow is met with a summary, and the request is made again', async () => {
    const h = await open();
    await h.say(textOfTokens(2500));
    await h.say('Recent.');
    const room = window - (await h.records()).at(-1).usage.total;
    expect(await h.say(textOfTokens(room + 100))).toMatchObject(answered);
    expect((await h.records()).slice(2)).toMatchObject([
      { purpose: 'primary', error: { kind: 'context_overflow' } },
      { purpose: 'compaction', state: 'completed' },
      { purpose: 'primary', state: 'completed' },
    ]);
  });

  test('a Stop keeps the text so far, and the Session goes on', async () => {
    const h = await open();
    expect(await h.stopMidReply()).toMatchObject({ phase: 'interrupted' });
    expect(await h.say('Go on.')).toMatchObject(answered);
    expect(JSON.stringify(h.exchanges[1].body)).toMatch(/"[A-H]{3}/);
  });
});

describe('with only its address', () => {
  test('the model and the window are learned from the server', async () => {
    const h = await openOn(server, 'llama-cpp');
    expect(await h.say('Hello.')).toMatchObject(answered);
    expect(await h.records()).toMatchObject([{ model: 'tiny.gguf' }]);
    expect((await h.client.statistics.read(h.sessionId)).contexts).toMatchObject([{ window }]);
  });

  test('a message that can never fit fails as an overflow, and the Session goes on', async () => {
    const h = await openOn(server, 'llama-cpp');
    expect(await h.say(textOfTokens(window))).toMatchObject({
      phase: 'failed',
      error: { kind: 'context_overflow' },
    });
    expect(await h.say('Hello.')).toMatchObject(answered);
  });

  test('an image, which the model can not see, does not end the Run', async () => {
    const h = await openOn(server, 'llama-cpp');
    expect(await h.say('Look.', { attachments: [png] })).toMatchObject(answered);
  });

  test('`troupe -p` completes a turn', async () => {
    expect(await print(built, 'llama-cpp', server.url)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^[a-z]{3}\n$/),
    });
  });
});

test('tried under a name of its own, it lists its model with the window', async () => {
  const { client } = await openHost();
  const list = await client.catalog.try({ provider: 'mine', protocol: 'openai-chat', baseUrl: server.url });
  expect(list.models).toEqual([{ id: 'tiny.gguf', listed: true, contextWindow: expect.any(Number) }]);
});
