// What a long history and many stored Sessions cost, and what work on them costs another Session.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import sqlite3 from 'sqlite3';
import { inWorld, median, medianMs, timeMs } from './world.mjs';

export async function measure(mock, report) {
  await inWorld(mock, {}, (world) => longHistory(world, report));

  const [few, many] = [await withSessions(mock, 10), await withSessions(mock, 10_000)];
  report('Start and recovery with ten stored Sessions, median of 5', few.startMs, 'ms');
  report('  with 10,000', many.startMs / few.startMs, '×', 1.2);
  report('Reading the inbox with ten stored Sessions', few.inboxMs, 'ms');
  report('  with 10,000', many.inboxMs, 'ms');
  report('Finding a Session by its title among 10,000', many.findMs, 'ms');
}

async function longHistory(world, report) {
  let client = await world.start();
  const { projectId } = await client.projects.register(world.workDir);
  const [short, long] = [randomUUID(), randomUUID()];
  for (const sessionId of [short, long]) await client.sessions.create({ projectId, sessionId });
  await withStore(world, async (run) => {
    await seedEntries(run, short, 1000);
    await seedEntries(run, long, 100_000);
  });

  // A restart unloads every Session, so that each opening loads one.
  const opens = { [short]: [], [long]: [] };
  for (let round = 0; round < 7; round++) {
    await world.cli('daemon', 'restart');
    client = await world.connect();
    await client.sessions.readHistory(short);
    await client.sessions.observe((await client.sessions.create({ projectId })).id, () => {});
    for (const id of round % 2 ? [short, long] : [long, short]) {
      opens[id].push(await timeMs(() => client.sessions.observe(id, () => {})));
    }
    if (round < 6) await client.disconnect();
  }
  report('Opening a view of 1,000 entries, median of 7', median(opens[short]), 'ms');
  report('  of 100,000', median(opens[long]) / median(opens[short]), '×', 2);

  const { sessions } = client;
  const search = (query) => sessions.searchHistory(long, { query });
  report('Building the search index from nothing', (await timeMs(() => search('needle'))) / 1000, 's');

  const pageMs = async (id) => {
    const { nextCursor: cursor } = await sessions.readHistory(id, { limit: 200 });
    return medianMs(30, () => sessions.readHistory(id, { cursor }));
  };
  await pageMs(short);
  const shortPageMs = await pageMs(short);
  report('A history page of 1,000 entries, median of 30', shortPageMs, 'ms');
  report('  of 100,000', (await pageMs(long)) / shortPageMs, '×', 2);

  for (const [name, query, hits] of [
    ['a word that only the oldest has', 'needle', 1],
    ['a common word', 'the', 50],
    ['a phrase of common words that none has', 'the the the the the the the the the', 0],
    ['two characters that only the oldest has', '契约', 1],
    ['two common characters that none has', 'qz', 0],
    ['one common character', 'e', 50],
    ['one character that none has', '§', 0],
  ]) {
    if ((await search(query)).hits.length !== hits) throw new Error(`"${query}" did not give ${hits} hits.`);
    const [inOne, inAll] = [() => search(query), () => sessions.search({ query })];
    report(`Search: ${name}`, Math.max(await medianMs(5, inOne), await medianMs(5, inAll)), 'ms', 100);
  }

  const other = await world.session(await world.connect());
  await Promise.all(Array.from({ length: 20 }, async () => medianMs(50, (await world.session(client)).turn)));
  report('The first search after 1,000 turns at full speed', await timeMs(() => search('needle')), 'ms', 100);

  // A whole turn, since every event of a stream waits behind the commits before it.
  async function during(name, task) {
    let [isDone, longest] = [false, 0];
    const taking = timeMs(task).finally(() => (isDone = true));
    while (!isDone) longest = Math.max(longest, await timeMs(other.turn), await sleep(50, 0));
    report(name, (await taking) / 1000, 's');
    report("  another Session's slowest turn meanwhile", longest, 'ms', 250);
  }
  const { historyBoundary } = (await sessions.readHistory(long)).items.at(-1);
  const fork = { historyBoundary, newSessionId: randomUUID() };
  await during('Doing nothing', () => sleep(2000));
  await during('200 searches', () => medianMs(100, () => Promise.all([search('the'), search('qz')])));
  await during('Exporting 100,000 entries', () => world.cli('sessions', 'export', long));
  const { itemId: entryId } = (await search('needle')).hits[0];
  const [start, leafId] = [{ ...historyBoundary, entryId }, historyBoundary.entryId];
  await during('Forking them', () => sessions.forkSession(long, fork));
  report('  the first search of the fork', await timeMs(() => sessions.search({ query: 'needle' })), 'ms');
  await during('Deleting the fork', () => sessions.delete(fork.newSessionId));
  await during('Rewinding to the first entry', () =>
    sessions.rewindSession(long, { historyBoundary: start, expectedHead: leafId }),
  );
  await during('Listing the branches', () => sessions.readLineage(long));
  await during('Switching back, with files', () =>
    sessions.selectBranch(long, { leafId, restoreFiles: true }),
  );
  const small = await world.session(client);
  report('Deleting a Session of three turns', await timeMs(() => sessions.delete(small.id)), 'ms');
  await during('Deleting the 100,000 entries, with their index', () => sessions.delete(long));
}

