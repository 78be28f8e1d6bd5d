import { createHash } from 'node:crypto';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { replaceFile } from '../../system/replace-file.ts';
import type { CacheStore } from './attach-cache.ts';

/** An attach cache in a folder that only its owner can read: a file for each Session, and `diagnostics.log`. */
export function fileCache(directory: string): CacheStore {
  // A Session's id is its creator's choice, and may look like a path.
  const pathOf = (key: string): string =>
    join(
      directory,
      /^[a-z]+$/.test(key) ? `${key}.log` : `${createHash('sha256').update(key).digest('hex')}.json`,
    );
  return {
    get: (key) => readFile(pathOf(key), 'utf8').catch(() => undefined),
    async set(key, text) {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      await replaceFile(pathOf(key), text, 0o600);
    },
    delete: (key) => rm(pathOf(key), { force: true }),
  };
}
