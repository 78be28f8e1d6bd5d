import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { openHistory } from '../support/history.ts';
import { watch } from '../support/host.ts';

test('other Sessions commit while the head moves far, and no reader sees it half way', async () => {
  let commits = 0;
  const commitHook = (commit) => {
    commits++;
    return commit();
  };
  const h = await openHistory({ host: { commitHook } });
  const texts = Array.from({ length: 12 * limits.stepRows }, (_, count) => `note ${count}`);
  await h.seed(texts);
  const other = await h.sessions.create({ projectId: h.projectId });
  const observer = await watch(await h.connect(), h.sessionId);
  const [leafId, historyBoundary] = [await h.head(), await h.boundary('note 1')];

  commits = 0;
  const order = [];
  const moving = h.sessions
    .rewindSession(h.sessionId, { historyBoundary, expectedHead: leafId })
    .finally(() => order.push('moved'));
  await observer.until(({ session }) => session.state === 'restoring');
  const reads = Promise.all([h.texts(), h.sessions.searchHistory(h.sessionId, { query: 'note' })]);
  await h.note('meanwhile', other.id);
  order.push('noted');
  expect(await moving).toMatchObject({ head: historyBoundary.entryId, revision: 1 });
  expect(order).toEqual(['noted', 'moved']);
  expect(commits).toBeGreaterThan(12);
  const [seen, { hits }] = await reads;
  expect([seen, hits.length]).toEqual([['note 0', 'note 1'], 2]);
  await observer.until(({ items, session }) => items.length === 2 && session.status === 'idle');

  await h.sessions.selectBranch(h.sessionId, { leafId });
  expect(await h.texts()).toEqual(texts);
});
