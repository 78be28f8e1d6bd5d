import { report, safely } from './safely.ts';

export interface ChangeSubscription {
  /** Resolves once it is registered: read the snapshot after it. Rejects if it fails or is closed first. */
  ready: Promise<void>;
  /** Stops no work. */
  close(): void;
}

export interface SubscribeOptions {
  /** It has failed after it was ready, and is closed. That says nothing about the work that it watched. */
  onError?(error: unknown): void;
}

/**
 * Follows a read that answers once its version is no longer `after`. A read is sent again after a lost
 * connection, and no two Hosts share a version, so no change is missed.
 */
export function subscribeTo<Change extends { version: string }>(
  awaitChange: (after: string | undefined, signal: AbortSignal) => Promise<Change>,
  onChange: (change: Change) => void,
  { onError = report }: SubscribeOptions = {},
): ChangeSubscription {
  const closing = new AbortController();
  const { signal } = closing;
  const registered = awaitChange(undefined, signal);

  async function keepUp({ version }: Change): Promise<void> {
    try {
      for (let after = version; !signal.aborted; ) {
        const change = await awaitChange(after, signal);
        after = change.version;
        if (!signal.aborted) safely(() => onChange(change));
      }
    } catch (error) {
      if (!signal.aborted) safely(() => onError(error));
    }
  }

  const ready = registered.then((first) => void keepUp(first));
  // Nobody has to await it.
  ready.catch(() => {});
  return { ready, close: () => closing.abort() };
}
