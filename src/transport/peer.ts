import { pastLimit, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Channel, Receiver } from './channel.ts';
import { envelopeOf, excessOf, tooLarge } from './frame-limits.ts';
import {
  type CallId,
  errorFrame,
  errorFromWire,
  isCallId,
  type Message,
  notificationFrame,
  requestFrame,
  resultFrame,
  rpcCodes,
} from './frames.ts';
import type { Intake } from './intake.ts';

export interface PeerHandlers {
  /** Called at once, in the order of arrival. `signal` aborts when the caller gives up or the connection closes. */
  onRequest(method: string, params: unknown, signal: AbortSignal): Promise<unknown>;
  onNotification?(method: string, params: unknown): void;
  onClose(): void;
  /** A handler threw something other than a `TroupeError`. The caller is told only `internal`. */
  onInternalError?(error: unknown): void;
}

interface PendingCall {
  method: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const cancelMethod = '$/cancelRequest';

/** One end of a JSON-RPC 2.0 connection. Either end may call the other. */
export class Peer implements Receiver {
  readonly #outgoing = new Map<CallId, PendingCall>();
  readonly #incoming = new Map<CallId, AbortController>();
  /** The length of the frames of `#incoming`. */
  #incomingLength = 0;
  #lastId = 0;
  #closed = false;

  /** A client is `trusting`: it takes frames of any depth, since a view holds whatever a model wrote. A Host has an `intake`. */
  constructor(
    private readonly channel: Channel,
    private readonly handlers: PeerHandlers,
    private readonly options: { trusting?: boolean; intake?: Intake } = {},
  ) {}

  /** With `awaitEnd`, an abort is passed on to the handler, and the call still waits for its answer. */
  call(method: string, params: unknown, signal?: AbortSignal, { awaitEnd = false } = {}): Promise<unknown> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#closed) {
        throw new TroupeError('host_unavailable', 'The connection is closed, so that was not sent.', {
          method,
        });
      }
      const id = ++this.#lastId;
      const frame = requestFrame(id, method, params);
      const cancel = (): void => {
        if (!awaitEnd) this.#take(id)?.reject(signal?.reason);
        this.notify(cancelMethod, { id });
      };
      const settling = (settle: (outcome: unknown) => void) => (outcome: unknown) => {
        signal?.removeEventListener('abort', cancel);
        settle(outcome);
      };
      signal?.addEventListener('abort', cancel);
      this.#outgoing.set(id, { method, resolve: settling(resolve), reject: settling(reject) });
      this.channel.send(frame);
    });
  }

  notify(method: string, params: unknown): void {
    this.send(notificationFrame(method, params));
  }

  send(frame: string): void {
    if (!this.#closed) this.channel.send(frame);
  }

  close(): void {
    if (this.#closed) return;
    this.channel.close();
    this.onClose();
  }

  onClose(): void {
    if (this.#closed) return;
    this.#closed = true;
    for (const { method, reject } of this.#outgoing.values()) {
      const message =
        'The connection closed before the answer came. See whether it was done before trying again.';
      reject(new TroupeError('outcome_unknown', message, { method }));
    }
    this.#outgoing.clear();
    for (const controller of this.#incoming.values()) controller.abort();
    this.handlers.onClose();
  }

  onFrame(frame: string): void {
    if (this.#closed) return;
    const excess = this.options.trusting ? undefined : excessOf(frame);
    const message = excess ? undefined : parse(frame);
    if (excess) this.#refuse(frame, excess);
    else if (message === undefined) {
      this.#refuse(
        frame,
        new TroupeError('invalid_params', 'The frame is not valid JSON.'),
        rpcCodes.parseError,
      );
    } else if (message?.jsonrpc !== '2.0' || !this.#dispatch(message, frame.length)) {
      const text =
        'A frame is one JSON-RPC 2.0 object, with "jsonrpc", "method" and "id". Batches are not taken.';
      this.#refuse(frame, new TroupeError('invalid_params', text), rpcCodes.invalidRequest);
    }
  }

  /** False where the message is of no known kind. */
  #dispatch(message: Message, length: number): boolean {
    const { id, method, params, error } = message;
    if (typeof method === 'string' && isCallId(id)) void this.#serve(id, method, params, length);
    else if (typeof method === 'string' && id === undefined) this.#hear(method, params);
    else if (error) this.#take(id)?.reject(errorFromWire(error));
    else if ('result' in message) this.#take(id)?.resolve(message.result);
    else return false;
    return true;
  }

  #refuse(frame: string, error: TroupeError, rpcCode?: number): void {
    const { id, isReply } = envelopeOf(frame);
    if (isReply) this.#take(id)?.reject(error);
    else this.send(errorFrame(id, error, rpcCode));
  }

  #take(id: unknown): PendingCall | undefined {
    if (!isCallId(id)) return undefined;
    const call = this.#outgoing.get(id);
    this.#outgoing.delete(id);
    return call;
  }

  #hear(method: string, params: unknown): void {
    try {
      if (method === cancelMethod)
        this.#incoming.get((params as { id: CallId } | undefined)?.id ?? '')?.abort();
      else this.handlers.onNotification?.(method, params);
    } catch (error) {
      this.handlers.onInternalError?.(error);
    }
  }

  async #serve(id: CallId, method: string, params: unknown, length: number): Promise<void> {
    const refusal = this.#refusalOf(id, length);
    if (refusal) return this.send(errorFrame(id, refusal));
    const controller = new AbortController();
    this.#incoming.set(id, controller);
    this.#incomingLength += length;
    const served = this.options.intake?.serve(length);
    try {
      const frame = resultFrame(id, await this.handlers.onRequest(method, params, controller.signal));
      const excess = tooLarge(frame);
      this.send(excess ? errorFrame(id, excess) : frame);
    } catch (error) {
      // A caller that gave up awaits no answer, and its handler's abort is no fault.
      if (controller.signal.aborted && error instanceof Error && error.name === 'AbortError') return;
      this.send(errorFrame(id, this.#publicError(method, error)));
    } finally {
      this.#incoming.delete(id);
      this.#incomingLength -= length;
      served?.();
    }
  }

  #refusalOf(id: CallId, length: number): TroupeError | undefined {
    if (this.#incoming.has(id)) {
      return new TroupeError('invalid_params', 'A call with this id is still in flight. Give each its own.');
    }
    const { callsInFlight, inFlightLength } = limits;
    if (this.#incoming.size >= callsInFlight) return crowded(`${callsInFlight} calls`, 'callsInFlight');
    if (this.#incomingLength + length <= inFlightLength) return this.options.intake?.refusalOf(length);
    return crowded(`up to ${inFlightLength / 2 ** 20} MiB of calls`, 'inFlightLength');
  }

  #publicError(method: string, error: unknown): TroupeError {
    if (error instanceof TroupeError) return error;
    this.handlers.onInternalError?.(error);
    return new TroupeError('internal', 'That failed unexpectedly. `troupe daemon logs` has the cause.', {
      method,
    });
  }
}

function crowded(most: string, limit: 'callsInFlight' | 'inFlightLength'): TroupeError {
  const message = `A connection may have ${most} in flight (${limit}). Wait for some to end.`;
  return pastLimit('overloaded', limit, message);
}

function parse(frame: string): Message | null | undefined {
  try {
    return JSON.parse(frame);
  } catch {
    return undefined;
  }
}
