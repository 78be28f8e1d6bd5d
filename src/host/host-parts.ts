import type { Client } from './client.ts';
import type { HostCore } from './core.ts';
import type { Exits } from './exits.ts';
import type { Devices } from './features/devices/devices.ts';
import type { Features } from './features/features.ts';

/** A Host with its parts, as method handlers know it. */
export interface HostParts extends HostCore {
  /** In `hostMachine`. */
  readonly state: string;
  readonly exits: Exits;
  readonly features: Features;
  readonly clients: ReadonlySet<Client>;
  /** Loaded on first use, since most Hosts never meet a relay. */
  devices(): Promise<Devices>;
}
