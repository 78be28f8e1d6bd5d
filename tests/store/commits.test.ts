import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { type CommitHook, Store } from '../../src/store/store.ts';
import { scratch } from '../support/files.ts';
import { gate } from '../support/host.ts';

async function openStore(hook?: CommitHook) {
  const folder = scratch();
  const store = await Store.open(join(folder, 'troupe.db'), hook);
  onTestFinished(() => store.close());
  return store;
}

/** A store whose first commit waits for `disk.done`, and then does as `end` says. */
async function openSlowStore(end: CommitHook) {
  const disk = { busy: gate(), done: gate() };
  let commits = 0;
  const store = await openStore(async (commit, writer) => {
    if (++commits > 1) return commit();
    disk.busy.open();
    await disk.done;
    return end(commit, writer);
  });
  return { store, disk };
}

const rowsIn = async (store: Store) => (await store.read.all('meta')).filter(({ key }) => key !== 'owner');
const keysIn = async (store: Store) => (await rowsIn(store)).map(({ key }) => key);

test('a commit is synced to the disk before it counts', async () => {
  let settings: unknown;
  const store = await openStore(async (commit, writer) => {
    settings = await writer.all('SELECT * FROM pragma_synchronous, pragma_journal_mode, pragma_foreign_keys');
    return commit();
  });
  await store.batch.put('meta', { key: 'a', value: '' }).done;
  expect(settings).toEqual([{ synchronous: 2, journal_mode: 'wal', foreign_keys: 1 }]);
});

test('long rows keep their place among short ones, and their fate', async () => {
  const store = await openStore();
  const long = `${'"\n'.repeat(100_000)}\0\ud83d`;
  const rows = [long, '', long, long, ''].map((value, at) => ({ key: `k${9 - at}`, value }));
  for (const row of rows) store.batch.put('meta', row);
  await store.settled();
  const orphan = { id: 'stop', fingerprint: '', runId: '', accepted: true };
  const lost = store.batch.put('meta', { key: 'k8', value: long }).putFor('nobody', 'intents', orphan);
  await expect(lost.done).rejects.toMatchObject({ code: 'store_failed' });
  expect(await rowsIn(store)).toEqual(rows);
});

test('a batch is stored whole or not at all', async () => {
  const store = await openStore();
  const orphan = { id: 'stop', fingerprint: '', runId: '', accepted: true };
  const rows = store.batch.put('meta', { key: 'a', value: '' }).putFor('nobody', 'intents', orphan);
  await expect(rows.done).rejects.toMatchObject({ code: 'store_failed' });
  const steps = store.batch.put('meta', { key: 'b', value: '' }).execute('DELETE FROM nowhere');
  await expect(steps.done).rejects.toMatchObject({ code: 'store_failed' });

  await store.batch.put('meta', { key: 'c', value: '' }).done;
  expect(await keysIn(store)).toEqual(['c']);
});

test('a row that changes while its batch waits for the disk is stored as it was', async () => {
  const { store, disk } = await openSlowStore((commit) => commit());
  const row = { key: 'a', value: 'staged' };
  const { done } = store.batch.put('meta', row);
  await disk.busy;
  row.value = 'of a later batch';
  disk.done.open();
  await done;
  expect((await store.read.get('meta', 'a')).value).toBe('staged');
});

test.for([
  ['is lost with it where it builds on it', true, []],
  ['is stored where it does not', false, ['later']],
] as const)('what was staged during a commit that fails %s', async ([, isSameMember, keys]) => {
  const { store, disk } = await openSlowStore(() => Promise.reject(new Error('I/O error')));
  const member = { committed() {}, failed() {} };
  store.batch.put('meta', { key: 'first', value: '' }).members.add(member);
  await disk.busy;
  store.batch.put('meta', { key: 'later', value: '' }).members.add(isSameMember ? member : { ...member });
  disk.done.open();
  await store.settled();
  expect(await keysIn(store)).toEqual(keys);
});

describe('a batch that lingers', () => {
  async function lingering(lingerMs: number) {
    const usual = limits.lingerMs;
    Object.assign(limits, { lingerMs });
    onTestFinished(() => void Object.assign(limits, { lingerMs: usual }));
    const [committed, commits] = [gate(), vi.fn((commit) => commit())];
    const store = await openStore(commits);
    const { batch } = store;
    batch.put('meta', { key: 'first', value: '' }).join({ committed: committed.open, failed() {} });
    batch.linger();
    for (let turns = 0; turns < 5; turns++) await nextTurn();
    return { store, committed, commits };
  }

  test.for([
    ['is waited for', (store) => store.batch.done],
    ['must be settled', (store) => store.settled()],
    ['is joined by another Session', (store) => store.batch.join({ committed() {}, failed() {} })],
  ])('takes in later rows, and is committed as soon as it %s', async ([, hurry]) => {
    const { store, committed, commits } = await lingering(3_600_000);
    expect(commits).not.toHaveBeenCalled();
    hurry(store);
    // What one event causes is never parted.
    await Promise.resolve();
    store.batch.put('meta', { key: 'later', value: '' });
    await committed;
    expect([await keysIn(store), commits.mock.calls.length]).toEqual([['first', 'later'], 1]);
  });

  test('is committed though nothing follows', async () => {
    const { store, committed } = await lingering(limits.lingerMs);
    await committed;
    expect(await keysIn(store)).toEqual(['first']);
  });
});
