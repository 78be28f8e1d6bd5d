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
  /** Each try of a compaction reads less. Past it the Run fails, and the context is as it was. */
  compactionTries: 3,

  /** How long stopped work may take to confirm its end. Past it the Run is `unknown`. */
  stopConfirmMs: 10_000,
  /** A credential resolver that hangs must not hang its Run. Past it: `credential_unavailable`. */
  credentialResolveMs: 30_000,
  /** A Session that nobody uses or watches gives back its memory after this. */
  idleUnloadMs: 60_000,
  /** The Host keeps its log and one older file, each of at most this size. */
  logFileBytes: 4 * MiB,
} as const;
