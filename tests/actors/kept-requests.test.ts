import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Reuse } from '../../src/providers/reuse.ts';
import { createTestHost } from '../../src/testing/index.ts';
import { openHost } from '../support/host.ts';
import { imageOf, noise } from '../support/images.ts';
import { startMockModel } from '../support/mock-model.ts';
import { tool } from './runs-world.ts';

const kinds = ['work', 'work', 'image', 'rewind', 'fork', 'compact', 'model'];
/** Each kind of change, in any order, and a turn after each. */
const plans = fc.tuple(
  fc.shuffledSubarray(kinds, { minLength: kinds.length }),
  fc.array(fc.nat(), { minLength: kinds.length, maxLength: kinds.length }),
);

/** Every request that a real Host sends for that plan. */
async function requestsOf([changes, numbers]) {
  const mock = await startMockModel();
  const own = { protocol: 'openai-chat', baseUrl: mock.url, model: 'm', contextWindow: 40_000 };
  const dump = tool('dump', async ({ name }) => `${name} "é"\n`.padEnd(12_000, 'word '));
  const host = await createTestHost({
    config: { provider: 'own', providers: { own }, permissionMode: 'full-access' },
    host: { tools: [dump] },
  });
  const { sessions, inputs, runs } = host.client;
  let { sessionId } = host;
  async function say(calls: number, images?) {
    for (let at = 0; at < calls; at++)
      mock.script({ tools: [{ name: 'dump', input: { name: `n${mock.requests.length}-${at}` } }] });
    const { runId } = await inputs.submit({
      sessionId,
      inputId: randomUUID(),
      text: 'go',
      attachments: images,
    });
    expect(await runs.await(runId)).toMatchObject({ phase: 'completed' });
  }
  try {
    await say(10);
    for (const [at, change] of changes.entries()) {
      const number = numbers[at];
      const items = (await sessions.readHistory(sessionId, { limit: 200 })).items.filter(
        (it) => it.historyBoundary,
      );
      const { historyBoundary } = items.at(-1 - (number % Math.min(6, items.length)));
      const { head: expectedHead } = await sessions.readLineage(sessionId);
      if (change === 'rewind') await sessions.rewindSession(sessionId, { historyBoundary, expectedHead });
      if (change === 'fork') sessionId = (await sessions.forkSession(sessionId, { historyBoundary })).id;
      if (change === 'compact') await sessions.compact(sessionId);
      if (change === 'model') await sessions.updateSettings(sessionId, { model: 'mistral-large' });
      const images = change === 'image' ? [await imageOf(noise(40, 40, at).png())] : undefined;
      await say(change === 'work' ? 5 : 1, images);
    }
    return mock.requests.map(({ headers: _, ...body }) => JSON.stringify(body).replaceAll(host.workDir, ''));
  } finally {
    await host.close();
    await mock.close();
  }
}

test('through rewinds, forks, masking, compaction and changes of model, kept parts change no request', async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const holds = fc.asyncProperty(plans, async (plan) => {
    const kept = await requestsOf(plan);
    const finding = vi.spyOn(Reuse.prototype, 'find').mockReturnValue(undefined);
    const fresh = await requestsOf(plan);
    finding.mockRestore();
    expect(kept).toEqual(fresh);
    for (const sign of ['[Old, so left out', 'shortened to this summary', 'image_url', 'mistral-large'])
      expect(
        kept.some((it) => it.includes(sign)),
        sign,
      ).toBe(true);
  });
  const [seed, numRuns] = [Number(process.env.SEED ?? 21), Number(process.env.RUNS ?? 2)];
  await fc.assert(holds, { seed, numRuns, endOnFailure: true });
}, 120_000);

test("an embedder's provider that changes its messages does not change the next request's", async () => {
  const seen: string[] = [];
  async function send({ messages }) {
    seen.push(JSON.stringify(messages));
    for (const message of messages) {
      if (message.parts) message.parts[0].text = 'changed';
      else message.text = 'changed';
    }
    return { parts: [{ type: 'assistant', text: 'ok' }] };
  }
  const { say } = await openHost({
    config: { provider: 'own' },
    host: { providers: { own: { model: 'm', send } } },
  });
  for (const text of ['one', 'two', 'three']) await say(text);
  expect(JSON.parse(seen[2]).map((it) => it.text ?? it.parts[0].text)).toEqual([
    'one',
    'ok',
    'two',
    'ok',
    'three',
  ]);
});
