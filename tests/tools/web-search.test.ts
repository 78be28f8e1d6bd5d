import { describe, expect, test } from 'vitest';
import { openHost, reject } from '../support/host.ts';
import { call, calling } from '../support/requests.ts';
import { listen, openOn } from '../support/servers.ts';

const search = calling(call('web_search', { query: 'vite & "rollup"' }));
const hit = { title: 'Vite\n# Guide', url: 'https://vite.test/guide' };
const resultsIn = ({ view }) => view().items.flatMap(({ tool, text }) => (tool ? text : []));

async function searchWith(webSearch, host = {}) {
  const opened = await openHost({ script: [search, { text: 'Done.' }], config: { webSearch }, host });
  await opened.say('Look it up');
  return resultsIn(opened)[0];
}

describe('a configured service', () => {
  test.each(['', '/', '/search'])('SearXNG at %j is used unasked', async (path) => {
    const { url, requests } = await listen(() => ({ json: { results: [{ ...hit, content: 'Fast.' }] } }));
    expect(await searchWith({ service: 'searxng', url: url + path })).toBe(`Vite # Guide\n${hit.url}\nFast.`);
    expect(requests.map(({ path }) => path)).toEqual(['/search?q=vite+%26+%22rollup%22&format=json']);
  });

  test("Brave gets its key, which the model doesn't", async () => {
    const key = 'brave-key-0123456789';
    const { url, requests } = await listen(() => ({
      json: { web: { results: [{ ...hit, description: key }] } },
    }));
    const text = await searchWith({ service: 'brave', url }, { env: { BRAVE_API_KEY: key } });
    expect([text.includes(hit.url), text.includes(key)]).toEqual([true, false]);
    expect(requests[0].headers['x-subscription-token']).toBe(key);
  });

  test.each([
    ['searxng', { status: 403 }, /HTTP 403. Add json to search.formats/],
    ['searxng', { text: '<html>' }, /not a list of results/],
    ['searxng', { json: { results: [] } }, /^Nothing was found/],
    ['searxng', { json: { results: [], unresponsive_engines: [['a', 'timeout']] } }, /did not answer/],
    ['searxng', { status: 302, headers: { location: '/elsewhere' } }, /HTTP 302/],
    ['brave', {}, /there is no key/],
    ['none', {}, /the config turns that off/],
  ])('%s answering %j says why', async (service, answer, why) => {
    const { url } = await listen(() => answer);
    expect(await searchWith({ service, url })).toMatch(why);
  });
});

test('the keyless service is asked for like any site', async () => {
  const answer = { result: { content: [{ type: 'text', text: `URL: ${hit.url}` }] } };
  const { url, posts } = await listen(() => ({
    text: `event: message\ndata: ${JSON.stringify(answer)}\n\n`,
  }));
  const host = await openHost({
    script: [search, search, { text: 'Done.' }],
    config: { webSearch: { url } },
  });
  const ended = host.say('Look it up');
  const first = await host.pending();
  expect(first.options.grantSuggestions).toMatchObject([{ kind: 'site', value: url }]);
  await host.client.interactions.respond(first.requestId, reject);
  const second = await host.until(({ interactions }) =>
    interactions.find((it) => it.requestId !== first.requestId),
  );
  expect(posts()).toEqual([]);
  await host.client.interactions.respond(second.requestId, {
    kind: 'permission',
    decision: { type: 'allow_once' },
  });
  await ended;
  expect(resultsIn(host)[1]).toBe(`URL: ${hit.url}`);
  expect(posts()[0].body.params).toMatchObject({ arguments: { query: 'vite & "rollup"' } });
});