function withSessions(mock, count) {
  return inWorld(mock, {}, async (world) => {
    const { id } = await world.session(await world.start());
    await withStore(world, async (run) => {
      await run(
        `WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?2)
         INSERT INTO sessions (id, project_id, archived, busy, updated_at, data)
         SELECT 'copy-' || n, project_id, archived, busy, updated_at,
           json_set(data, '$.session.id', 'copy-' || n) FROM copies, sessions WHERE id = ?1`,
        [id, count],
      );
      await run(
        `INSERT INTO entries (session_id, id, parent_id, depth, type, data)
         SELECT s.id, e.id, parent_id, depth, type, e.data FROM sessions s, entries e WHERE s.id != ?1 AND session_id = ?1`,
        [id],
      );
    });
    const times = [];
    while (times.length < 5) {
      times.push(await timeMs(() => world.cli('daemon', 'start')));
      await world.cli('daemon', 'stop');
    }
    const { sessions } = await world.start();
    const find = () => sessions.find({ query: 'absent title' });
    await find();
    return {
      startMs: median(times),
      inboxMs: await medianMs(20, () => sessions.inbox()),
      findMs: await medianMs(5, find),
    };
  });
}

/** Writes to the store of a stopped Host, since so many turns would take many minutes. */
async function withStore(world, write) {
  await world.cli('daemon', 'stop');
  const database = new sqlite3.Database(join(world.homeDir, 'profiles/default/troupe.db'));
  await write(promisify(database.run).bind(database));
  await promisify(database.close).call(database);
}

/** Inputs of 10 words and replies of 60, in turn, each with its event. */
async function seedEntries(run, sessionId, count) {
  const entries = [];
  for (let depth = 1; depth <= count; depth++) {
    const place = { id: randomUUID(), parentId: entries.at(-1)?.id ?? null, depth, at: Date.now() };
    const origin = { requestId: place.id, provider: 'mock', model: 'm' };
    const said = { type: 'user', inputId: place.id, text: depth === 1 ? 'a needle 契约' : prose(10) };
    entries.push({ ...place, ...(depth % 2 ? said : { type: 'assistant', origin, text: prose(60) }) });
  }
  await run(
    `INSERT INTO entries (session_id, id, parent_id, depth, type, data)
     SELECT ?1, value ->> 'id', value ->> 'parentId', value ->> 'depth', value ->> 'type', value FROM json_each(?2)`,
    [sessionId, JSON.stringify(entries)],
  );
  await run(
    `INSERT INTO events SELECT ?1, depth, json_object('type', 'entry_added', 'seq', depth, 'id', id, 'at', 0)
     FROM entries WHERE session_id = ?1`,
    [sessionId],
  );
  await run(`UPDATE sessions SET data = json_set(data, '$.head', json(?2), '$.eventSeq', ?3) WHERE id = ?1`, [
    sessionId,
    JSON.stringify({ id: entries.at(-1).id, depth: count }),
    count,
  ]);
}

const common = 'the of and to a in is that it for file test with this query size'.split(' ');
let seed = 1;
function below(bound) {
  seed = (seed * 48271) % 2147483647;
  return seed % bound;
}

/** Half of it common words, and half made-up ones, of which there are about as many as in a language. */
function prose(words) {
  const syllable = () => 'bcdfghklmprstvw'[below(15)] + 'aeiou'[below(5)];
  const word = () =>
    below(2) ? common[below(common.length)] : `${syllable()}${syllable()}${'nrst'[below(4)]}`;
  return Array.from({ length: words }, word).join(' ');
}
