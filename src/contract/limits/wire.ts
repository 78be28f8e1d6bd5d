import { MiB } from './units.ts';

export const wireLimits = {
  /** A frame is parsed whole, in memory. Past it: `too_large`. */
  frameBytes: 32 * MiB,
  /** Recursive code must not overflow the stack. Past it: `too_large`. */
  jsonDepth: 64,
  /** Once parsed and checked, a value takes a hundred times the room of its text. Past it, in one frame: `too_large`. */
  jsonValues: 100_000,
  /** One client must not hold the Host's memory, by the number of its calls or by their size. Past either: `overloaded`. */
  callsInFlight: 256,
  inFlightLength: 40 * MiB,
  /** The same, for a client that stops reading. Past it the connection is closed, and resyncs. */
  unreadBytes: 16 * MiB,
  /** Something that is no Host may hold a port and never answer. Past it: `host_unavailable`. */
  connectMs: 5000,
  /** A silent connection is probed after this, so that one whose other end has vanished is closed. */
  keepAliveMs: 30_000,
  /** How long a closing connection may take to read its last frames. Past it they are dropped. */
  closeFlushMs: 1000,
  /** The wait before a client tries again doubles from the first of these to the second. */
  backoffFirstMs: 50,
  backoffMaxMs: 3000,
  /** A write must not take effect long after it was asked for. Past it, unsent: `host_unavailable`. */
  writeWaitMs: 10_000,
  /** A read may itself be what ends the connection. Cut off this often: `overloaded`. */
  readTries: 8,
  /** How long a Host may take to start, or to stop. Past it: `host_unavailable`, or `host_busy`. */
  hostStartMs: 30_000,
  hostStopMs: 30_000,
  /** An attach cache is written whole, so at most this often. */
  cacheSaveMs: 2000,
  /** Its diagnostics log keeps this many lines, the newest. */
  diagnosticLines: 200,
} as const;
