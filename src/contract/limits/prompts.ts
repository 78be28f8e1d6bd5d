import { KiB, MiB } from './units.ts';

export const promptLimits = {
  /** An AGENTS.md, skill or command goes to the model whole. Past it the file is left out, and reported. */
  promptFileBytes: 256 * KiB,
  /** Each Run looks at every skill's file. Past this many entries under one folder, the rest are left out, and reported. */
  promptFolderEntries: 2000,
  /** Folders of skills or commands may be links, and so loops. Past this depth nothing is looked for. */
  promptFolderDepth: 3,
  /** Parsed files are kept in memory. Past it all are forgotten, and read again as they are needed. */
  promptCacheBytes: 32 * MiB,
  /** The Agent Skills format's own. Past it a description is cut. */
  skillDescriptionLength: 1024,
  /** Every request lists the skills. Past it, in all, each description is cut to an equal share. */
  skillListLength: 40_000,
  /** A review's diff must fit a small model's window. Past it the diff is cut, and the model is told to read on. */
  reviewDiffLength: 60_000,
} as const;