describe("the provider's own search", () => {
  const input = { query: 'vite' };
  const claude = (...content) => ({
    type: 'message',
    content,
    stop_reason: 'end_turn',
    usage: { input_tokens: 0, output_tokens: 1 },
  });
  const gpt = (...output) => ({
    id: 'r',
    created_at: 0,
    model: 'm',
    output,
    usage: { input_tokens: 0, output_tokens: 1 },
  });
  const said = (text, annotations = []) => ({
    type: 'message',
    role: 'assistant',
    id: 'm',
    content: [{ type: 'output_text', text, annotations }],
  });
  const gemini = (part, more = {}) => ({
    candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP', ...more }],
    usageMetadata: { candidatesTokenCount: 1 },
  });
  const vendors = {
    anthropic: {
      tool: { type: 'web_search_20250305', name: 'web_search', max_uses: 1 },
      calls: claude({ type: 'tool_use', id: 'a', name: 'web_search', input }),
      finds: claude(
        { type: 'server_tool_use', id: 's', name: 'web_search', input },
        {
          type: 'web_search_tool_result',
          tool_use_id: 's',
          content: [{ type: 'web_search_result', ...hit, encrypted_content: '' }],
        },
        { type: 'text', text: 'It is ' },
        { type: 'text', text: 'fast.' },
      ),
      ends: claude({ type: 'text', text: 'Done.' }),
    },
    openai: {
      tool: { type: 'web_search', external_web_access: false },
      calls: gpt({
        type: 'function_call',
        id: 'f',
        call_id: 'a',
        name: 'web_search',
        arguments: JSON.stringify(input),
      }),
      finds: gpt(
        { type: 'web_search_call', id: 's', status: 'completed', action: { type: 'search', ...input } },
        said('It is fast.', [{ type: 'url_citation', start_index: 0, end_index: 1, ...hit }]),
      ),
      ends: gpt(said('Done.')),
    },
    google: {
      tool: { googleSearch: {} },
      calls: gemini({ functionCall: { name: 'web_search', args: input } }),
      finds: gemini(
        { text: 'It is fast.' },
        { groundingMetadata: { groundingChunks: [{ web: { uri: hit.url, title: hit.title } }] } },
      ),
      ends: gemini({ text: 'Done.' }),
    },
  };

  async function run(name, answers, config = {}) {
    const headers = { 'content-type': 'application/json' };
    const next = (answer) => (answer.status ? answer : { json: answer, headers });
    const server = await listen(({ body }) => body && next(answers.shift()));
    const provider = { name, baseUrl: server.url, apiKeyEnv: 'KEY', price: { input: 0, output: 0 } };
    const host = await openOn(provider, { config, host: { env: { KEY: 'a-key-for-loopback' } } });
    const ended = await host.say('Look it up');
    expect(ended).toMatchObject({ phase: 'completed' });
    return { host, ended, bodies: server.posts().map(({ body }) => body) };
  }

  test.each(Object.keys(vendors))('of %s is a request of its own, which is counted', async (name) => {
    const { tool, calls, finds, ends } = vendors[name];
    const { host, ended, bodies } = await run(name, [calls, finds, ends]);
    expect(resultsIn(host)).toEqual([`It is fast.\n\nSources:\n${hit.title}: ${hit.url}`]);
    expect(bodies[1].tools).toEqual([tool]);
    expect(JSON.stringify(bodies[1])).not.toContain('Look it up');
    expect((await host.client.statistics.readRun(ended.runId)).cost.usd).toBeGreaterThanOrEqual(0.01);
  });

  test('gives no words from memory as results', async () => {
    const { calls, ends } = vendors.anthropic;
    expect(resultsIn((await run('anthropic', [calls, ends, ends])).host)).toEqual(['Nothing was found.']);
  });

  test('gives way to the service, once it is refused or where the config says so', async () => {
    const { calls, ends } = vendors.anthropic;
    const { url } = await listen(() => ({ json: { results: [hit] } }));
    const webSearch = { service: 'searxng', url };
    const refusal = { status: 400, json: { error: { message: 'Web search is not enabled.' } } };
    const refused = await run('anthropic', [calls, refusal, calls, ends], { webSearch });
    expect(resultsIn(refused.host)).toEqual([
      expect.stringMatching(/not enabled.*again/s),
      expect.stringContaining(hit.url),
    ]);
    const chosen = await run('anthropic', [calls, ends], { webSearch: { ...webSearch, provider: false } });
    expect(resultsIn(chosen.host)).toEqual([expect.stringContaining(hit.url)]);
  });
});
