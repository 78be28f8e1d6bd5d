import { expect, test } from 'vitest';
import { fold } from '../../src/store/search-text.ts';
import { openHistory } from '../support/history.ts';
import { png } from '../support/requests.ts';

const said = 'zebrafinch 斑胸草雀';
const replaced = 'the replaced bytes of a file';
/** As the store has it, as the index has it, one of its trigrams, a saved version, and an image. */
const traces = [said, fold(said), '胸草雀', Buffer.from(replaced).toString('base64'), png.data];

async function withSecrets(options = {}) {
  const h = await openHistory({ files: { 'a.txt': replaced }, ...options });
  h.model.script({ tools: [{ name: 'write', input: { path: 'a.txt', content: said } }] }, { text: said });
  await h.say(said, { attachments: [png] });
  const holders = async () =>
    (await h.sessions.search({ query: '草雀' })).hits.map(({ sessionId }) => sessionId);
  return { ...h, holders };
}

test.each([
  ['most', 0],
  ['a small part', 700],
])('no file holds a deleted Session that was %s of the profile', async (_, others) => {
  const h = await withSecrets();
  const { id } = await h.sessions.create({ projectId: h.projectId });
  await h.seed(
    Array.from({ length: others + 1 }, (_, count) => `bystander ${count}.`),
    id,
  );
  expect(await h.holders()).toHaveLength(3);
  expect(h.filesHolding(...traces)).toEqual(expect.arrayContaining(['search.db-wal']));

  await h.sessions.delete(h.sessionId);
  expect(h.filesHolding(...traces)).toEqual([]);
  expect(await h.holders()).toEqual([]);
  expect((await h.sessions.search({ query: 'bystander 0.' })).hits).toHaveLength(1);
});

test.each([true, false])(
  'a fork stays whole and found, and takes the rest with it (indexed: %s)',
  async (isIndexed) => {
    const h = await withSecrets();
    const { id } = await h.fork();
    await h.say('only in the source');
    if (isIndexed) await h.holders();
    await h.sessions.delete(h.sessionId);
    expect(h.filesHolding('only in the source', fold('only in the source'))).toEqual([]);
    expect(await h.holders()).toEqual([id, id, id]);
    expect((await h.rewind(said, { restoreFiles: true }, id)).restored).toEqual([`${h.workDir}/a.txt`]);
    await h.sessions.delete(id);
    expect(h.filesHolding(...traces)).toEqual([]);
  },
);

test('a Session and its fork, deleted at once, leave nothing', async () => {
  const h = await withSecrets();
  const { id } = await h.fork();
  await h.holders();
  await Promise.all([h.sessions.delete(id), h.sessions.delete(h.sessionId)]);
  expect(h.filesHolding(...traces)).toEqual([]);
});

test('whichever commit of a fork or a delete is the last, each Session is whole or gone', async () => {
  for (let allowed = 0, isDone = false; !isDone; allowed++) {
    let left = Number.POSITIVE_INFINITY;
    const commitHook = (commit) => (left-- > 0 ? commit() : Promise.reject(new Error('The disk is gone.')));
    const h = await withSecrets({ host: { commitHook } });
    const whole = await h.items();
    await h.holders();
    left = allowed;
    const steps = h.fork(undefined, { newSessionId: 'fork' }).then(() => h.sessions.delete(h.sessionId));
    isDone = await steps.then(
      () => true,
      ({ code }) => expect(code).toBe('store_failed'),
    );
    await h.crash();
    left = Number.POSITIVE_INFINITY;
    await h.restart();

    const ids = (await h.sessions.list()).sessions.map(({ id }) => id);
    expect(ids.length).toBeGreaterThan(0);
    expect(new Set(await h.holders())).toEqual(new Set(ids));
    for (const id of ids) expect(await h.items(id)).toEqual(whole);
    // Each waits its turn behind what the new Host finishes by itself.
    for (const id of ['fork', h.sessionId])
      await h.sessions.delete(id).catch(({ code }) => expect(code).toBe('not_found'));
    expect(h.filesHolding(...traces)).toEqual([]);
    await h.client.projects.remove(h.projectId);
  }
});
