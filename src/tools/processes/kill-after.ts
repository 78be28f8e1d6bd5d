import type { ChildProcess } from 'node:child_process';
import { Countdown } from '../../contract/countdown.ts';

/** In place of Node's `timeout`, which after a pause of ours drops the output of a child that ended in time. */
export function killAfter<Child extends ChildProcess>(
  ms: number,
  child: Child,
  signal?: NodeJS.Signals,
): Child {
  const time = new Countdown(ms, () => {
    // What it started may hold these open.
    child.stdout?.destroy();
    child.stderr?.destroy();
    child.kill(signal);
  });
  const stop = (): void => time.stop();
  return child.once('close', stop).once('error', stop);
}
