import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Countdown } from '../../src/contract/countdown.ts';
import { killAfter } from '../../src/tools/processes/kill-after.ts';
import { scratch } from '../support/files.ts';

/** Timers that move by hand, and `freeze`, after which the next one is that late. */
function countDown(ms: number) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  let frozenMs = 0;
  const now = vi.spyOn(performance, 'now').mockImplementation(() => Date.now() + frozenMs);
  onTestFinished(() => {
    now.mockRestore();
    vi.useRealTimers();
  });
  const onEnd = vi.fn();
  const hasEndedAfter = (more: number) => vi.advanceTimersByTime(more) && onEnd.mock.calls.length > 0;
  return { time: new Countdown(ms, onEnd), hasEndedAfter, freeze: (more: number) => (frozenMs += more) };
}

test('a countdown ends on time, and leaves no timer', () => {
  const { hasEndedAfter } = countDown(2500);
  expect([hasEndedAfter(2499), hasEndedAfter(1), vi.getTimerCount()]).toEqual([false, true, 0]);
});

test.for([0, 1200, 2499])('an hour in which the process did not run, %i ms in, is left out', (at) => {
  const { hasEndedAfter, freeze } = countDown(2500);
  hasEndedAfter(at);
  freeze(3_600_000);
  expect([hasEndedAfter(2600 - at), hasEndedAfter(250)]).toEqual([false, true]);
});

test('it still ends where every timer is late', () => {
  const { hasEndedAfter, freeze } = countDown(1000);
  for (let steps = 0; steps < 200 && vi.getTimerCount() > 0; steps++) {
    freeze(5000);
    vi.advanceTimersToNextTimer();
  }
  expect(hasEndedAfter(0)).toBe(true);
});

test('it stands still until its last pause is over, and a stopped one stays stopped', () => {
  const { time, hasEndedAfter } = countDown(1000);
  hasEndedAfter(430);
  const [first, second] = [time.pause(), time.pause()];
  first();
  hasEndedAfter(5000);
  second();
  expect([hasEndedAfter(569), hasEndedAfter(1)]).toEqual([false, true]);
  time.stop();
  time.refresh();
  expect(vi.getTimerCount()).toBe(0);
});

test('a child that ended while this process stood still keeps its output, and one that hangs is killed', async () => {
  const done = join(scratch(), 'done');
  const quick = promisify(execFile)('sh', ['-c', 'echo finished; exec >&- 2>&-; : > "$0"', done]);
  killAfter(500, quick.child);
  for (const until = Date.now() + 600; Date.now() < until || !existsSync(done); )
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  expect((await quick).stdout).toBe('finished\n');

  const hanging = promisify(execFile)('sleep', ['60']);
  killAfter(20, hanging.child);
  await expect(hanging).rejects.toMatchObject({ killed: true });
});
