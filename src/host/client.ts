import { randomUUID } from 'node:crypto';
import type { Authority } from '../actors/authority.ts';
import type { Feed, Subscriber } from '../actors/feed.ts';
import type { Binding, ExecutionKind } from '../contract/authorization.ts';
import type { Env } from '../contract/common.ts';
import { TroupeError } from '../contract/errors.ts';
import type { SessionEvent } from '../contract/events.ts';
import { capabilities, type Notifications } from '../contract/wire.ts';
import type { Channel } from '../transport/channel.ts';
import { notificationFrame } from '../transport/frames.ts';
import { intake } from '../transport/intake.ts';
import { Peer } from '../transport/peer.ts';
import type { HostCore } from './core.ts';
import { Leases } from './leases.ts';

export type Dispatch = (
  client: Client,
  method: string,
  params: unknown,
  signal: AbortSignal,
) => Promise<unknown>;

/** What a connection needs of its Host, beyond `HostCore`. */
interface ClientCallbacks {
  dispatch: Dispatch;
  exits: { hasLeft(clientId: string): boolean; requireStaying(clientId: string): void };
  onClose(client: Client): void;
}

/** What a client said in its handshake. */
export interface Greeting {
  clientId: string;
  /** Whether `clientId` comes from an instance id and a secret, and so outlives the connection. */
  isIdentified: boolean;
  env?: Env;
}

/** The frame made for each array of events, so that all of a Session's observers share one. */
const frames = new WeakMap<SessionEvent[], string>();

/** One connection, as the Host sees it. */
export class Client {
  readonly peer: Peer;
  readonly leases: Leases;
  /** What this connection can do, of all that the Host can. */
  readonly capabilities: Record<string, number>;
  greeting: Greeting | undefined;
  isOpen = true;
  readonly #anonymousId = randomUUID();
  readonly #subscriptions = new Map<string, { feed: Feed; subscriber: Subscriber }>();

  constructor(
    channel: Channel,
    private readonly host: HostCore,
    private readonly reception: ClientCallbacks,
  ) {
    const { leases: _, ...withoutCalls } = capabilities;
    this.capabilities = channel.takesNoCalls ? withoutCalls : capabilities;
    this.peer = new Peer(
      channel,
      {
        onRequest: (method, params, signal) => reception.dispatch(this, method, params, signal),
        onClose: () => this.#onClose(),
        onInternalError: (error) => host.services.log.error({ err: error }, 'A method threw'),
      },
      { intake },
    );
    this.leases = new Leases(this.peer, host.services, () => {
      for (const session of host.sessions.loaded) session.checkLeases();
    });
  }

  get id(): string {
    return this.greeting?.clientId ?? this.#anonymousId;
  }

  /** Whether this client has asked for an Exit, on this connection or another. */
  get hasLeft(): boolean {
    return this.reception.exits.hasLeft(this.id);
  }

  /** Every intent that executes passes here, in the same tick in which it takes effect. */
  authorize(binding: Binding | undefined, kind: ExecutionKind): Authority {
    this.host.requireOpen();
    this.reception.exits.requireStaying(this.id);
    checkBinding(binding, kind);
    if (binding?.credential || binding?.hostTools) this.requireLeases();
    return {
      owner: this.id,
      env: this.greeting?.env,
      bound: this.leases.bind(kind === 'compaction' ? { ...binding, hostTools: undefined } : binding),
    };
  }

  requireLeases(): Leases {
    if (this.capabilities.leases) return this.leases;
    throw new TroupeError(
      'capability_missing',
      'Leases and Host Tools call back, which HTTP does not carry. Connect by WebSocket.',
      { missing: ['leases 1'] },
    );
  }

  subscribe(sessionId: string, feed: Feed): void {
    this.unsubscribe(sessionId);
    if (!this.isOpen) return;
    const subscriber: Subscriber = {
      onEvents: (events) => {
        const frame = frames.get(events) ?? notificationFrame('session.events', { sessionId, events });
        frames.set(events, frame);
        this.peer.send(frame);
      },
      onClose: (reason) => {
        this.#subscriptions.delete(sessionId);
        this.notify('session.closed', { sessionId, reason });
      },
    };
    feed.subscribers.add(subscriber);
    this.#subscriptions.set(sessionId, { feed, subscriber });
  }

  unsubscribe(sessionId: string): void {
    const subscription = this.#subscriptions.get(sessionId);
    subscription?.feed.subscribers.delete(subscription.subscriber);
    this.#subscriptions.delete(sessionId);
  }

  notify<Name extends keyof Notifications>(name: Name, params: Notifications[Name]): void {
    this.peer.notify(name, params);
  }

  #onClose(): void {
    this.isOpen = false;
    for (const sessionId of this.#subscriptions.keys()) this.unsubscribe(sessionId);
    this.leases.endAll();
    this.reception.onClose(this);
  }
}

function checkBinding(binding: Binding | undefined, kind: ExecutionKind): void {
  const isForAgent = kind === 'agent_spawn' || kind === 'agent_followup';
  if (binding?.tools && !isForAgent) {
    throw new TroupeError('invalid_params', "A binding's `tools` is for agents only. Leave it out.");
  }
  if (isForAgent && (binding?.tools || binding?.hostTools) && !binding.credential) {
    throw new TroupeError(
      'credential_unavailable',
      'A bound agent needs a scoped credential of its own. Add one to the binding.',
    );
  }
}
