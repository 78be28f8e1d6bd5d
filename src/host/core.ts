import type { Services } from '../actors/services.ts';
import type { Sessions } from '../actors/sessions.ts';
import type { Accept } from '../transport/channel.ts';
import type { ProfilePaths } from '../transport/profile.ts';
import type { Client } from './client.ts';
import type { Devices } from './devices/devices.ts';
import type { HostEnvironment } from './environment.ts';
import type { Exits } from './exits.ts';
import type { Features } from './features/features.ts';

/** What method handlers know of their Host. */
export interface HostCore {
  readonly hostId: string;
  readonly deviceId: string;
  readonly paths: ProfilePaths;
  readonly environment: HostEnvironment;
  readonly services: Services;
  readonly sessions: Sessions;
  readonly exits: Exits;
  readonly features: Features;
  readonly clients: Set<Client>;
  /** Whether any Run or managed process is active. */
  readonly isBusy: boolean;
  readonly accept: Accept;
  /** Loaded on first use, since most Hosts never meet a relay. */
  devices(): Promise<Devices>;
  /** Throws once the Host has begun to close. */
  requireOpen(): void;
  close(): Promise<void>;
}
