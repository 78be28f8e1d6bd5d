import { KiB, MiB } from './units.ts';

export const relayLimits = {
  /** A pairing link may be seen by others later. Past it: `unauthorized`. */
  pairingMs: 600_000,
  /** A relay stores a Host's whole list as one record. Past these: `overloaded`. */
  pairedClients: 100,
  openInvitations: 10,
  /** Each costs the Host a window. Past it the next is closed, and tries again. */
  relayedConnections: 64,
  /** A frame is sealed in parts of this size, so that no relay holds a whole one. */
  sealedPartBytes: 64 * KiB,
  /** What one end may send before the other confirms it, so that a slow phone fills no relay. Past it, it waits. */
  sealedWindowBytes: 1 * MiB,
  /** Both ends look for a sign of life this often, and close after `silentBeats` looks that found none. */
  heartbeatMs: 10_000,
  silentBeats: 3,
  /** A Host's wait before it dials a relay again doubles from the first of these to the second. */
  uplinkBackoffFirstMs: 100,
  uplinkBackoffMaxMs: 30_000,
  /** A part, its seal and its address. Past it a relay closes the connection. */
  relayMessageBytes: 65 * KiB,
  /** What a relay holds for a connection that does not read. Past it the connection is closed. */
  relayUnreadBytes: 4 * MiB,
  /** A connection's share of a relay, where no message counts for less than `relayLeastCostBytes`. Past it, it is slowed. */
  relayBytesPerSecond: 16 * MiB,
  relayLeastCostBytes: 1 * KiB,
  /** A Host's list is written to disk, so it counts for more. */
  relayBindingsCostBytes: 1 * MiB,
  /** The default of `--max-connections`. Past it a relay accepts no more. */
  relayConnections: 20_000,
} as const;
