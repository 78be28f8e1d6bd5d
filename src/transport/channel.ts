/** One open connection, as its user writes to it. A frame is one JSON-RPC message. */
export interface Channel {
  /** Frames arrive in order, and never before `send` returns. After a close they are dropped. */
  send(frame: string): void;
  close(): void;
  /** Bytes that were sent and have yet to leave, where that is known. */
  backlog?(): number;
  /** The Host makes no calls back on it, so it carries no leases. */
  readonly takesNoCalls?: boolean;
}

/** The same connection, as its user hears it. */
export interface Receiver {
  onFrame(frame: string): void;
  onClose(): void;
}

/** A client's way to a Host. It can be opened again, to reconnect. */
export interface Transport {
  open(receiver: Receiver): Promise<Channel>;
}

/** The Host's side of `open`. */
export type Accept = (channel: Channel) => Receiver;
