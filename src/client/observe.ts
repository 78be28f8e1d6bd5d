import type { TroupeError } from '../contract/errors.ts';
import type { SessionEvent } from '../contract/events.ts';
import { requireKnownOptions } from '../contract/unknown-keys.ts';
import type { View } from '../contract/view.ts';
import type { ClientCore } from './core.ts';
import type { FeedListener, FeedStatus } from './feed.ts';
import { safely } from './safely.ts';

export interface ObserveOptions {
  onStatus?(status: FeedStatus): void;
  /** While `interrupted`: the Host is there, but can't load the Session, as on a full disk. It is tried again. */
  onFault?(error: TroupeError): void;
  /** Each event after the first view, before the view that shows it. After a long gap, the durable ones only. */
  onEvent?(event: SessionEvent): void;
}

export interface Observation {
  close(): void;
}

export async function observe(
  core: ClientCore,
  sessionId: string,
  onView: (view: View) => void,
  options: ObserveOptions = {},
): Promise<Observation> {
  requireKnownOptions('observe', options, { onStatus: true, onFault: true, onEvent: true });
  const { onStatus, onFault, onEvent } = options;
  let shown: View | undefined;
  const listener: FeedListener = {
    replay: onEvent ? 'missed' : 'none',
    onStatus,
    onFault,
    onUpdate({ view, events }) {
      if (shown && onEvent) for (const event of events) safely(() => onEvent(event));
      if (view === shown) return;
      shown = view;
      safely(() => onView(view));
    },
  };
  const feed = core.feed(sessionId);
  await feed.join(listener);
  return { close: () => feed.leave(listener) };
}
