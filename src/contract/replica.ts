import { type Anchor, type DurableEvent, isDurable, type SessionEvent } from './events.ts';
import type { Result } from './methods/table.ts';
import { reduceView } from './reducer.ts';
import type { View } from './view.ts';

/** A reader's copy of a Session's view, and how far it has read. */
export interface Replica {
  anchor: Anchor;
  view: View;
}

/** Folds in the events that are new to a replica. Undefined where one is missing. */
export function advance(
  replica: Replica,
  arrived: SessionEvent[],
): (Replica & { events: SessionEvent[] }) | undefined {
  let { anchor, view } = replica;
  const events: SessionEvent[] = [];
  for (const event of arrived) {
    if (event.seq <= anchor.streamSeq) continue;
    if (event.seq > anchor.streamSeq + 1) return undefined;
    view = reduceView(view, event);
    anchor = anchorAfter(anchor, event);
    events.push(hydrate(event, view));
  }
  return { anchor, view, events };
}

export function anchorAfter({ epoch, persistentSeq }: Anchor, event: SessionEvent): Anchor {
  return { epoch, streamSeq: event.seq, persistentSeq: isDurable(event) ? event.seq : persistentSeq };
}

/** The wire leaves out text that it has already carried as deltas. Users get it whole, while the view has it. */
export function hydrate(event: SessionEvent, view: View): SessionEvent {
  if (event.type !== 'entry_added' || !event.streamed) return event;
  const { streamed: _, ...whole } = event;
  const item = view.items.findLast(({ id }) => id === event.id);
  return item ? { ...whole, item } : event;
}

/** The stored events after `from`, up to `to`, a page at a time. Later ones come with the stream. */
export async function* storedEvents(
  readPage: (afterSeq: number) => Promise<Result<'sessions.readEvents'>>,
  from: number,
  to: number,
): AsyncGenerator<DurableEvent> {
  for (let afterSeq = from; afterSeq < to; ) {
    const page = await readPage(afterSeq);
    yield* page.events.filter(({ seq }) => seq <= to);
    afterSeq = (page.more && page.events.at(-1)?.seq) || Number.POSITIVE_INFINITY;
  }
}
