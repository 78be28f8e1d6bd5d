import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openHistory } from '../support/history.ts';
import { watch } from '../support/host.ts';
import { startMockModel, textOf } from '../support/mock-model.ts';

const kinds = [
  'say',
  'say',
  'tools',
  'tools',
  'fail',
  'note',
  'fork',
  'rewind',
  'branch',
  'compact',
  'switch',
  'restart',
];
const steps = fc.array(fc.record({ kind: fc.constantFrom(...kinds), pick: fc.nat(), before: fc.boolean() }), {
  minLength: 15,
  maxLength: 30,
});
const glob = { name: 'glob', input: { pattern: '*' } };

test('whatever is appended, forked, rewound, selected and compacted, pages, requests and usage hold', async () => {
  const mock = await startMockModel();
  const providers = {
    strict: { protocol: 'openai-chat', baseUrl: mock.url, model: 'm', replayReasoning: true },
  };
  const h = await openHistory({ config: { provider: 'strict', providers } });
  const { sessions, client } = h;
  let count = 0;

  /** What a Session should be: the active branch, the path to each of its entries, and its requests with usage. */
  const expected = (id, active = []) => ({
    id,
    active,
    paths: active.map((_, at) => active.slice(0, at + 1)),
    replies: 0,
  });
  function add(session, ...texts) {
    for (const text of texts) {
      session.active = [...session.active, { text }];
      session.paths.push(session.active);
    }
  }

  async function say(session, replies, texts) {
    const [text, sent] = [`input ${++count} `.padEnd(300, '.'), mock.requests.length];
    mock.script(...replies);
    await h.say(text, { sessionId: session.id });
    add(session, text, ...texts);
    session.replies += replies.filter(({ status }) => !status).length;
    // The model gets the Inputs of the active branch: all of them, or after a summary the last ones.
    const inputsIn = (all) => all.filter((it) => typeof it === 'string' && it.startsWith('input '));
    const got = inputsIn(mock.requests[sent].messages.map(textOf));
    const said = inputsIn(session.active.map((entry) => entry.text));
    expect(got).toEqual(
      session.active.some(({ type }) => type === 'summary') ? said.slice(-Math.max(1, got.length)) : said,
    );
  }

  async function take({ kind, pick, before }, session, all) {
    const at = pick % session.active.length;
    const historyBoundary = (await h.items(session.id))[at]?.historyBoundary;
    const kept = session.active.slice(0, before ? at : at + 1);
    const any = expect.any(String);
    if (kind === 'say') await say(session, [{ text: 'reply' }], ['reply']);
    if (kind === 'fail') await say(session, [{ status: 400 }], [any]);
    if (kind === 'tools') {
      await say(
        session,
        [{ reasoning: 'hm', text: 'look', tools: [glob, glob] }, { text: 'seen' }],
        ['hm', 'look', any, any, 'seen'],
      );
    }
    if (kind === 'note') add(session, (await h.note(`note ${++count}`, session.id)).text);
    if (kind === 'compact') {
      const sent = mock.requests.length;
      if ((await sessions.compact(session.id)).compacted) add(session, 'ok');
      session.replies += mock.requests.length - sent;
    }
    if (kind === 'restart') await h.restart();
    if (kind === 'switch') return all[pick % all.length];
    if (kind === 'fork' && historyBoundary) {
      all.push(expected((await sessions.forkSession(session.id, { historyBoundary, before })).id, kept));
      return all.at(-1);
    }
    if (kind === 'rewind' && historyBoundary) {
      await sessions.rewindSession(session.id, {
        historyBoundary,
        before,
        expectedHead: session.active.at(-1).id,
      });
      session.active = kept;
    }
    if (kind === 'branch' && session.paths.length > 0) {
      session.active = session.paths[pick % session.paths.length];
      await sessions.selectBranch(session.id, { leafId: session.active.at(-1).id });
    }
    return session;
  }

  async function check({ id, active, replies }, pageSize) {
    const items = await h.items(id, pageSize);
    expect(items).toMatchObject(active);
    // From now on each entry must keep the id, type and text that it came with.
    for (const [at, { id, type, text }] of items.entries()) Object.assign(active[at], { id, type, text });
    const { view, close } = await watch(client, id);
    expect(view().items).toMatchObject(active);
    await close();
    // `replies` only grows, so the total never falls.
    expect((await client.statistics.read(id)).usage.total).toBe(15 * replies);
    expect(mock.faults).toEqual([]);
  }

  const holds = fc.asyncProperty(steps, async (plan) => {
    const all = [expected((await sessions.create({ projectId: h.projectId })).id)];
    let [session] = all;
    for (const step of plan) {
      session = await take(step, session, all);
      await check(session, 1 + (step.pick % 7));
    }
    for (const each of all) await check(each, 200);
  });
  await fc.assert(holds, { seed: 4, numRuns: 6, endOnFailure: true }).finally(mock.close);
}, 120_000);
