import { Countdown } from './countdown.ts';

/** From half of `ms` to all of it, so that those who lost one server don't all come back at once. */
export function jittered(ms: number): number {
  return ms * (0.5 + Math.random() / 2);
}

/** Waits for `value`, or rejects with the signal's reason. It ends only the wait. */
export function unlessAborted<Value>(value: Value | Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    Promise.resolve(value)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** Waits for `event`, but no longer than `ms` or than `signal` allows. Says whether it came. */
export function within(ms: number, event: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (came: boolean): void => {
      time.stop();
      signal?.removeEventListener('abort', giveUp);
      resolve(came);
    };
    const giveUp = (): void => settle(false);
    const time = new Countdown(signal?.aborted ? 0 : ms, giveUp);
    signal?.addEventListener('abort', giveUp);
    event.then(() => settle(true), giveUp);
  });
}
