import { z } from 'zod';
import { Countdown } from '../../../contract/countdown.ts';
import { limits } from '../../../contract/limits.ts';
import type { Accept } from '../../../transport/channel.ts';
import { intake } from '../../../transport/intake.ts';
import { dialRelay, type RelayPipe } from '../../../transport/relay/dial.ts';
import { greetClient, type Invited } from '../../../transport/relay/handshake.ts';
import { heartbeat } from '../../../transport/relay/heartbeat.ts';
import { type Identity, identityOf, type Sodium } from '../../../transport/relay/keys.ts';
import { lost, Pipe } from '../../../transport/relay/pipe.ts';
import { type Bindings, packet, packetKinds, parsed, unpack } from '../../../transport/relay/protocol.ts';
import { SealedChannel } from '../../../transport/relay/sealed-channel.ts';
import type { Pairings } from './pairings.ts';

export interface RelayCallbacks {
  /** The Host's own word on a client that has proved its key. */
  admits(clientId: string, invited?: Invited): Promise<boolean>;
  accept: Accept;
}

const stored = z.object({ stored: z.literal(true) });

/** One connection to a relay, and the clients that come in by it. */
export class RelayLink {
  /** Rejects, with the cause, when the connection ends. */
  readonly ended: Promise<never>;
  readonly #channels = new Map<string, { pipe: Pipe; clientId?: string }>();
  readonly #storing: (() => void)[] = [];

  private constructor(
    private readonly sodium: Sodium,
    private readonly me: Identity,
    private readonly relay: RelayPipe,
    private readonly callbacks: RelayCallbacks,
  ) {
    const pulse = heartbeat({
      onBeat: () => relay.send(''),
      onSilence: () => relay.close(lost('went silent')),
    });
    this.ended = new Promise((_, reject) =>
      relay.listen({
        onMessage: (message) => {
          pulse.heard();
          if (typeof message !== 'string') this.#route(message);
          else if (parsed(stored, message)) this.#storing.shift()?.();
        },
        onEnd: (cause) => {
          pulse.stop();
          for (const { pipe } of this.#channels.values()) pipe.close();
          reject(cause);
        },
      }),
    );
  }

  static async open(
    sodium: Sodium,
    deviceId: string,
    { relayUrl, relayToken: token, privateKey }: Pairings,
    callbacks: RelayCallbacks,
    signal: AbortSignal,
  ): Promise<RelayLink> {
    const me = identityOf(sodium, privateKey);
    const hello = { role: 'host', deviceId, hostKey: me.publicKey, token } as const;
    return new RelayLink(sodium, me, await dialRelay(sodium, relayUrl, me, hello, signal), callbacks);
  }

  /** Resolves once the relay has stored them. */
  async bind(bindings: Bindings): Promise<void> {
    this.relay.send(JSON.stringify(bindings));
    const deadline = new Countdown(limits.connectMs, () => this.relay.close(lost('got no answer')));
    const isStored = new Promise<void>((resolve) => this.#storing.push(resolve));
    await Promise.race([isStored, this.ended]).finally(() => deadline.stop());
  }

  pipesOf(clientId: string): Pipe[] {
    return [...this.#channels.values()].flatMap((it) => (it.clientId === clientId ? [it.pipe] : []));
  }

  #route({ buffer, byteOffset, byteLength }: Uint8Array): void {
    const { kind, channel, body } = unpack(Buffer.from(buffer, byteOffset, byteLength));
    const pipe = this.#channels.get(channel)?.pipe;
    if (kind === packetKinds.open && !pipe) void this.#welcome(channel);
    else if (kind === packetKinds.data) pipe?.receive(body);
    else pipe?.close();
  }

  async #welcome(channel: string): Promise<void> {
    const { sodium, me, relay, callbacks } = this;
    const pipe = new Pipe<Uint8Array>({
      send: (body) => relay.send(packet(packetKinds.data, channel, body)),
      close: () => {
        this.#channels.delete(channel);
        relay.send(packet(packetKinds.close, channel));
      },
    });
    if (this.#channels.size >= limits.relayedConnections) return pipe.close();
    const entry: { pipe: Pipe; clientId?: string } = { pipe };
    this.#channels.set(channel, entry);
    try {
      const streams = await greetClient(sodium, pipe, me, (clientId, invited) => {
        // Before the verdict, so that a revocation meanwhile finds it.
        entry.clientId = clientId;
        return callbacks.admits(clientId, invited);
      });
      const sealed = new SealedChannel(pipe, streams, 'host');
      sealed.start(callbacks.accept(sealed), intake);
    } catch {
      pipe.close();
    }
  }
}
