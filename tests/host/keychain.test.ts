import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { Keys } from '../../src/host/config/keys.ts';
import { scratch } from '../support/files.ts';
import { openHost } from '../support/host.ts';
import { call, calling } from '../support/requests.ts';
import { needsSecretService, startBus, startSecretService } from '../support/secret-service.ts';

needsSecretService();

const hosted = { name: 'hosted', apiKeyEnv: 'HOSTED_KEY' };
const key = 'sk-not-a-real-key-0001';
const newFile = () => join(scratch(), 'keys.json');

test('a key goes to the keychain, apart for each profile, and one in the file goes on working', async () => {
  const service = await startSecretService();
  const [path, other, copy] = [newFile(), newFile(), newFile()];
  const open = (file: string) => new Keys(file, service.env, true);
  writeFileSync(path, '{"hosted": "old", "local": "stays"}');
  expect(await open(path).fetch(hosted, {})).toEqual({ key: 'old', source: 'login', keptIn: 'file' });
  expect(await open(path).login('hosted', key)).toEqual({ keptIn: 'keychain' });
  await open(other).login('hosted', 'another');
  expect(readFileSync(path, 'utf8')).not.toMatch(/"old"|sk-not/);
  expect(service.secrets()).toEqual(['another', key]);

  copyFileSync(path, copy);
  expect((await open(copy).fetch(hosted, {})).key).toBe(key);
  await open(copy).logout('hosted');
  const later = open(path);
  expect(await later.fetch(hosted, {})).toEqual({ key, source: 'login', keptIn: 'keychain' });
  expect(later.stored()).toEqual([key, 'stays']);
  expect(await later.logout('hosted')).toEqual({ removed: true });
  expect(service.secrets()).toEqual(['another']);
});

test("a Host whose session bus is gone, or has no keychain, uses its client's", async () => {
  const [service, bare, path] = [await startSecretService(), await startBus(), newFile()];
  expect(await new Keys(path, bare.env, true).login('hosted', key)).toEqual({ keptIn: 'file' });
  expect(await new Keys(path, bare.env, true).login('hosted', key, service.env)).toEqual({
    keptIn: 'keychain',
  });
  const keys = new Keys(path, { HOSTED_KEY: 'of-the-host' }, true);
  await expect(keys.fetch(hosted, {})).rejects.toThrow(/No keychain can be reached.*auth login hosted/);
  expect((await keys.fetch(hosted, service.env)).key).toBe(key);
});

test('a locked keychain is named, and costs no key', async () => {
  const [service, path] = [await startSecretService(), newFile()];
  const open = () => new Keys(path, service.env, true);
  await open().login('hosted', key);
  await open().login('other', key);
  service.lock();
  await expect(open().fetch(hosted, {})).rejects.toMatchObject({
    code: 'credential_unavailable',
    message: expect.stringContaining('The keychain is locked'),
  });
  expect((await open().fetch(hosted, { HOSTED_KEY: 'of-the-shell' })).key).toBe('of-the-shell');
  const warning = expect.stringContaining('locked');
  expect(await open().login('hosted', 'new')).toEqual({ keptIn: 'file', warning });
  expect((await open().fetch(hosted, {})).key).toBe('new');
  expect(await open().logout('other')).toEqual({ removed: true, warning });
});

test('a Run strikes out a key from the keychain, and fails with the cause when that hangs', async () => {
  const service = await startSecretService();
  const host = await openHost({
    host: { keychain: true, env: { PATH: process.env.PATH, ...service.env } },
    files: { 'notes.txt': `The key is ${key}.` },
    script: [calling(call('read', { path: 'notes.txt' })), { text: 'Read.' }],
  });
  await host.client.auth.login({ provider: 'scripted', key });
  await host.restart();
  await host.say('Read it.');
  expect(JSON.stringify(host.model.requests.at(-1))).toContain('The key is [redacted].');

  const { keychainMs } = limits;
  onTestFinished(() => void Object.assign(limits, { keychainMs }));
  Object.assign(limits, { keychainMs: 300 });
  service.daemon.kill('SIGSTOP');
  await host.restart();
  expect((await host.say('Again.')).error).toMatchObject({
    kind: 'credential_unavailable',
    message: expect.stringContaining('The keychain did not answer'),
  });
});

test('a Host that was not asked to leaves the keychain alone', async () => {
  const service = await startSecretService();
  const { client } = await openHost({ host: { env: service.env } });
  expect(await client.auth.login({ provider: 'scripted', key })).toEqual({ keptIn: 'file' });
  expect(service.secrets()).toEqual([]);
});
