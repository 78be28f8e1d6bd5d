import type { Channel, Receiver, Transport } from '../channel.ts';
import { wrongToken } from './terms.ts';

/** A way to whichever Host has `token`, over a `carrier` that is not trusted. */
export class ProvenTransport implements Transport {
  readonly #carrier: Transport;
  readonly #endpoint: string;
  #token: string;

  constructor(carrier: Transport, { url, token }: { url: string; token: string }) {
    this.#carrier = carrier;
    this.#endpoint = url;
    // One that was pasted, or read from a file, often brings a newline.
    this.#token = token?.trim() ?? '';
  }

  async open(receiver: Receiver): Promise<Channel> {
    if (!this.#token) throw wrongToken();
    const { openProven } = await import('./client.ts');
    const host = { endpoint: this.#endpoint, tokens: [this.#token] };
    const { channel, tokens } = await openProven(this.#carrier, host, receiver);
    // One from a link would not open the next Host.
    this.#token = tokens.token;
    return channel;
  }
}
