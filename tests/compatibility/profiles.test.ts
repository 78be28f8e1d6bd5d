// Each release keeps a profile here, with what a client read of it. See docs/compatibility.md.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { durableEvent } from '../../src/contract/events.ts';
import { inputReceipt } from '../../src/contract/input.ts';
import { interaction } from '../../src/contract/interaction.ts';
import { item } from '../../src/contract/item.ts';
import { run } from '../../src/contract/run.ts';
import { scratch } from '../support/files.ts';
import { allowOnce, openHost, watch } from '../support/host.ts';
import { call, calling, png, refusal, resultsIn, saidIn } from '../support/requests.ts';
import { type Kept, openKept, profiles, tablesOf, withDatabase } from './kept.ts';
import { readBack } from './read-back.ts';

const versions = readdirSync(profiles).filter((name) => !name.endsWith('.json'));

test('the kept profiles have every table and kind of row; if not, run `npm run keep-profile`', async () => {
  const typesOf = (union, key: string) => union.options.map(({ shape }) => shape[key].value);
  const kinds = [
    ['entries', 'type', item.shape.type.options],
    ['events', 'type', typesOf(durableEvent, 'type')],
    ['interactions', 'kind', typesOf(interaction, 'kind')],
    ['inputs', 'input.state', inputReceipt.shape.state.options],
    ['runs', 'run.kind', run.shape.kind.options],
    ['runs', 'run.phase', ['running', 'completed', 'failed', 'interrupted']],
  ];
  const missing = new Set([
    ...(await withDatabase(dirname((await openHost()).homeDir), tablesOf)),
    ...kinds.flatMap(([table, field, values]) => values.map((value) => `${table} ${field} ${value}`)),
  ]);
  for (const version of versions) {
    const copy = scratch();
    cpSync(join(profiles, version), copy, { recursive: true });
    await withDatabase(copy, async (db) => {
      for (const table of await tablesOf(db)) {
        if ((await db.all(`SELECT 1 FROM ${table}`)).length > 0) missing.delete(table);
      }
      for (const [table, field] of kinds) {
        const rows = await db.all(`SELECT data ->> '$.${field}' AS value FROM ${table}`);
        for (const { value } of rows) missing.delete(`${table} ${field} ${value}`);
      }
    });
  }
  expect([...missing]).toEqual([]);
});

