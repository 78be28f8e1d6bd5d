/** Waits for `event`, but no longer than `ms` or than `signal` allows. Says whether it came. */
export function within(ms: number, event: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (came: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(came);
    };
    const giveUp = (): void => settle(false);
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', giveUp);
    event.then(() => settle(true), giveUp);
  });
}
