import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { profilePaths, readDescriptor, writeDescriptor } from '../../src/transport/profile.ts';
import { scratch } from '../support/files.ts';

afterEach(() => vi.unstubAllEnvs());

test('an option beats the environment, which beats the default', () => {
  vi.stubEnv('HOME', '/home/me').stubEnv('TROUPE_HOME', '').stubEnv('TROUPE_PROFILE', '');
  expect(profilePaths().database).toBe('/home/me/.troupe/profiles/default/troupe.db');
  vi.stubEnv('TROUPE_HOME', '~/elsewhere').stubEnv('TROUPE_PROFILE', 'work');
  expect(profilePaths().profileDir).toBe('/home/me/elsewhere/profiles/work');
  expect(profilePaths({ homeDir: 'here', profile: '仕事' }).profileDir).toBe(
    join(process.cwd(), 'here/profiles/仕事'),
  );
});

test.each(['..', '.', '../other', 'a/b', '/etc', 'a\\b', 'a\nb', 'x'.repeat(300)])(
  '%j is no profile',
  (profile) => {
    expect(() => profilePaths({ homeDir: '/home/me', profile })).toThrow(/can't name a profile/);
  },
);

test('host.json is private, and a damaged one names no Host', async () => {
  const paths = profilePaths({ homeDir: scratch(), profile: 'default' });
  expect(readDescriptor(paths)).toBeUndefined();
  mkdirSync(paths.profileDir, { recursive: true });
  for (const damaged of ['', '{"endpoint":', 'null', '{"pid":1}']) {
    writeFileSync(paths.descriptor, damaged, { mode: 0o644 });
    expect(readDescriptor(paths)).toBeUndefined();
  }
  const descriptor = { endpoint: 'ws://127.0.0.1:1', token: 't', pid: 2, hostId: 'h', version: '1.0.0' };
  await writeDescriptor(paths, descriptor);
  expect(readDescriptor(paths)).toEqual(descriptor);
  expect(statSync(paths.descriptor).mode & 0o777).toBe(0o600);
});
