import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Method } from '../contract/methods/declare.ts';
import { type MethodName, methods } from '../contract/methods/table.ts';
import { HostAway } from './away.ts';
import type { OpenTransport } from './link.ts';

interface OutboxCall {
  method: MethodName;
  params: unknown;
  signal?: AbortSignal;
  tries: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export type WhileAway = 'wait' | 'refuse';

const waits = /\.await(Change)?$/;

/** Sends calls in order, holds them while there is no link, and decides what a lost link means for each. */
export class Outbox {
  /** The calls that wait for a link, each with the function that stops its timer and its abort listener. */
  readonly #held = new Map<OutboxCall, () => void>();
  /** A link to send on, or why none will come. Undefined while one is sought. */
  #route: OpenTransport | TroupeError | undefined;
  #images = Promise.resolve();
  /** What calls are refused with until the next route. */
  #away?: HostAway;
  #endAway?: () => void;

  constructor(
    reason: TroupeError,
    private readonly whileAway: WhileAway = 'wait',
  ) {
    this.#route = reason;
  }

  call(method: MethodName, params: unknown, signal?: AbortSignal): Promise<unknown> {
    const send = (): Promise<unknown> =>
      new Promise((resolve, reject) => this.#post({ method, params, signal, tries: 0, resolve, reject }));
    if (method !== 'sessions.readAttachment') return send();
    // One at a time, since three large images at once are more than a connection may leave unread.
    const image = this.#images.then(send);
    this.#images = image.then(
      () => {},
      () => {},
    );
    return image;
  }

  route(route: OpenTransport | TroupeError | undefined): void {
    this.#route = route;
    if (!route) return;
    this.#away = undefined;
    this.#endAway?.();
    for (const call of [...this.#held.keys()]) {
      this.#unhold(call);
      this.#post(call);
    }
  }

  #post(call: OutboxCall): void {
    const route = this.#route;
    if (call.signal?.aborted) call.reject(call.signal.reason);
    else if (route instanceof TroupeError) call.reject(route);
    else if (route) this.#send(call, route);
    else this.#holdOrRefuse(call);
  }

  #send(call: OutboxCall, link: OpenTransport): void {
    link.peer.call(call.method, call.params, call.signal).then(call.resolve, (error: unknown) => {
      const code = error instanceof TroupeError && error.code;
      // A Host that is stopping says so, and then hangs up.
      const cutOff = code === 'host_unavailable' || (code === 'outcome_unknown' && link.lost.aborted);
      if (!cutOff) call.reject(error);
      else if (methods[call.method].kind === 'write')
        call.reject(code === 'outcome_unknown' && this.whileAway === 'refuse' ? unanswered(call) : error);
      // An `await` method may outlast any number of links, so its tries are not counted.
      else if (!waits.test(call.method) && ++call.tries >= limits.readTries)
        call.reject(cutOffTooOften(call));
      else if (this.#route === link) this.#holdOrRefuse(call);
      else this.#post(call);
    });
  }

  /** Reads are refused too, since an action may read first and write once that is answered. */
  #holdOrRefuse(call: OutboxCall): void {
    const { internal }: Method = methods[call.method];
    if (this.whileAway === 'wait' || internal || waits.test(call.method)) this.#hold(call);
    else {
      this.#away ??= new HostAway(
        new Promise((resolve) => {
          this.#endAway = resolve;
        }),
      );
      call.reject(this.#away);
    }
  }

  #hold(call: OutboxCall): void {
    const giveUp = (error: unknown): void => {
      this.#unhold(call);
      call.reject(error);
    };
    const abort = (): void => giveUp(call.signal?.reason);
    const expire = (): void => {
      const message = `The Host is not reachable, so that was not sent. \`troupe daemon start\` starts one.`;
      giveUp(new TroupeError('host_unavailable', message, { method: call.method }));
    };
    const timer = methods[call.method].kind === 'write' ? setTimeout(expire, limits.writeWaitMs) : undefined;
    call.signal?.addEventListener('abort', abort);
    this.#held.set(call, () => {
      clearTimeout(timer);
      call.signal?.removeEventListener('abort', abort);
    });
  }

  #unhold(call: OutboxCall): void {
    this.#held.get(call)?.();
    this.#held.delete(call);
  }
}

function unanswered({ method }: OutboxCall): TroupeError {
  const message = 'The connection was lost before the Host answered, so that may or may not have been done.';
  return new TroupeError('outcome_unknown', message, { method });
}

function cutOffTooOften({ method, tries }: OutboxCall): TroupeError {
  const message = `The connection closed ${tries} times before that was answered (readTries). Ask for less at once.`;
  return new TroupeError('overloaded', message, { limit: 'readTries', method });
}
