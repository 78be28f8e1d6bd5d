import type { Bindings } from '../transport/relay/protocol.ts';

/** What relay nodes share: subjects to send on, and each Device's bindings. */
export interface Fabric {
  /** Messages from one sender arrive in order, or not at all. */
  publish(subject: string, message: Uint8Array): void;
  /** The same, but it says whether anybody listened. */
  deliver(subject: string, message: Uint8Array): Promise<boolean>;
  /** It gives the way to end the subscription. */
  subscribe(subject: string, listener: (message: Buffer) => void): () => void;
  readBindings(device: string): Promise<Bindings | undefined>;
  /** Once it resolves they are stored, and this node's earlier subscriptions are in force. */
  writeBindings(device: string, bindings: Bindings): Promise<void>;
  close(): Promise<void>;
}
