import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/files.ts';
import { openKept, profiles, withDatabase } from './kept.ts';

test.each([
  ['list.txt', 'new.txt', (project: string) => rmSync(join(project, 'new.txt'))],
  ['new.txt', 'list.txt', (project: string) => writeFileSync(join(project, 'list.txt'), 'milk\neggs\n')],
])(
  'after a rewind by 0.1.0, %s is still a change, and the restored %s is none',
  async (standing, _, restore) => {
    const copy = scratch();
    cpSync(join(profiles, '0.1.0'), copy, { recursive: true });
    // The kept profile has no edit on a branch that was left, so its two are put on one.
    await withDatabase(copy, (db) =>
      db.script('UPDATE entries SET active = 0 WHERE id IN (SELECT entry_id FROM file_versions)'),
    );
    restore(join(copy, 'project'));

    const { client } = await openKept(copy);
    expect((await client.sessions.changes('tools')).files.map(({ path }) => path)).toEqual([standing]);
  },
);
