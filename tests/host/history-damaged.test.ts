import { join } from 'node:path';
import sqlite3 from 'sqlite3';
import { expect, test } from 'vitest';
import { openHistory } from '../support/history.ts';

const entry = (text: string) => `data ->> 'text' = '${text}'`;

// The active branch is a b c d, and x was left behind after a.
test.each([
  ['resolved', 'nothing', 'SELECT 1', 'abcd'],
  ['partial', 'a lost entry', `DELETE FROM entries WHERE ${entry('b')}`, 'acd'],
  ['ambiguous', 'two entries at one depth', `UPDATE entries SET active = 1 WHERE ${entry('x')}`, 'axbcd'],
  ['ambiguous', "another branch's entry", `UPDATE entries SET active = 1 - active WHERE depth = 2`, 'axcd'],
])('a history is %s for %s, and can be paged to its start', async (status, _, damage, texts) => {
  const h = await openHistory();
  const read = (page = {}) => h.sessions.readHistory(h.sessionId, page);
  for (const text of 'ax') await h.note(text);
  await h.sessions.selectBranch(h.sessionId, { leafId: (await read()).items[0].id });
  for (const text of 'bcd') await h.note(text);
  await h.crash();
  const db = new sqlite3.Database(join(h.homeDir, 'profiles/default/troupe.db'));
  expect(await new Promise((done) => db.exec(damage, done))).toBeNull();
  await new Promise((done) => db.close(done));
  await h.restart();

  const whole = await read();
  expect([whole.status, whole.issues.length]).toEqual([status, status === 'resolved' ? 0 : 1]);
  const seen: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await read({ cursor, limit: 1 });
    seen.unshift(...page.items.map(({ text }) => text));
    cursor = page.nextCursor;
  } while (cursor);
  expect(seen.join('')).toBe(texts);
});
