import { MiB } from './units.ts';

export const hookLimits = {
  /** Each has a process of its own. Past it a folder's further modules count as broken, so no tool runs. */
  modulesPerFolder: 16,
  /** A module's process holds memory. Unused this long it is ended, until it is needed again. */
  moduleIdleMs: 600_000,
  /** A module's answer is held whole. Past it, that call fails. */
  moduleAnswerLength: 1 * MiB,
  /** A module's errors, and what it prints, are shown to people. Past it they are cut. */
  moduleReportLength: 2000,
} as const;
