import { type Anchor, type DurableEvent, isDurable, type SessionEvent } from '../contract/events.ts';
import { reduceView } from '../contract/reducer.ts';
import type { View } from '../contract/view.ts';
import type { Call } from './connection.ts';

export type ResyncMode = 'stream_resume' | 'persistent_fallback' | 'full_reload';

/** A client's copy of a Session's view, and how far it has read. */
export interface Replica {
  anchor: Anchor;
  view: View;
}

/** A replica, and the events that led to it. */
export interface Update extends Replica {
  events: SessionEvent[];
  /** Set where it comes of a resync. Unless the stream resumed, `events` are durable ones only. */
  mode?: ResyncMode;
}

/** Which durable events to fetch where the stream can't be resumed: none, those missed, or the whole log. */
export type Replay = 'none' | 'missed' | 'all';

/** Folds in the events that are new to a replica. Undefined where one is missing. */
export function advance(replica: Replica, arrived: SessionEvent[]): Update | undefined {
  let { view } = replica;
  const anchor = { ...replica.anchor };
  const events: SessionEvent[] = [];
  for (const event of arrived) {
    if (event.seq <= anchor.streamSeq) continue;
    if (event.seq > anchor.streamSeq + 1) return undefined;
    view = reduceView(view, event);
    anchor.streamSeq = event.seq;
    if (isDurable(event)) anchor.persistentSeq = event.seq;
    events.push(hydrate(event, view));
  }
  return { anchor, view, events };
}

/** The wire leaves out text that it has already carried as deltas. Users get the event whole. */
function hydrate(event: SessionEvent, view: View): SessionEvent {
  if (event.type !== 'entry_added' || !event.streamed) return event;
  const { streamed: _, ...whole } = event;
  return { ...whole, item: view.items.findLast((item) => item.id === event.id) ?? event.item };
}

interface CatchUp {
  sessionId: string;
  replica?: Replica;
  /** Where to ask from, if not from the replica's own place. */
  anchor?: Anchor;
  replay: Replay;
  signal: AbortSignal;
}

/** Subscribes, and brings a replica to the place where the subscription starts. */
export async function catchUp(call: Call, request: CatchUp): Promise<Update> {
  const { sessionId, replica, replay, signal } = request;
  const anchor = replica && (request.anchor ?? replica.anchor);
  const reply = await call('sessions.subscribe', { sessionId, anchor }, signal);
  if (reply.mode === 'stream_resume') {
    const update = replica?.anchor.epoch === reply.anchor.epoch ? advance(replica, reply.events) : undefined;
    if (update?.anchor.streamSeq === reply.anchor.streamSeq) return { ...update, mode: reply.mode };
    // The Host went on from somewhere that this replica has not been: ask from its own place, then from none.
    return catchUp(call, { ...request, anchor: undefined, replica: request.anchor && replica });
  }

  const kept = reply.mode === 'persistent_fallback' ? replica?.anchor.persistentSeq : undefined;
  const wanted = replay === 'all' || (replay === 'missed' && kept !== undefined);
  const events: DurableEvent[] = [];
  for (let afterSeq = kept ?? 0; wanted && afterSeq < reply.anchor.persistentSeq; ) {
    const page = await call('sessions.readEvents', { sessionId, afterSeq }, signal);
    // Those past the anchor come with the stream.
    events.push(...page.events.filter(({ seq }) => seq <= reply.anchor.persistentSeq));
    afterSeq = (page.more && page.events.at(-1)?.seq) || Number.POSITIVE_INFINITY;
  }
  return { ...reply, events };
}
