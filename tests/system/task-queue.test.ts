import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { TaskQueue } from '../../src/system/task-queue.ts';
import { gate } from '../support/host.ts';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

test('tasks run in order, also after the queue was empty, and one that is aborted does not', async () => {
  const queue = new TaskQueue();
  const ran = [];
  const add = (name, signal?) => queue.add(async () => void ran.push(name), { signal });
  for (const round of ['a', 'b']) {
    const stop = new AbortController();
    const tasks = [add(`${round}1`), add('aborted', stop.signal), add(`${round}2`), add(`${round}3`)];
    stop.abort();
    const ends = await Promise.allSettled(tasks);
    expect(ends.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled', 'fulfilled']);
    await queue.onIdle();
  }
  expect(ran).toEqual(['a1', 'a2', 'a3', 'b1', 'b2', 'b3']);
});

test("an ended task's data is let go while others wait", async () => {
  const queue = new TaskQueue();
  const [begun, held] = [gate(), gate()];
  const add = () => {
    const data = {};
    void queue.add(async () => data);
    return new WeakRef(data);
  };
  const ended = Array.from({ length: 10 }, add);
  void queue.add(() => {
    begun.open();
    return held;
  });
  const waiting = add();
  await begun;
  await nextTurn();
  collect();
  expect(ended.filter((it) => it.deref())).toEqual([]);
  expect(waiting.deref()).toBeDefined();
  held.open();
  await queue.onIdle();
});
