import { type Actor, createActor, fromCallback, fromPromise, type SnapshotFrom, waitFor } from 'xstate';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { MethodName, Params, Result } from '../contract/methods/table.ts';
import { jittered, within } from '../contract/waits.ts';
import { backoffMs, connectionMachine, type Dialled } from '../machines/connection.ts';
import type { Transport } from '../transport/channel.ts';
import { type Greeting, type LinkHandlers, OpenTransport } from './link.ts';
import { Outbox, type WhileAway } from './outbox.ts';
import { Mirror, type RemoteActor } from './remote-actor.ts';
import { skippedBy } from './skipped-params.ts';

export type ConnectionSnapshot = SnapshotFrom<typeof connectionMachine>;

export type CallMethod = <Name extends MethodName>(
  method: Name,
  params: Params<Name>,
  signal?: AbortSignal,
) => Promise<Result<Name>>;

export interface ConnectionHandlers extends LinkHandlers {
  /** A link ended, and with it all that the Host held for it: subscriptions and leases. */
  onLinkEnded(): void;
  /** No link will follow, unless `connect` is called again. */
  onDisconnected(): void;
}

/** `connectionMachine`, given its effects. */
export class Connection {
  readonly remote: RemoteActor<ConnectionSnapshot>;
  readonly #actor: Actor<typeof connectionMachine>;
  readonly #outbox: Outbox;
  #link?: OpenTransport;

  constructor(
    private readonly transport: Transport,
    private readonly greeting: Greeting,
    private readonly handlers: ConnectionHandlers,
    whileAway?: WhileAway,
  ) {
    this.#outbox = new Outbox(notConnected(), whileAway);
    this.#actor = createActor(
      connectionMachine.provide({
        actors: {
          dial: fromPromise(({ signal }) => this.#dial(signal)),
          link: fromCallback(({ input: carry, sendBack }) => carry?.(() => sendBack({ type: 'link.lost' }))),
        },
        delays: { backoff: ({ context }) => jittered(backoffMs(context.failures)) },
      }),
    ).start();
    const mirror = new Mirror(this.#actor.getSnapshot());
    this.remote = mirror.actor(() => void this.disconnect());
    this.#actor.subscribe((snapshot) => {
      if (snapshot.matches('connecting')) this.#outbox.route(undefined);
      if (snapshot.matches('disconnected')) {
        this.#outbox.route(snapshot.context.error ?? notConnected());
        handlers.onDisconnected();
      }
      mirror.publish(snapshot);
    });
  }

  readonly call: CallMethod = (method, params, signal) => {
    const refusal = skippedBy(this.#actor.getSnapshot().context.identity?.version, method, params);
    if (refusal) return Promise.reject(refusal);
    return this.#outbox.call(method, params, signal) as Promise<Result<typeof method>>;
  };

  async connect(): Promise<void> {
    this.#actor.send({ type: 'connect.requested' });
    const settled = await waitFor(
      this.#actor,
      (now) => now.matches('connected') || now.matches('disconnected'),
    );
    if (settled.matches('disconnected')) throw settled.context.error ?? notConnected();
  }

  /** Takes effect at once, and resolves when the Host has let go. */
  async disconnect(): Promise<void> {
    const link = this.#actor.getSnapshot().matches('connected') ? this.#link : undefined;
    // Before the link closes, so that observers hear `closed` with no `interrupted` before it.
    this.handlers.onDisconnected();
    this.#actor.send({ type: 'disconnect.requested' });
    if (link) await within(limits.closeFlushMs, link.released);
  }

  async #dial(signal: AbortSignal): Promise<Dialled> {
    const link = new OpenTransport(this.handlers);
    this.#link = link;
    signal.addEventListener('abort', () => link.peer.close());
    const identity = await link.open(this.transport, this.greeting);
    return { identity, carry: (lost) => this.#carry(link, lost) };
  }

  #carry(link: OpenTransport, lost: () => void): () => void {
    if (link.lost.aborted) lost();
    else {
      link.lost.addEventListener('abort', lost);
      this.#outbox.route(link);
    }
    return () => {
      link.lost.removeEventListener('abort', lost);
      this.#outbox.route(undefined);
      link.peer.close();
      this.handlers.onLinkEnded();
    };
  }
}

function notConnected(): TroupeError {
  return new TroupeError('host_unavailable', 'This client is disconnected. Connect again to go on.');
}
