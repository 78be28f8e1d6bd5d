import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openHistory } from '../support/history.ts';
import { allowOnce } from '../support/host.ts';

async function openSearch(options = {}) {
  const h = await openHistory(options);
  const snippets = ({ hits }) => hits.map(({ snippet }) => snippet);
  /** A search in the only Session and one across Sessions go different ways, and must agree. */
  async function find(query, limit?) {
    const found = snippets(await h.sessions.searchHistory(h.sessionId, { query, limit }));
    expect(snippets(await h.sessions.search({ query, limit })), query).toEqual(found);
    return found;
  }
  return { ...h, find };
}

test('a query is plain text, of any length, script, letter case and composition', async () => {
  const cases = {
    统一契约: ['约', '契约', '统一契', '统'],
    Привет: ['привет', 'ПР', 'Т'],
    ΟΔΟΣ: ['οδος', 'οδοσ', 'ς'],
    Straße: ['STRASSE', 'ß', 'straẞe'],
    İzmir: ['izmir', 'İZM', 'ızmır'],
    'caf\u00e9': ['caf\u00e9', 'CAFE\u0301', 'e\u0301'],
    'nin\u0303o': ['ni\u00f1o', 'nin\u0303o', '\u00d1'],
    [`${'한글'.normalize('NFD')}`]: ['한글', '글'],
    مرحبا: ['حب', 'مرحبا'],
    '👩‍💻': ['💻', '👩‍💻'],
    'say "hi" OR NOT': ['"', '"hi"', '" OR', 'OR NOT'],
    'x* 100% a_b [q] ^(y)? text:k': ['*', 'x* ', '%', '_', '[q]', '[', '^(y)?', '?', 'text:k'],
    "it's \\u0000": ["'", '\\', '\\u0000'],
    'nul\0after': ['\0', 'l\0a', 'after'],
  };
  const h = await openSearch();
  for (const text of Object.keys(cases)) await h.note(text);
  for (const [text, queries] of Object.entries(cases)) {
    for (const query of queries) expect(await h.find(query), query).toEqual([text]);
  }
  for (const query of [
    'cafe',
    'zz',
    'rz',
    'hi OR nul',
    'Stra*',
    'St%e',
    'NEAR(say hi)',
    '契统',
    '\ud83d',
    'nul after',
  ]) {
    expect(await h.find(query), query).toEqual([]);
  }
  await expect(h.find('')).rejects.toMatchObject({ code: 'invalid_params' });
});

test('a snippet is one line, as it was written, around the match', async () => {
  const h = await openSearch();
  await h.note(`${'ße\u0301'.repeat(5000)}${'😀'.repeat(40)}\nNeedle\n\n${'😀'.repeat(40)}`);
  expect(await h.find('needle')).toEqual([`…${'😀'.repeat(29)} Needle ${'😀'.repeat(29)}…`]);
});

test('a long branch gives the newest hits of rare and of common text, and none from elsewhere', async () => {
  const h = await openSearch();
  await h.note('oldest ¶¤');
  await h.seed(Array(2001).fill('~'.repeat(14)));
  const { id: other } = await h.sessions.create({ projectId: h.projectId });
  await h.note('elsewhere ~~~ ¶¤ oldest', other);
  await h.note('newest ~~~');
  const find = async (query) =>
    (await h.sessions.searchHistory(h.sessionId, { query, limit: 2 })).hits.map(({ snippet }) =>
      snippet.slice(0, 6),
    );
  for (const query of ['¤', '¶¤', 'oldest']) expect(await find(query)).toEqual(['oldest']);
  for (const query of ['~', '~~', '~~~']) expect(await find(query)).toEqual(['newest', '~~~~~~']);
  expect(await find('elsewhere')).toEqual([]);
});

test('only the active branch is searched', async () => {
  const h = await openSearch();
  for (const text of ['kept', 'regretted']) await h.say(text);
  const leafId = await h.head();
  expect(await h.find('regret')).toEqual(['re: regretted', 'regretted']);
  await h.rewind('re: kept');
  expect([await h.find('regret'), await h.find('g')]).toEqual([[], []]);
  await h.sessions.selectBranch(h.sessionId, { leafId });
  expect(await h.find('regret', 1)).toEqual(['re: regretted']);
});

test("a tool's input is found at once, and its result when it ends", async () => {
  const h = await openSearch({ config: { permissionMode: 'ask' } });
  h.model.script({ tools: [{ name: 'write', input: { path: 'a', content: 'quokka' } }] }, { text: 'done' });
  const { runId } = await h.submit('go');
  const { requestId } = await h.pending();
  expect([await h.find('quokka'), await h.find('Created')]).toEqual([['a quokka'], []]);
  await h.client.interactions.respond(requestId, allowOnce);
  await h.client.runs.await(runId);
  expect(await h.find('Created')).toEqual(['a quokka Created a (6 bytes).']);
});

test('across Sessions a hit names its Session, archived or not, and a Project narrows them', async () => {
  const h = await openSearch();
  mkdirSync(join(h.workDir, 'other'));
  const { projectId } = await h.client.projects.register(join(h.workDir, 'other'));
  const other = await h.sessions.create({ projectId, title: 'Other' });
  const [first, second] = [await h.note('shared one'), await h.note('shared two', other.id)];
  await h.sessions.archive(other.id);
  const hit = {
    sessionId: other.id,
    title: 'Other',
    itemId: second.id,
    type: 'notice',
    at: second.at,
    snippet: 'shared two',
  };
  for (const query of ['shared', 'h']) {
    expect((await h.sessions.search({ query })).hits).toEqual([
      hit,
      expect.objectContaining({ itemId: first.id }),
    ]);
    expect((await h.sessions.search({ query, projectId })).hits).toEqual([hit]);
  }
  await expect(h.sessions.search({ query: 'h', projectId: 'none' })).rejects.toMatchObject({
    code: 'not_found',
  });
});

test('a fork that outlives its source is searched in its own order', async () => {
  const h = await openHistory();
  const texts = [...'abcdefgh'].map((letter) => `word ${letter}`);
  await h.seed(texts);
  await h.fork();
  await h.sessions.delete(h.sessionId);
  const { hits } = await h.sessions.search({ query: 'word' });
  expect(hits.map(({ snippet }) => snippet)).toEqual(texts.toReversed());
});

test('an index that is lost, damaged or ahead of a restored store is made anew', async () => {
  const h = await openSearch();
  const [store, index] = ['troupe.db', 'search.db'].map((name) => join(h.profileDir, name));
  async function whileStopped(change) {
    await h.crash();
    const result = change();
    await h.restart();
    return result;
  }
  await h.note('first word');
  await h.sessions.delete((await h.fork()).id);
  const backup = await whileStopped(() => readFileSync(store));
  await h.note('second word');
  for (const harm of [
    () => rmSync(index),
    () => writeFileSync(index, 'no database'.repeat(1000)),
    () => writeFileSync(index, readFileSync(index).fill(7, 5 * 4096)),
  ]) {
    expect(await h.find('word')).toEqual(['second word', 'first word']);
    await whileStopped(harm);
  }
  expect(await h.find('word')).toEqual(['second word', 'first word']);
  await whileStopped(() => writeFileSync(store, backup));
  await h.note('third word');
  expect(await h.find('word')).toEqual(['third word', 'first word']);
});
