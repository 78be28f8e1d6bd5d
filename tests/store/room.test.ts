import { randomBytes } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHost } from '../../src/host/index.ts';
import { SqliteConnection } from '../../src/store/sqlite.ts';
import { filesIn, openKept, profiles } from '../compatibility/kept.ts';
import { scratch } from '../support/files.ts';
import { openHost } from '../support/host.ts';
import { withLimits } from '../support/limits.ts';
import { call, calling, refusal } from '../support/requests.ts';

const profileIn = (homeDir) => join(homeDir, 'profiles/default');
const bytesIn = (folder) => filesIn(folder).reduce((sum, file) => sum + statSync(file).size, 0);

async function select(path, sql) {
  const connection = await SqliteConnection.open(path, 'read');
  return connection.all(sql).finally(() => connection.close());
}

test.for([
  ['a new profile', openHost],
  ["0.1.0's", () => openKept(join(profiles, '0.1.0'))],
])('in %s, the largest Session is named, and deleting it gives its room back', async ([, open]) => {
  const { client, homeDir } = await open();
  const [{ projectId }] = await client.projects.list();
  const { id } = await client.sessions.create({ projectId });
  const before = bytesIn(profileIn(homeDir));
  for (let n = 0; n < 6; n++)
    await client.sessions.appendNotice(id, { content: randomBytes(250_000).toString('hex') });

  const { sessions, parts } = await client.host.readDiskUse();
  expect(sessions[0]).toMatchObject({ id, bytes: expect.closeTo(3_000_000, -5) });
  expect(parts.find(({ name }) => name === 'conversations').bytes).toBeGreaterThan(3_000_000);
  await client.sessions.delete(id);
  expect(bytesIn(profileIn(homeDir))).toBeLessThan(before + 300_000);
});

test('a backup made during a turn opens with the history and its undo, and with no key or live job', async () => {
  const host = await openHost({ config: { permissionMode: 'full-access' } });
  const { client, sessionId, model, homeDir, workDir } = host;
  await client.auth.login({ provider: 'scripted', key: 'a-secret-key' });
  const write = (content) => call('write', { path: 'a.txt', content });
  model.script(calling(write('one')), { text: 'Done.' });
  await host.say('first');
  model.script(calling(write('two'), call('bash', { command: 'sleep 600', background: true })), {
    hold: true,
  });
  await host.submit('second');
  await model.request(4);

  const { path } = await client.host.backup();
  expect(statSync(path).mode & 0o777).toBe(0o700);
  expect(filesIn(path).filter((file) => readFileSync(file).includes('a-secret-key'))).toEqual([]);
  expect(await select(join(path, 'troupe.db'), 'SELECT * FROM processes')).toEqual([]);
  await expect(client.host.backup({ path })).rejects.toMatchObject(refusal('conflict'));
  await expect(client.host.backup({ path: join(path, 'troupe.db/x') })).rejects.toThrow(/No backup was made/);

  await client.host.shutdown({ force: true });
  await host.crash();
  rmSync(profileIn(homeDir), { recursive: true });
  cpSync(path, profileIn(homeDir), { recursive: true });
  await host.restart();
  const { sessions } = await host.connect();
  const { items } = await sessions.readHistory(sessionId);
  expect(items.filter(({ type }) => type === 'user').map(({ text }) => text)).toEqual(['first', 'second']);
  await sessions.undoFiles(sessionId, { paths: ['a.txt'] });
  expect(existsSync(join(workDir, 'a.txt'))).toBe(false);
});

test('a migration first copies the database, and that copy forgets what is deleted, and then goes', async () => {
  const { client, homeDir } = await openKept(join(profiles, '0.1.0'));
  const copy = join(profileIn(homeDir), 'troupe.db.format-1');
  expect(await select(copy, 'PRAGMA user_version')).toEqual([{ user_version: 1 }]);
  expect(readFileSync(copy).includes('We spoke of a pixel')).toBe(true);
  for (const { id } of (await client.host.readDiskUse()).sessions)
    await client.sessions.delete(id).catch((error) => expect(error.code).toBe('conflict'));
  expect(readFileSync(copy).includes('We spoke of a pixel')).toBe(false);

  const other = scratch();
  mkdirSync(profileIn(other), { recursive: true });
  const old = join(profileIn(other), 'troupe.db.format-1');
  cpSync(copy, old);
  utimesSync(old, 0, 0);
  await (await createHost({ homeDir: other, profile: 'default', env: {} })).close();
  expect(readdirSync(profileIn(other))).not.toContain('troupe.db.format-1');
});

test('a database that can not be copied is not migrated', async () => {
  const homeDir = scratch();
  cpSync(join(profiles, '0.1.0/home/profiles'), join(homeDir, 'profiles'), { recursive: true });
  const database = join(profileIn(homeDir), 'troupe.db');
  mkdirSync(`${database}.format-1.partial`);
  await expect(createHost({ homeDir, profile: 'default', env: {} })).rejects.toThrow(/was not upgraded/);
  expect(await select(database, 'PRAGMA user_version')).toEqual([{ user_version: 1 }]);
});

test('a delete waits for a long read to empty the log, and other Sessions commit meanwhile', async () => {
  withLimits({ emptyLogTries: 1000 });
  const { client, homeDir, projectId, sessionId } = await openHost();
  const { id } = await client.sessions.create({ projectId });
  await client.sessions.appendNotice(id, { content: 'a private word' });
  const path = join(profileIn(homeDir), 'troupe.db');
  const reader = await SqliteConnection.open(path, 'read');
  await reader.script('BEGIN; SELECT count(*) FROM entries');

  let isDeleted = false;
  const deleting = client.sessions.delete(id).then(() => (isDeleted = true));
  await expect
    .poll(() => select(path, `SELECT 1 FROM sessions WHERE id = '${id}'`), { timeout: 20_000 })
    .toEqual([]);
  for (const content of 'abc') await client.sessions.appendNotice(sessionId, { content });
  expect(isDeleted).toBe(false);
  await reader.close();
  await deleting;
  expect(readFileSync(`${path}-wal`).includes('a private word')).toBe(false);
});
