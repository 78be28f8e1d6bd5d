import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { Keys } from '../../src/host/config/keys.ts';
import { scratch } from '../support/files.ts';

const hosted = { name: 'hosted', apiKeyEnv: 'HOSTED_KEY' };
let path: string;
beforeEach(() => {
  path = join(scratch(), 'keys.json');
});

test("a key comes from the client's environment, else a login, else the Host's environment", async () => {
  expect(new Keys(path, { OTHER_KEY: 'other' }).find(hosted, {})).toEqual({ source: 'missing' });
  const keys = new Keys(path, { HOSTED_KEY: 'host' });
  expect(keys.find(hosted, { HOSTED_KEY: '' })).toEqual({ key: 'host', source: 'host_env' });
  await keys.login('hosted', 'login');
  expect(keys.find(hosted, undefined)).toEqual({ key: 'login', source: 'login', keptIn: 'file' });
  expect(keys.find(hosted, { HOSTED_KEY: 'client\r' })).toEqual({ key: 'client', source: 'client_env' });
});

test('a provider with no variable needs no key, but uses a logged-in one', async () => {
  const keys = new Keys(path, {});
  expect(keys.find({ name: 'constructor' }, {})).toEqual({ source: 'not_needed' });
  await keys.login('local', 'k');
  expect(keys.find({ name: 'local' }, {})).toEqual({ key: 'k', source: 'login', keptIn: 'file' });
});

test('logins are kept in a private file until logout', async () => {
  writeFileSync(path, '', { mode: 0o644 });
  const keys = new Keys(path, {});
  await Promise.all([keys.login('a', 'key-a'), keys.login('b', 'key-b')]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(new Keys(path, {}).stored()).toEqual(['key-a', 'key-b']);
  expect([await keys.logout('a'), await keys.logout('a')]).toEqual([{ removed: true }, { removed: false }]);
  expect(keys.stored()).toEqual(['key-b']);
});

test('neither a bad key nor a damaged file is quoted', async () => {
  const keys = new Keys(path, {});
  await expect(keys.login('a', 'export KEY=sk-secret')).rejects.toThrow(/^A key is one word/);
  writeFileSync(path, '{"a": sk-secret}');
  await expect(keys.login('b', 'k')).rejects.toThrow(
    new RegExp(`^${path} is damaged\\. Delete it, and run \`troupe auth login\` again\\.$`),
  );
});
