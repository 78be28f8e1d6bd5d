import { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import type { Channel, Receiver, Transport } from '../channel.ts';
import { dialRelay } from './dial.ts';
import { greetHost, type Invited, tampered } from './handshake.ts';
import { digestsOf, identityOf, loadSodium, newSeed } from './keys.ts';
import { invitationOf, relayUrlOf } from './link.ts';
import { Pipe } from './pipe.ts';
import { address, key } from './protocol.ts';
import { SealedChannel } from './sealed-channel.ts';

const pairing = address.extend({ relayUrl: z.string(), privateKey: key });

/** All that a client needs to reach one Device again. It is plain JSON, and as secret as a Host's token. */
export interface Pairing {
  relayUrl: string;
  deviceId: string;
  hostKey: string;
  privateKey: string;
}

/** A Host through a relay, sealed end to end, from Node or a browser. */
export class RelayTransport implements Transport {
  readonly #pairing: Pairing;

  constructor(given: Pairing) {
    const { data } = pairing.safeParse(given);
    if (!data)
      throw new TroupeError('invalid_params', 'That is no pairing. Give what RelayTransport.pair gave.');
    this.#pairing = { ...data, relayUrl: relayUrlOf(data.relayUrl) };
  }

  /** Uses up a link from `troupe pair`. `name` is what `troupe devices` will call this client. */
  static async pair(link: string, { name = 'unnamed' }: { name?: string } = {}): Promise<Pairing> {
    const { secret, ...device } = invitationOf(link);
    const made = { ...device, privateKey: newSeed(await loadSodium()) };
    (await connect(made, { secret, name: head(name, limits.nameLength) })).close();
    return made;
  }

  async open(receiver: Receiver): Promise<Channel> {
    const channel = await connect(this.#pairing);
    channel.start(receiver);
    return channel;
  }
}

async function connect(
  { relayUrl, privateKey, ...device }: Pairing,
  invited?: Invited,
): Promise<SealedChannel> {
  const sodium = await loadSodium();
  const me = identityOf(sodium, privateKey);
  const ticket = invited && digestsOf(sodium, invited.secret).ticket;
  const relay = await dialRelay(sodium, relayUrl, me, {
    role: 'client',
    ...device,
    clientId: me.publicKey,
    ticket,
  });
  const pipe = new Pipe<Uint8Array>(relay);
  relay.listen({
    onMessage: (message) => typeof message !== 'string' && pipe.receive(message),
    onEnd: (cause) => pipe.close(cause),
  });
  try {
    return new SealedChannel(pipe, await greetHost(sodium, pipe, me, device.hostKey, invited), 'client');
  } catch (error) {
    pipe.close();
    // libsodium throws at a key or a header that is ill-formed.
    throw error instanceof TroupeError ? error : tampered();
  }
}
