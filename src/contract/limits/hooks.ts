export const hookLimits = {
  /** Each has a process of its own. Past it, a folder's further modules are reported and not loaded. */
  modulesPerFolder: 16,
  /** A module's process holds memory. Unused this long it is ended, until it is needed again. */
  moduleIdleMs: 600_000,
  /** A module's answer is held whole. Past it, that call fails. */
  moduleAnswerLength: 1024 * 1024,
  /** Of a module's errors and of what it prints, this much is shown. */
  moduleReportLength: 2000,
  /** A provider's list of models is small and quick. Past either, only the configured models are listed. */
  modelListMs: 10_000,
  modelListBytes: 16 * 1024 * 1024,
  /** A probe must end, even where the timeouts are 0. Past it, it fails as a `timeout`. */
  probeMs: 120_000,
} as const;
