import { KiB, MiB } from './units.ts';

export const sshLimits = {
  /** What one end of a proxy holds for the other: `unreadBytes` and one whole frame. Past it the link is closed, and resyncs. */
  proxyBacklogBytes: 48 * MiB,
  /** `ssh` probes a silent link this often, and ends after `sshSilentProbes` that got no answer. */
  sshProbeMs: 10_000,
  sshSilentProbes: 3,
  /** Where no person may be asked, `ssh` has the first to reach the machine, and the second to reach its Host. Past them: `host_unavailable`. */
  sshConnectMs: 10_000,
  sshOpenMs: 60_000,
  /** What `ssh` printed is passed on once it has waited this long, since it may be waiting for the reader. */
  sshNoticeMs: 2000,
  /** A login may print without end. Only this much of it is kept, the newest. */
  sshOutputChars: 2 * KiB,
} as const;
