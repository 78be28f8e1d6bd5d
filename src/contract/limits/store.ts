import { KiB } from './units.ts';

export const storeLimits = {
  /** Forking, deleting and indexing go in steps of about this size, so that no Session waits long behind one. */
  stepRows: 250,
  stepBytes: 256 * KiB,
  /** The search index follows a commit after this, so that many turns share its work. A search waits for the rest. */
  indexDelayMs: 1000,
} as const;
