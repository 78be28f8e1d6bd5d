import { type Actor, createActor, fromPromise, waitFor } from 'xstate';
import { hasCode, TroupeError } from '../contract/errors.ts';
import type { Anchor, SessionEvent } from '../contract/events.ts';
import { advance, type Replica } from '../contract/replica.ts';
import { sendIfActive } from '../machines/effects.ts';
import type { CallMethod } from './connection.ts';
import { feedMachine } from './feed-machine.ts';
import { catchUp, type Replay, type ResyncMode, type Update } from './replica.ts';
import { safely } from './safely.ts';

export type FeedStatus = 'live' | 'interrupted' | 'closed';

export interface FeedListener {
  replay: Replay;
  /** Once for each frame, and once for each resync. */
  onUpdate(update: Update): void;
  onStatus?(status: FeedStatus): void;
  onFault?(error: TroupeError): void;
}

/** A connection's one subscription to a Session, shared by all who watch it. */
export class SessionSubscription {
  /** Each listener, with the last status that it was told. */
  readonly #listeners = new Map<FeedListener, FeedStatus | undefined>();
  readonly #actor: Actor<typeof feedMachine>;
  #replica?: Replica;
  #held: SessionEvent[][] = [];
  #mode: ResyncMode = 'full_reload';

  constructor(
    private readonly sessionId: string,
    private readonly call: CallMethod,
    onClosed: () => void,
  ) {
    this.#actor = createActor(
      feedMachine.provide({
        actors: { sync: fromPromise(({ input, signal }) => this.#sync(input.anchor, signal)) },
        guards: { isFirstSync: () => ![...this.#listeners.values()].some(Boolean) },
      }),
    );
    this.#actor.subscribe((snapshot) => {
      if (snapshot.matches('closed')) onClosed();
      // `#sync` tells listeners `live`, since they must have the caught-up view first.
      if (!snapshot.matches('live')) this.#tell(snapshot.matches('closed') ? 'closed' : 'interrupted');
      const { error } = snapshot.context;
      if (snapshot.matches('backingOff') && hasCode(error, 'store_failed', 'internal'))
        for (const listener of this.#listeners.keys()) safely(() => listener.onFault?.(error as TroupeError));
    });
  }

  /** Resolves once the listener has had its first update. One that replays `all` goes on from its own `replica`. */
  async join(listener: FeedListener, replica?: Replica): Promise<void> {
    const isFirst = this.#listeners.size === 0;
    this.#listeners.set(listener, undefined);
    if (listener.replay === 'all') this.#replica = replica;
    if (isFirst) this.#actor.start();
    else if (listener.replay === 'all') this.interrupt();
    else if (this.#replica && this.#actor.getSnapshot().matches('live')) {
      const update: Update = { ...this.#replica, events: [], mode: 'full_reload' };
      safely(() => listener.onUpdate(update));
      this.#tell('live');
    }
    await this.live();
  }

  leave(listener: FeedListener): void {
    const told = this.#listeners.get(listener);
    if (!this.#listeners.delete(listener)) return;
    if (this.#listeners.size === 0 && this.#actor.getSnapshot().status === 'active') {
      // This call fails only when the link is gone, which has ended the subscription anyway.
      this.call('sessions.unsubscribe', { sessionId: this.sessionId }).catch(() => {});
      this.end();
    }
    if (told && told !== 'closed') safely(() => listener.onStatus?.('closed'));
  }

  /** Resolves, with the mode of the latest resync, once all that has arrived is folded in. */
  async live(): Promise<ResyncMode> {
    const snapshot = await waitFor(this.#actor, (now) => now.matches('live') || now.matches('closed'));
    if (snapshot.matches('live')) return this.#mode;
    throw (
      snapshot.context.error ??
      new TroupeError(
        'host_unavailable',
        'The Session is no longer watched: it was deleted, or the client left it.',
      )
    );
  }

  receive(events: SessionEvent[]): void {
    const snapshot = this.#actor.getSnapshot();
    if (snapshot.matches('syncing')) this.#held.push(events);
    if (!snapshot.matches('live') || !this.#replica) return;
    const update = advance(this.#replica, events);
    if (!update) this.interrupt();
    else if (update.events.length > 0) this.#publish(update);
  }

  interrupt(anchor?: Anchor): void {
    this.#send({ type: 'sync.needed', anchor });
  }

  end(): void {
    this.#send({ type: 'feed.ended' });
  }

  #send(event: Parameters<Actor<typeof feedMachine>['send']>[0]): void {
    sendIfActive(this.#actor, event);
  }

  async #sync(anchor: Anchor | undefined, signal: AbortSignal): Promise<void> {
    this.#held = [];
    const replays = [...this.#listeners.keys()].map((listener) => listener.replay);
    const replay = (['all', 'missed'] as const).find((most) => replays.includes(most)) ?? 'none';
    const { sessionId } = this;
    const update = await catchUp(this.call, { sessionId, replica: this.#replica, anchor, replay, signal });
    if (signal.aborted) return;
    const held = this.#held.splice(0);
    this.#mode = update.mode ?? this.#mode;
    this.#send({ type: 'sync.succeeded' });
    this.#publish(update);
    for (const events of held) this.receive(events);
    if (this.#actor.getSnapshot().matches('live')) this.#tell('live');
  }

  #publish(update: Update): void {
    this.#replica = { anchor: update.anchor, view: update.view };
    for (const listener of [...this.#listeners.keys()]) {
      if (this.#listeners.has(listener)) safely(() => listener.onUpdate(update));
    }
  }

  /** A listener's first status is `live`, and it never hears the same one twice running. */
  #tell(status: FeedStatus): void {
    for (const [listener, told] of this.#listeners) {
      if (told === status || (!told && status !== 'live')) continue;
      this.#listeners.set(listener, status);
      safely(() => listener.onStatus?.(status));
    }
  }
}
