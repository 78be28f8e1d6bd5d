import type { Transport } from '../transport/channel.ts';
import { inProcessTransport } from '../transport/in-process.ts';
import type { HostOptions } from './options.ts';
import { HostRuntime } from './runtime.ts';

export interface Host {
  readonly hostId: string;
  readonly deviceId: string;
  /** Set where it listens. */
  readonly endpoint: string | undefined;
  /** Resolves once it has closed, whoever asked. */
  readonly closed: Promise<void>;
  /** Stops its work in order, and lets go of the profile. */
  close(): Promise<void>;
}

/** Starts a Host in this process. It is a `conflict` if another owns the profile. */
export function createHost(options: HostOptions = {}): Promise<Host> {
  return HostRuntime.start(options);
}

/** A way to a Host in this process, for `connectClient({ transport })`. */
export function createEmbeddedTransport(host: Host): Transport {
  if (!(host instanceof HostRuntime)) throw new TypeError('Give a Host that createHost made.');
  return inProcessTransport(host.accept);
}
