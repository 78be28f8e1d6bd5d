import { MiB } from './units.ts';

export const runLimits = {
  /** A model can loop for ever. The default of `maxIterations`; past it the Run fails. */
  requestsPerRun: 200,
  /** Each call's end stores the list of those left. Past it the rest are dropped, and the model is told. */
  toolCallsPerReply: 256,
  /** A reply is held in memory, and 128,000 tokens, one an event, take half of this. Past it: `output_limit`. */
  replyBytes: 64 * MiB,
  /** A provider's error may be a whole web page. Past it the rest is not shown. */
  providerMessageLength: 1000,
  /** Each try of a compaction reads less. Past it the Run fails, and the context is as it was. */
  compactionTries: 3,
} as const;