describe.each(versions)('the profile that %s wrote', (version) => {
  const open = () => openKept(join(profiles, version));
  const viewOf = async ({ client }: Kept, sessionId: string) => (await watch(client, sessionId)).view();
  async function say({ client, model }: Kept, sessionId: string, ...replies: object[]) {
    model.script(...replies, { text: 'Done.' });
    const { runId } = await client.inputs.submit({ sessionId, inputId: 'Today', text: 'Today' });
    expect(await client.runs.await(runId)).toMatchObject({ phase: 'completed' });
    return model.requests.at(-1);
  }

  test('reads back as it did then, but for fields that are new', async () => {
    const now = await readBack(await open());
    const then = JSON.parse(readFileSync(join(profiles, `${version}.json`), 'utf8'));
    for (const [name, value] of Object.entries(then)) {
      expect({ [name]: now[name] }).toMatchObject({ [name]: value });
    }
  });

  test('has its crash told truly, and its waiting work goes on', async () => {
    const kept = await open();
    const { client, model } = kept;
    expect(await viewOf(kept, 'cut-in-a-reply')).toMatchObject({
      runs: [{ phase: 'unknown' }],
      items: expect.arrayContaining([expect.objectContaining({ text: 'Half a rep', partial: true })]),
      queue: [{ inputId: 'Queued', parked: true }],
    });
    expect((await client.statistics.readTools('cut-in-a-tool')).records).toMatchObject([
      { state: 'unknown' },
    ]);
    expect(model.requests).toEqual([]);

    for (const sessionId of ['asking', 'agents']) {
      const [{ requestId, runId }] = await client.interactions.list({ sessionId });
      model.script({ text: 'Done.' });
      await client.interactions.respond(requestId, allowOnce);
      expect(await client.runs.await(runId)).toMatchObject({ phase: 'completed' });
    }
    expect(readFileSync(join(kept.workDir, 'asked.txt'), 'utf8')).toBe('Allowed.\n');
    expect(saidIn(model.requests[1]).join()).toContain('two');

    model.script({ text: 'Done.' });
    await client.inputs.resume('stopped');
    expect((await model.request(3)).messages.at(-1)).toMatchObject({ text: 'Parked', images: [png] });
  });

  test('has Runs that can be continued', async () => {
    const kept = await open();
    const { client, model } = kept;
    for (const sessionId of ['cut-in-a-reply', 'cut-in-a-tool']) {
      const { runId } = (await viewOf(kept, sessionId)).runs.at(-1);
      model.script({ text: 'Done.' });
      const next = await client.runs.continue({ sessionId, runId, requestId: 'Today' });
      expect(await client.runs.await(next.runId)).toMatchObject({ phase: 'completed', continues: runId });
    }
  });

  test('goes on from its history, and knows the ids that it has seen', async () => {
    const kept = await open();
    const { client, model } = kept;
    // What ended before there was an inbox counts as seen.
    if (version === '0.1.0')
      expect((await client.sessions.awaitChange()).unseenIds).not.toContain('conversation');
    const again = { sessionId: 'conversation', inputId: 'Retry', text: 'Retry' };
    expect(await client.inputs.submit(again)).toMatchObject({ state: 'submitted' });
    await expect(client.inputs.submit({ ...again, text: 'Other' })).rejects.toMatchObject(
      refusal('conflict'),
    );
    await client.agents.spawn('agents', { requestId: 'spawn', taskName: 'counter', objective: 'Count.' });
    expect(model.requests).toEqual([]);

    expect(saidIn(await say(kept, 'conversation'))[0]).toContain('We spoke of a pixel');
    expect((await client.sessions.searchHistory('conversation', { query: '世界' })).hits).toHaveLength(1);
    model.script({ text: 'Read.' });
    const followup = { requestId: 'more', actorPath: '/root/counter', objective: 'More.' };
    await client.runs.await((await client.agents.followup('agents', followup)).runId);
    expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Two things.*Unread mail/);
  });

  test('keeps its grants, and can undo its edits', async () => {
    const kept = await open();
    const { sessions } = kept.client;
    const commands = ['seq 12000', 'echo granted'].map((command) => call('bash', { command }));
    expect(resultsIn(await say(kept, 'tools', calling(...commands))).at(-1).text).toContain('granted');

    const [{ historyBoundary }] = (await sessions.readHistory('tools')).items;
    const { head: expectedHead } = await viewOf(kept, 'tools');
    await sessions.rewindSession('tools', { historyBoundary, expectedHead, restoreFiles: true });
    expect(readFileSync(join(kept.workDir, 'list.txt'), 'utf8')).toBe('milk\neggs\n');
    expect(existsSync(join(kept.workDir, 'new.txt'))).toBe(false);
  });

  test.skipIf(version === '0.1.0')('has its undo finished, and can undo and redo its commands', async () => {
    const kept = await open();
    const { sessions } = kept.client;
    const texts = (...names) => names.map((name) => readFileSync(join(kept.workDir, name), 'utf8'));
    await sessions.redoFiles('commands', { paths: ['undone.txt'] });
    await sessions.undoFiles('commands', { paths: ['old.txt'] });
    expect(texts('precious.txt', 'undone.txt', 'old.txt')).toEqual(['Precious.\n', '1\n', 'Old.\n']);
  });

  test('keeps its login, and what waits for a person can be approved', async () => {
    const kept = await open();
    const { catalog, learning, memory, projects } = kept.client;
    expect((await catalog.providers()).find(({ name }) => name === 'openai').keySource).toBe('login');
    const [{ projectId }] = await projects.list();
    const notes = memory.forProject(projectId);
    await notes.approveProposal((await notes.listProposals())[0].fingerprint);
    const { lessonId } = (await learning.list({ projectId })).find(({ state }) => state === 'ready');
    await learning.trust(lessonId, { fingerprint: (await learning.get(lessonId)).draft.fingerprint });

    const told = JSON.stringify(await say(kept, 'lessons'));
    for (const text of ['Indent with tabs.', 'Tea is liked.', 'Is ready.', 'Is active.', 'Is promoted.']) {
      expect(told).toContain(text);
    }
    expect(told).not.toMatch(/Is (disabled|rejected)/);
  });
});
