import { MiB } from './units.ts';

export const providerLimits = {
  /** A provider's list of models is small and quick. Past either, only the configured models are listed. */
  modelListMs: 10_000,
  modelListBytes: 16 * MiB,
  /** A probe must end, even where the timeouts are 0. Past it, it fails as a `timeout`. */
  probeMs: 120_000,
} as const;
