import type { Env } from '../contract/common.ts';
import { Countdown } from '../contract/countdown.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { ClientInfo } from '../contract/methods/host.ts';
import type { Params } from '../contract/methods/table.ts';
import { protocolVersion } from '../contract/wire.ts';
import type { ConnectionIdentity } from '../machines/connection.ts';
import type { Channel, Transport } from '../transport/channel.ts';
import { Peer, type PeerHandlers } from '../transport/peer.ts';
import { report } from './safely.ts';

/** What a client says of itself in each handshake. */
export interface Greeting {
  clientInfo?: ClientInfo;
  /** The environment of this client's Runs. The Host keeps it in memory only. */
  env?: Env;
  /** Capabilities that the Host must have, each with its least version. */
  requires?: Record<string, number>;
}

export type LinkHandlers = Pick<PeerHandlers, 'onRequest' | 'onNotification'>;

/** One opening of a transport, from its handshake to its close. A Connection goes through many. */
export class OpenTransport {
  readonly peer: Peer;
  /** Resolves once the other end has let go too. */
  readonly released: Promise<void>;
  readonly #lost = new AbortController();
  #release = (): void => {};
  #channel?: Channel;

  constructor(handlers: LinkHandlers) {
    this.released = new Promise((resolve) => {
      this.#release = resolve;
    });
    this.peer = new Peer(
      { send: (frame) => this.#channel?.send(frame), close: () => this.#channel?.close() },
      { ...handlers, onClose: () => this.#lost.abort(), onInternalError: report },
      { trusting: true },
    );
  }

  /** Aborts when the link closes, for whatever reason. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async open(transport: Transport, { clientInfo, env, requires }: Greeting): Promise<ConnectionIdentity> {
    this.#channel = await transport.open({
      onFrame: (frame) => this.peer.onFrame(frame),
      onClose: () => {
        this.peer.onClose();
        this.#release();
      },
    });
    const time = new Countdown(limits.connectMs, () => this.peer.close());
    try {
      const hello = { protocolVersion, clientInfo, env, requires } as Params<'host.hello'>;
      const identity = (await this.peer.call('host.hello', hello)) as ConnectionIdentity;
      if (identity.protocolVersion === protocolVersion) return identity;
      throw new TroupeError(
        'protocol_mismatch',
        `The Host speaks protocol ${identity.protocolVersion} and this client ${protocolVersion}. Update the older one.`,
      );
    } catch (error) {
      this.#channel.close();
      if (!this.lost.aborted) throw error;
      throw new TroupeError('host_unavailable', 'The Host did not finish the handshake. Try again.');
    } finally {
      time.stop();
    }
  }
}
