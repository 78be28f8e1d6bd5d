// Whole copies of the database: for a backup, and before a migration.

import { open, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { storeFailure } from './failure.ts';
import { SqliteConnection } from './sqlite.ts';

/** Copies what is committed at one moment, while writes go on. `adjust` may change the copy, or refuse it. */
export async function copyDatabase(
  from: string,
  to: string,
  adjust?: (copy: SqliteConnection) => Promise<void>,
): Promise<void> {
  const draft = `${to}.partial`;
  // SQLite would make it readable by all.
  const file = await open(draft, 'w', 0o600);
  try {
    await using(from, 'read', (source) => source.all('VACUUM INTO ?', draft));
    await using(draft, 'write', async (copy) => {
      const [check] = await copy.all<{ quick_check: string }>('PRAGMA quick_check(1)');
      if (check?.quick_check !== 'ok') throw new Error(`The copy is damaged (${check?.quick_check}).`);
      await adjust?.(copy);
    });
    await file.sync();
    await rename(draft, to);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

export async function keepFormat(path: string, format: number): Promise<void> {
  const copy = `${path}.format-${format}`;
  await copyDatabase(path, copy).catch((error) => {
    const message = `${path} was not upgraded, since it could not first be copied (${messageOf(error)}). It is unchanged. Check the disk's free space, and try again.`;
    throw new TroupeError('store_failed', message, storeFailure(error, path).details);
  });
}

/** The copies that migrations made. */
export async function olderFormats(path: string): Promise<string[]> {
  const isCopy = (name: string): boolean =>
    name.replace(/\.format-\d+$/, '.format') === `${basename(path)}.format`;
  return (await readdir(dirname(path))).filter(isCopy).map((name) => join(dirname(path), name));
}

export async function dropStaleFormats(path: string): Promise<void> {
  for (const copy of await olderFormats(path))
    if ((await stat(copy)).mtimeMs < Date.now() - limits.olderFormatMs) await rm(copy);
}

/** Nobody asked for those copies, so they must not keep what was deleted. In every format, its rows follow a Session's. */
export async function eraseFromOlderFormats(path: string, sessionId: string): Promise<void> {
  for (const copy of await olderFormats(path)) {
    await using(copy, 'write', async (connection) => {
      await connection.script('PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON');
      await connection.all('DELETE FROM sessions WHERE id = ?', sessionId);
    }).catch(() => rm(copy, { force: true }));
  }
}

async function using(
  path: string,
  access: 'read' | 'write',
  use: (connection: SqliteConnection) => Promise<unknown>,
): Promise<void> {
  const connection = await SqliteConnection.open(path, access);
  await use(connection).finally(() => connection.close());
}
