import { randomUUID } from 'node:crypto';
import {
  type Anchor,
  type DurableEvent,
  isDurable,
  type SessionEvent,
  type TransientEvent,
} from '../contract/events.ts';
import { extended } from '../contract/json.ts';
import type { Result } from '../contract/methods/table.ts';
import { reduceView } from '../contract/reducer.ts';
import type { View } from '../contract/view.ts';
import type { Notifications } from '../contract/wire.ts';
import type { Batch } from '../store/batch.ts';
import type { StoredEvent } from '../store/rows.ts';
import type { Clock } from './clock.ts';
import type { Journal } from './journal.ts';
import { Ring } from './ring.ts';

export type CloseReason = Notifications['session.closed']['reason'];

export interface Subscriber {
  /** Every subscriber gets the same array, so it can be serialized once. */
  onEvents(events: SessionEvent[]): void;
  onClose(reason: CloseReason): void;
}

type Unnumbered<Event> = Event extends unknown ? Omit<Event, 'seq' | 'at' | 'id'> & { id?: string } : never;

/** Numbers a Session's events, holds each until all before it is stored, and folds them into its view. */
export class Feed {
  readonly subscribers = new Set<Subscriber>();
  readonly #ring: Ring;
  readonly #outbox: { event: SessionEvent; batch?: Batch }[] = [];
  #view: View;
  #released: Anchor;
  #lastSeq: number;

  constructor(
    view: View,
    private readonly journal: Journal,
    private readonly clock: Clock,
  ) {
    const { eventSeq, incarnation } = journal.row;
    this.#view = view;
    this.#lastSeq = eventSeq;
    this.#ring = new Ring(eventSeq);
    this.#released = {
      epoch: `${incarnation}/${randomUUID()}`,
      streamSeq: eventSeq,
      persistentSeq: eventSeq,
    };
  }

  /** What has been released to clients. */
  get view(): View {
    return this.#view;
  }

  /** Of the recent events that it keeps. */
  get length(): number {
    return this.#ring.length;
  }

  record(body: Unnumbered<DurableEvent>): void {
    const event = this.#number(body) as DurableEvent;
    this.journal.row.eventSeq = event.seq;
    const batch = this.journal.put('events', toStored(event));
    if (batch) this.#outbox.push({ event, batch });
  }

  announce(body: Unnumbered<TransientEvent>): void {
    if (this.journal.isClosed) return;
    // Sent a tick later, unless a durable event is then waiting: its commit releases both in one frame.
    if (this.#outbox.length === 0) setImmediate(() => this.#firstHeld() < 0 && this.release());
    this.#outbox.push({ event: this.#number(body) });
  }

  /** Sends every event that waits for no commit. */
  release(): void {
    const held = this.#firstHeld();
    const events = this.#outbox.splice(0, held < 0 ? Infinity : held).map(({ event }) => this.#fold(event));
    if (events.length === 0) return;
    for (const subscriber of this.subscribers) subscriber.onEvents(events);
  }

  /** The least that brings a client from `from` to now. */
  catchUp(from: Anchor | undefined): Result<'sessions.subscribe'> {
    const anchor = { ...this.#released };
    const events = from?.epoch === anchor.epoch && this.#ring.after(from.streamSeq);
    if (events) return { mode: 'stream_resume', anchor, events };
    const holds =
      from?.epoch.startsWith(`${this.journal.row.incarnation}/`) &&
      from.persistentSeq <= anchor.persistentSeq;
    return { mode: holds ? 'persistent_fallback' : 'full_reload', anchor, view: this.#view };
  }

  close(reason: CloseReason): void {
    this.#outbox.length = 0;
    for (const subscriber of this.subscribers) subscriber.onClose(reason);
    this.subscribers.clear();
  }

  #firstHeld(): number {
    return this.#outbox.findIndex(({ batch }) => batch && !batch.isCommitted);
  }

  #number(body: Unnumbered<SessionEvent>): SessionEvent {
    const seq = ++this.#lastSeq;
    return extended(body, { seq, id: body.id ?? `event-${seq}`, at: this.clock.now() }) as SessionEvent;
  }

  #fold(whole: SessionEvent): SessionEvent {
    const event = withoutStreamedText(whole, this.#view);
    this.#view = reduceView(this.#view, event);
    this.#ring.push(event);
    this.#released.streamSeq = event.seq;
    if (isDurable(event)) this.#released.persistentSeq = event.seq;
    return event;
  }
}

/** Leaves out an entry's text where clients already have it from the deltas. */
function withoutStreamedText(event: SessionEvent, { items }: View): SessionEvent {
  if (event.type !== 'entry_added') return event;
  const draft = items.findLast((item) => item.id === event.id);
  return draft?.text === event.item.text
    ? extended(event, { item: { ...event.item, text: '' }, streamed: true })
    : event;
}

function toStored(event: DurableEvent): StoredEvent {
  if ('item' in event) return { type: event.type, seq: event.seq, id: event.id, at: event.at };
  return event.type === 'head_moved' ? { ...event, items: undefined } : event;
}
