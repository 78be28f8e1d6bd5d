const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound, with its reason and what happens at it. Lengths are UTF-16 units. */
export const limits = {
  /** A frame is parsed whole, in memory. Past it: `too_large`. */
  frameBytes: 32 * MiB,
  /** Recursive code must not overflow the stack. Past it: `too_large`. */
  jsonDepth: 64,
  /** One client must not hold the Host's memory. Past it: `overloaded`. */
  callsInFlight: 256,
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

  /** More than any model's window. Past it: `too_large`. */
  inputTextBytes: 4 * MiB,
  /** About what providers take. Past it: `too_large`. */
  imageBytes: 10 * MiB,
  /** The queue is held in memory and shown whole. Past it: `overloaded`. */
  queuedInputs: 1000,
  /** Ids and titles are repeated in rows and events. Past it: `invalid_params`. */
  nameLength: 256,

  /** A view costs the same however old its Session is. Older items are in the history. */
  viewItems: 150,
  viewLength: 262_144,
  /** The rest of an item is paged by `readItem`. */
  itemLength: 32_768,
  /** A tool's input, diff or live output in an item. The rest is paged by `readItem`. */
  itemDetailLength: 8192,
  /** A queued Input, as the view shows it. `withdraw` gives the whole. */
  previewLength: 1024,
  /** Runs in a view. Older ones are read by id. */
  viewRuns: 10,
  /** One page of `readItem`. */
  textPageLength: 262_144,
  /** Records in one page of any list. Past it: `invalid_params`. */
  pageRecords: 200,
  /** Recent events kept for a client that returns. One that missed more gets a fresh view. */
  ringBytes: 2 * MiB,
  /** Deltas after the first are merged this long, so that a fast model costs observers little. */
  deltaMergeMs: 25,
  /** Streamed text is stored this often, so that a crash loses less than a second of it. */
  draftSaveMs: 500,

  /** A tool must not fill the model's window. Past it the model gets the head and the tail. */
  toolResultLength: 50_000,
  /** A tool must not fill the disk. Past it the middle is dropped. */
  toolOutputBytes: 16 * MiB,
  /** A model can loop for ever. The default of `maxIterations`; past it the Run fails. */
  requestsPerRun: 200,
  /** A reply is held in memory, and 128,000 tokens, one an event, take half of this. Past it: `output_limit`. */
  replyBytes: 64 * MiB,
  /** A provider's error may be a whole web page. Past it the rest is not shown. */
  providerMessageLength: 1000,
  /** Each try of a compaction reads less. Past it the Run fails, and the context is as it was. */
  compactionTries: 3,

  /** The gate parses a command on the Host's one thread. Past any of these it is not understood. */
  commandParseLength: 131_072,
  commandParseMs: 500,
  /** The same, for commands inside commands, such as `sudo env bash -c`. */
  commandDepth: 8,
  /** A sandbox that hangs must not hang the gate. Past it there is taken to be none. */
  sandboxProbeMs: 10_000,

  /** How long stopped work may take to confirm its end. Past it the Run is `unknown`. */
  stopConfirmMs: 10_000,
  /** A credential resolver that hangs must not hang its Run. Past it: `credential_unavailable`. */
  credentialResolveMs: 30_000,
  /** A Session that nobody uses or watches gives back its memory after this. */
  idleUnloadMs: 60_000,
  /** The Host keeps its log and one older file, each of at most this size. */
  logFileBytes: 4 * MiB,
} as const;
