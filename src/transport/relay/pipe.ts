import { Countdown } from '../../contract/countdown.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';

const earlyMessages = 16;

export interface PipeListener<Message> {
  onMessage(message: Message): void;
  onEnd(cause: TroupeError): void;
}

/** One end of a connection whose parties first take turns, with `next`, and then talk freely, with `listen`. */
export class Pipe<Message = Uint8Array> {
  #listener: PipeListener<Message> | undefined;
  #ended: TroupeError | undefined;
  #early: Message[] = [];

  constructor(private readonly wire: { send(message: Message): void; close(): void }) {}

  send(message: Message): void {
    if (!this.#ended) this.wire.send(message);
  }

  close(cause = lost()): void {
    if (this.#ended) return;
    this.#ended = cause;
    this.wire.close();
    this.#listener?.onEnd(cause);
  }

  /** For the wire to call. A message may come between two turns, before the next listener is there. */
  receive(message: Message): void {
    if (this.#ended) return;
    if (this.#listener) this.#listener.onMessage(message);
    else if (this.#early.push(message) > earlyMessages) this.close();
  }

  listen(listener: PipeListener<Message>): void {
    this.#listener = listener;
    while (this.#listener === listener && this.#early.length > 0) {
      listener.onMessage(this.#early.shift() as Message);
    }
    if (this.#ended && this.#listener === listener) listener.onEnd(this.#ended);
  }

  next(): Promise<Message> {
    return new Promise((resolve, reject) => {
      const time = new Countdown(limits.connectMs, () => this.close(lost('got no answer')));
      const settling =
        <Outcome>(settle: (outcome: Outcome) => void) =>
        (outcome: Outcome): void => {
          time.stop();
          this.#listener = undefined;
          settle(outcome);
        };
      this.listen({ onMessage: settling(resolve), onEnd: settling(reject) });
    });
  }
}

export function lost(how = 'was lost'): TroupeError {
  return new TroupeError('host_unavailable', `The connection through the relay ${how}. Try again.`);
}
