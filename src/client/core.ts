import type { ExitReceipt } from '../contract/exit.ts';
import type { Notifications } from '../contract/wire.ts';
import type { Transport } from '../transport/channel.ts';
import { type AuthorizeExecution, authorizing } from './authorize.ts';
import { type CallMethod, Connection } from './connection.ts';
import { SessionSubscription } from './feed.ts';
import { ClientLeases } from './leases.ts';
import type { Greeting } from './link.ts';
import type { WhileAway } from './outbox.ts';

export interface ClientOptions extends Greeting {
  /** Called before each intent that executes, to refuse it or to bind it to leases. */
  authorizeExecution?: AuthorizeExecution;
  /** Whether a call waits for a lost connection, as by default, or is refused at once, as suits a person. */
  whileAway?: WhileAway;
}

export const clientOptions = {
  clientInfo: true,
  env: true,
  requires: true,
  authorizeExecution: true,
  whileAway: true,
} as const;

/** What ProductClient and DaemonClient are both built on: a connection, its leases and its feeds. */
export class ClientCore {
  readonly connection: Connection;
  readonly call: CallMethod;
  /** Told of each new receipt of this client's Exits. */
  readonly exitListeners = new Set<(receipt: ExitReceipt) => void>();
  readonly #feeds = new Map<string, SessionSubscription>();

  constructor(transport: Transport, options: ClientOptions) {
    this.connection = new Connection(
      transport,
      options,
      {
        onRequest: (method, params, signal) => leases.answer(method, params, signal),
        onNotification: (method, params) => this.#hear(method, params),
        onLinkEnded: () => {
          leases.forgetAll();
          for (const feed of [...this.#feeds.values()]) feed.interrupt();
        },
        onDisconnected: () => {
          for (const feed of [...this.#feeds.values()]) feed.end();
        },
      },
      options.whileAway,
    );
    const leases: ClientLeases = new ClientLeases(this.connection.call);
    this.call = authorizing(this.connection.call, leases.services, options.authorizeExecution);
  }

  /** The feed of a Session, which lasts until its last listener leaves. Join it at once. */
  feed(sessionId: string): SessionSubscription {
    const feed =
      this.#feeds.get(sessionId) ??
      new SessionSubscription(sessionId, this.connection.call, () => this.#feeds.delete(sessionId));
    this.#feeds.set(sessionId, feed);
    return feed;
  }

  /** A newer Host may send notifications that this client does not know. */
  #hear(method: string, params: unknown): void {
    if (method === 'session.events') {
      const { sessionId, events } = params as Notifications[typeof method];
      this.#feeds.get(sessionId)?.receive(events);
    } else if (method === 'session.closed') {
      const { sessionId, reason } = params as Notifications[typeof method];
      if (reason === 'reloading') this.#feeds.get(sessionId)?.interrupt();
      else this.#feeds.get(sessionId)?.end();
    } else if (method === 'exit.changed') {
      for (const listener of this.exitListeners) listener((params as Notifications[typeof method]).receipt);
    }
  }
}
