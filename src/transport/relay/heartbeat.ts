import { limits } from '../../contract/limits.ts';

/** Notices that the other end has gone silent. It counts beats and not time, so a pause of our own is no silence. */
export function heartbeat(on: { onBeat?(): void; onSilence(): void }): { heard(): void; stop(): void } {
  let silent = 0;
  const timer = setInterval(() => {
    if (++silent > limits.silentBeats) on.onSilence();
    else on.onBeat?.();
  }, limits.heartbeatMs);
  return {
    heard() {
      silent = 0;
    },
    stop: () => clearInterval(timer),
  };
}
