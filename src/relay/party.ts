import type { WebSocket } from 'ws';
import { limits } from '../contract/limits.ts';
import { type CloseReason, closeCodes } from '../transport/relay/protocol.ts';

/** A Host or a client that has dialled in, held to its share of the relay. */
export class Party {
  /** Those who route its messages set these. */
  onText: (text: string) => void = () => this.refuse('malformed');
  onBytes: (bytes: Buffer) => void = () => this.refuse('malformed');
  /** Looks at it since it last sent anything. */
  #silentBeats = 0;
  /** When it will have paid for all that it has sent. */
  #paidAt = 0;

  constructor(readonly socket: WebSocket) {
    // ws answers a broken or oversized message with a close code, and `close` follows.
    socket.on('error', () => {});
    socket.on('ping', () => {
      this.charge(0);
      // ws has sent a pong by itself.
      if (this.unreadBytes > 2 * limits.relayUnreadBytes) socket.terminate();
    });
    socket.on('pong', () => this.charge(0));
    socket.on('message', (data: Buffer, isBinary) => {
      if (!this.isOpen) return;
      this.charge(data.length);
      if (isBinary) this.onBytes(data);
      else this.onText(data.toString());
    });
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  get unreadBytes(): number {
    return this.socket.bufferedAmount;
  }

  send(message: Buffer | object, mayHoldBytes: number = limits.relayUnreadBytes): void {
    if (!this.isOpen) return;
    if (this.unreadBytes > mayHoldBytes) this.socket.terminate();
    else this.socket.send(Buffer.isBuffer(message) ? message : JSON.stringify(message));
  }

  refuse(reason?: CloseReason): void {
    this.socket.close(reason && closeCodes[reason]);
  }

  /** It may be a second's worth ahead. Past that it is not read until it has paid. */
  charge(bytes: number): void {
    const now = performance.now();
    const costMs = (1000 * Math.max(bytes, limits.relayLeastCostBytes)) / limits.relayBytesPerSecond;
    this.#silentBeats = 0;
    this.#paidAt = Math.max(this.#paidAt, now) + costMs;
    if (this.#paidAt - now <= 1000 || this.socket.isPaused) return;
    this.socket.pause();
    setTimeout(() => this.socket.resume(), this.#paidAt - now - 500).unref();
  }

  /** One timer calls this for every party, since a timer each would cost an idle Host more than all else here. */
  beat(): void {
    if (++this.#silentBeats > 2 * limits.silentBeats) this.socket.terminate();
  }
}
