import { MiB } from './units.ts';

export const projectLimits = {
  /** `projects.diff` comes in one frame. Past the first it is `truncated`; past the second it fails. */
  projectDiffBytes: 4 * MiB,
  projectDiffMs: 30_000,
  /** `projects.findFiles` answers as a person types, and ranks on the Host's thread. Past either it is `truncated`. */
  findFilesBytes: 4 * MiB,
  findFilesMs: 2000,
} as const;
