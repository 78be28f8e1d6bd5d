import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { liveOwner } from '../../src/store/owner.ts';
import { SqliteConnection } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { scratch } from '../support/files.ts';

const displaced = { code: 'store_failed', details: { reason: 'displaced' } };
const put = (store: Store, key: string, value = '') => store.batch.put('meta', { key, value }).done;

async function openWith(key: string, lock?: string) {
  const path = join(scratch(), 'troupe.db');
  const store = await Store.open(path, undefined, { hostId: key, lock });
  await put(store, key);
  return { path, store };
}

/** As the next Host finds them. */
async function keysAt(path: string) {
  const store = await Store.open(path);
  const rows = await store.read.all('meta');
  expect(await store.read.select('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  await store.close();
  return rows.map(({ key }) => key).filter((key) => key !== 'owner');
}

test('a database is refused while its owner is at work, and neither a copy of it nor a closed one is', async () => {
  const { path, store } = await openWith('first', 'deleted lock');
  await expect(Store.open(path, undefined, { hostId: 'second', lock: 'new lock' })).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining(`pid ${process.pid}`),
  });
  expect(await liveOwner(path)).toMatchObject({ hostId: 'first', pid: process.pid });
  await put(store, 'still');
  await store.shrink();
  copyFileSync(path, `${path}.copy`);
  expect(await keysAt(`${path}.copy`)).toEqual(['first', 'still']);
  await store.close();
  expect(await liveOwner(path)).toBeUndefined();
  expect(await keysAt(path)).toEqual(['first', 'still']);
});

test.for<[string, (store: Store) => Promise<unknown>]>([
  ['a row', (store) => put(store, 'late')],
  ['a long row', (store) => put(store, 'late', 'x'.repeat(100_000))],
  ['a statement', (store) => store.batch.execute("DELETE FROM meta WHERE key = 'first'").done],
  ['a shrinking', (store) => store.shrink()],
])('once another has taken over, the database itself refuses %s', async ([, write]) => {
  const { path, store } = await openWith('first', 'lock');
  await put(store, 'big', 'x'.repeat(100_000));
  await store.batch.execute("DELETE FROM meta WHERE key = 'big'").done;
  const second = await Store.open(path, undefined, { hostId: 'second', lock: 'lock' });
  await expect(write(store)).rejects.toMatchObject(displaced);
  expect(store.lost.aborted).toBe(true);
  await store.close();
  await put(second, 'second');
  await second.close();
  expect(await keysAt(path)).toEqual(['first', 'second']);
});

test.for(['-wal', '-shm'])('with troupe.db%s deleted, what was acknowledged is saved', async (suffix) => {
  const { path, store } = await openWith('first');
  rmSync(path + suffix);
  await expect(store.check()).rejects.toMatchObject(displaced);
  await expect(put(store, 'late')).rejects.toMatchObject(displaced);
  await store.close();
  expect(await keysAt(path)).toEqual(['first']);
});

test('a write into a deleted database is not acknowledged, and a successor is left alone', async () => {
  const { path, store } = await openWith('first');
  rmSync(path);
  const second = await Store.open(path);
  await put(second, 'second');
  await expect(put(store, 'late')).rejects.toMatchObject(displaced);
  await store.close();
  await put(second, 'more');
  await second.close();
  expect(await keysAt(path)).toEqual(['second', 'more']);
});

test('a database that is moved away takes all of it along', async () => {
  const { path, store } = await openWith('first');
  renameSync(path, `${path}.moved`);
  await store.close();
  expect([await keysAt(`${path}.moved`), existsSync(path)]).toEqual([['first'], false]);
});

test.for([
  ['moved', renameSync],
  ['copied', (from: string, to: string) => writeFileSync(to, readFileSync(from))],
] as const)('a backup that is %s over it is not spoilt by the log of the old one', async ([, restore]) => {
  const backup = await openWith('backup');
  await put(backup.store, 'longer', 'x'.repeat(100_000));
  await backup.store.close();
  const { path, store } = await openWith('first');
  restore(backup.path, path);
  await expect(put(store, 'late')).rejects.toMatchObject(displaced);
  await store.close();
  expect(await keysAt(path)).toEqual(['backup', 'longer']);
});

test("another program's checkpoint, and its own, are no loss", async () => {
  const { path, store } = await openWith('first');
  const other = await SqliteConnection.open(path, 'write');
  await other.script('PRAGMA wal_checkpoint(TRUNCATE)').finally(() => other.close());
  await put(store, 'big', 'x'.repeat(5_000_000));
  await put(store, 'last');
  await store.close();
  expect(await keysAt(path)).toEqual(['first', 'big', 'last']);
});
