export const KiB = 1024;
export const MiB = 1024 * KiB;
const dayMs = 86_400_000;

/** A timer of more than this fires at once. */
export const longestTimerMs = 2 ** 31 - 1;

/** Every bound, by subject. Each has its reason, and what happens at it. Lengths are UTF-16 units. */
export const limits = {
  // # Connections
  /** A frame is parsed whole, in memory. Past it: `too_large`. */
  frameBytes: 32 * MiB,
  /** Recursive code must not overflow the stack. Past it: `too_large`. */
  jsonDepth: 64,
  /** Once parsed and checked, a value takes a hundred times the room of its text. Past it, in one frame: `too_large`. */
  jsonValues: 100_000,
  /** One client must not hold the Host's memory, by the number of its calls or by their size. Past either: `overloaded`. */
  callsInFlight: 256,
  inFlightLength: 40 * MiB,
  /** The same, for a client that stops reading. Past it the connection is closed, and resyncs. */
  unreadBytes: 16 * MiB,
  /** What all clients together may leave unread. Past it those that have lagged longest are closed, and resync. */
  hostUnreadBytes: 96 * MiB,
  /** Stop and status must pass a Host that is busy with large frames. One of up to this size never waits for them. */
  smallFrameBytes: 64 * KiB,
  /** A frame takes many times its size while it is read and served. Past this, over all connections, large ones are read one at a time. */
  arrivingBytes: 16 * MiB,
  /** A large call may wait for anything. Past this it holds back no other frame. */
  largeCallMs: 3000,
  /** A sender may stall in mid-frame. If it sends less than this in that time while others wait, it is cut off. */
  senderLeastBytes: 1 * MiB,
  senderStallMs: 30_000,
  /** The calls in flight of all connections. Past it a large one is `overloaded`, and past twice as much a small one too. */
  hostInFlightLength: 96 * MiB,
  /** Each WebSocket may hold a small frame each way. Past it the next is refused, and its client tries again. */
  webSockets: 2048,
  /** Something that is no Host may hold a port and never answer. Past it: `host_unavailable`. */
  connectMs: 5000,
  /** Anybody may connect, and need send only two short lines to prove that they have a token. Past it they are cut off. */
  unprovenBytes: 4 * KiB,
  /** A silent connection is probed after this, so that one whose other end has vanished is closed. */
  keepAliveMs: 30_000,
  /** How long a closing connection may take to read its last frames. Past it they are dropped. */
  closeFlushMs: 1000,
  /** The wait before a client tries again doubles from the first of these to the second. */
  backoffFirstMs: 50,
  backoffMaxMs: 3000,
  /** A write must not take effect long after it was asked for. Past it, unsent: `host_unavailable`. */
  writeWaitMs: 10_000,
  /** A page repeats a harmless write whose answer was lost, if the Host is back within this. Past it, it says that the outcome is unknown. */
  repeatWriteMs: 2000,
  /** A read may itself be what ends the connection. Cut off this often: `overloaded`. */
  readTries: 8,
  /** How long a Host may take to start, or to stop. Past it: `host_unavailable`, or `host_busy`. */
  hostStartMs: 30_000,
  hostStopMs: 30_000,
  /** A Host that lives and does not answer may only be busy. Past it: `host_unavailable`, with its pid. */
  hostSilentMs: 10_000,
  /** How often a Host looks whether its lock, `host.json`, socket and database are still in place. */
  ownFilesLookMs: 1000,
  /** What the single executable unpacks is large, and a build that ran lately may run again. Unused for this long, it is deleted by another build's start. */
  unpackedKeptMs: dayMs,
  /** An attach cache is written whole, so at most this often. */
  cacheSaveMs: 2000,
  /** Its diagnostics log keeps this many lines, the newest. */
  diagnosticLines: 200,

  // # Inputs
  /** More than any model's window. Past it: `too_large`. */
  inputTextBytes: 4 * MiB,
  /** An image is stored whole, and crosses the wire in one message. Past it: `too_large`. */
  imageBytes: 10 * MiB,
  /** About what providers take, and a view names each. Past it: `too_large`. */
  imagesPerInput: 100,
  /** A small file can decode to gigabytes. Past it the model is told that the image could not be read. */
  imagePixels: 8192 * 8192,
  /** Anthropic takes no more pixels a side in a request of over 20 images. Past it the model gets a smaller copy. */
  fittedImageSide: 2000,
  /** Anthropic and Bedrock take 5 MB of base64 for an image. Past it the model gets a compressed copy. */
  fittedImageLength: 5_000_000,
  /** Anthropic takes no more in a request. Past it the model keeps the newer half, and is told that the rest are gone. */
  contextImages: 100,
  /** The same for their base64, since Gemini takes 20 MB for a whole request. */
  contextImageLength: 16 * MiB,
  /** The encoded bytes of all Sessions' last requests, kept for their next. Past it the oldest are encoded anew. */
  keptRequestBytes: 64 * MiB,
  /** A Session's queue is held in memory and shown whole. Past its number or its text: `overloaded`. */
  queuedInputs: 1000,
  queuedLength: 32 * MiB,
  /** A loaded Session with up to this many Inputs knows their ids, and tells a new one without asking the store. */
  knownInputIds: 1000,
  /** Ids and titles are repeated in rows and events. Past it: `invalid_params`. */
  nameLength: 256,
  /** An error for unknown params must stay readable. Past it the rest are only counted. */
  unknownKeysNamed: 10,

  // # Runs
  /** A model can loop for ever. The default of `maxIterations`; past it the Run fails. */
  requestsPerRun: 200,
  /** Each call's end stores the list of those left. Past it the rest are dropped, and the model is told. */
  toolCallsPerReply: 256,
  /** A reply is held in memory, and 128,000 tokens, one an event, take half of this. Past it the Run fails. */
  replyBytes: 64 * MiB,
  /** A provider's error may be a whole web page. Past it the rest is not shown. */
  providerMessageLength: 1000,
  /** Each try of a compaction reads less. Past it the Run fails, and the context is as it was. */
  compactionTries: 3,
  /** A blip passes in seconds. After these a fallback is tried, and a local server that never answered is given up. */
  quickAttempts: 4,
  /** The wait between attempts doubles from half a second. It stays at this, unless the provider asks for more. */
  backoffMs: 30_000,
  /** Most outages pass in minutes. This long after a request first failed, the Run fails, unless `retry.maxAttempts` is set. */
  outageMs: 600_000,
  /** A small `retry.maxWaitMs` must not flood a provider for all that time. Past it that provider is given up. */
  attemptsPerProvider: 40,
  /** A provider that asks for a longer wait is passed over for a fallback at once, unless `retry.maxWaitMs` allows it. */
  shortWaitMs: 60_000,
  /** A plan's usage limit resets within five hours. A later reset is not waited for: the Run fails, and gives the time. */
  resetWaitMs: 21_600_000,
  /** A limit may not lift when it was said to. Past this many waits for one request, the Run fails. */
  resetWaits: 3,
  /** A model can ramble for ever. A reply that is cut at the output limit goes on this often in a row; then `output_limit`. */
  cutReplies: 3,
  /** An empty reply is asked for again this often in a row. Then the Run ends, and says so. */
  emptyReplies: 2,
  /** A model may never make a check pass. It is sent back to work this often; then `check_failed`. */
  checkRounds: 5,
  /** A check may be a whole test suite, or may hang. Past it, it is ended, and has not passed. */
  checkTimeoutMs: 1_800_000,
  /** A check's command is repeated in its Run's rows and events. Past it: `invalid_params`. */
  checkLength: 4096,
  /** A model may never meet an Input's `outputSchema`. It is asked again this often in a row; then `invalid_output`. */
  outputRounds: 3,
  /** An Input's `outputSchema` goes to the model, and into each of its Run's rows. Past it: `too_large`. */
  outputSchemaLength: 65_536,
  /** Each call is held against an Input's `allow` and `addDirs`. Past this many of either, or this length: `invalid_params`. */
  jobRules: 256,
  jobRuleLength: 4096,
  /** A model can be refused without end. A receipt lists this many refusals, each cut to this length, and counts the rest. */
  receiptDenials: 50,
  denialLength: 400,
  /** The same calls with the same results, this often in a row, get the model a warning. */
  loopWarning: 3,
  /** This often, and a person is asked whether it may go on. With no yes: `loop`. */
  loopRepeats: 6,
  /** The most replies in a cycle that is seen as a loop. A longer one ends at `maxIterations`. */
  loopLength: 8,

  // # The context
  /** Each masking costs the provider's cache. Past this share of the room for messages, old tool output is masked. */
  maskStepShare: 0.12,
  /** The newest replies stay whole in this share of that room. Past it they count as old. */
  recentShare: 0.08,
  /** A model works from its last results. This many replies stay whole too, except those past this share when the window is nearly full. */
  recentReplies: 10,
  recentRepliesShare: 0.3,
  /** A stub takes room too. Only a result or a param past this many characters is masked. */
  maskedResultLength: 200,
  maskedParamLength: 1000,
  /** The results of one reply must leave room for the rest. Past this share of that room, or these tokens if more, they are cut. */
  resultsShare: 0.25,
  leastResultTokens: 1000,
  /** `read_history` must not fill the room that masking won. Past these characters or entries, it says where to go on. */
  historyPageLength: 20_000,
  historyHits: 20,
  /** A search of the history must be quick. Past this many matches, older ones are not listed. */
  historyMatches: 200,
  /** Statistics are read while a person waits. Cache misses are sought in this many of the latest requests. */
  examinedRequests: 2000,
  /** A list of where tokens went must fit a screen. Past it only the largest, or the latest, are named. */
  tokenUseRows: 8,
  /** Providers cache in blocks, and nothing short. A request that lost fewer tokens than this has not missed. */
  cacheMissTokens: 1024,
  /** The shortest time for which providers keep a cache. A miss after a longer pause is put down to the pause. */
  cacheLifeMs: 300_000,

  // # Providers
  /** A keychain may hang, or wait for a password. Past it a read has failed, and a key is saved in the file. */
  keychainMs: 20_000,
  /** Saved keys are read so as to be struck from results. Past this, work that needs none of them goes on. */
  keychainWaitMs: 2000,
  /** A locked keychain may show a prompt at each try, so such work tries again only this often. */
  keychainRetryMs: 300_000,
  /** A provider's list of models is small and quick. Past either, only the configured models are listed. */
  modelListMs: 10_000,
  /** Ollama and LM Studio are asked for each listed model's window. Past it, the others' windows show as unknown. */
  modelsAskedAbout: 24,
  modelListBytes: 16 * MiB,
  /** A request waits while its server is asked about the model. Past it, it goes on with what was known. */
  serverAnswerMs: 5000,
  /** A local server may be started again with another model. Past it, or after a failure, it is asked anew. */
  serverFactsMs: 60_000,
  /** A tool's schema is sent with its references written out. Past either, a value is sent as its type alone. */
  schemaParts: 2000,
  schemaDepth: 24,
  /** A probe must end, even where the timeouts are 0. Past it, it fails as a `timeout`. */
  probeMs: 120_000,

  // # Tools
  /** A tool must not fill the model's window. Past it the model gets the head and the tail, and a file with all of it. */
  toolResultLength: 50_000,
  /** A tool must not fill the disk. Past it the middle is dropped. */
  toolOutputBytes: 16 * MiB,
  /** Those files take disk, in all of a profile's Sessions. Past it the oldest are deleted. */
  keptOutputBytes: 512 * MiB,
  /** A fork opens the long results of so many Sessions that it comes from, each a mount in the sandbox. For older ones it asks. */
  forebears: 20,

  /** The model's first look at a Project names so many of its top entries, and of its changed files. The rest are counted. */
  overviewEntries: 40,
  overviewChanges: 8,
  /** The first request waits for `git status`. Past it the model is told that the repository's state is not known. */
  overviewGitMs: 1500,
  /** A file that may name the test command, and git's list of changes. Past it the file is not read, and the list is cut. */
  overviewFileBytes: 1 * MiB,

  /** A command can hang. Its time unless it asks for more, and the most it gets. Past it, it is ended. */
  commandTimeoutMs: 120_000,
  commandMaxTimeoutMs: 1_800_000,
  /** When a shell exits, what it started may still be printing. Past this wait, that is ended. */
  outputDrainMs: 150,
  /** Time to clean up after SIGTERM. Past it: SIGKILL. */
  terminateGraceMs: 2000,
  /** Time to be gone after SIGKILL, and again for the output to close. Past it the end is unconfirmed. */
  killConfirmMs: 1500,
  /** Running jobs, in a Session and in the Host. Past either, a new one is refused. */
  jobsPerSession: 16,
  jobsPerHost: 64,
  /** Finished jobs that can still be read, in the Host. Past it the oldest is forgotten. */
  finishedJobs: 64,
  /** A job's unread output is held in memory, as is a server's stderr. Past these the middle is dropped. */
  jobOutputBytes: 4 * MiB,
  /** The end of a job's output that a person is shown. What came before is left out. */
  jobTailLength: 4000,
  serviceOutputBytes: 512 * KiB,
  /** Nothing says when a program waits for input. A prompt counts once it has rested, and past the wait the call returns without one. */
  promptQuietMs: 300,
  promptWaitMs: 5000,
  /** Linux drops what is past 4,095 bytes of a typed line. Past it nothing is typed. */
  typedLineBytes: 4000,
  /** Lines in one `read`, unless it names a number. Past it the model is told where to go on. */
  readLines: 2000,
  /** One minified line must not fill a `read` or a `grep`. Past these the line is cut, and says so. */
  readLineLength: 4000,
  grepLineBytes: 400,
  /** `write` and `edit` hold a file in memory. Past it they refuse. */
  editFileBytes: 16 * MiB,
  /** Each replacement of one `edit` costs the Host's thread. Past it the edit is refused. */
  editMatches: 100_000,
  /** Each change of one `edit`, and each hunk or file of a patch, is a search of a file. Past it the call is refused. */
  changesPerCall: 500,
  /** All the files of a patch are held in memory together. Past it the patch is refused. */
  patchBytes: 64 * MiB,
  /** A PDF or a notebook is held in memory whole. Past it a PDF is refused, and a notebook is read as plain text. */
  documentBytes: 32 * MiB,
  /** A PDF can be built to take its reader hours, or gigabytes. Past any of these the model gets the pages so far. */
  pdfCpuMs: 30_000,
  pdfMs: 120_000,
  pdfMemoryBytes: 512 * MiB,
  pdfTextBytes: 8 * MiB,
  /** Each PDF that is being read takes a process. Past it the next one waits. */
  pdfReaders: 2,
  /** A PDF's text is kept for its next page. Past this many the oldest must be read again. */
  pdfsKept: 3,
  /** One cell's output must not bury a notebook's code. Past it the middle is left out. */
  cellOutputLength: 2000,
  /** The shortest diff can take quadratic time. Past either, the changed region is shown as replaced whole. */
  diffMs: 100,
  diffLines: 30_000,
  /** `write` lines up old and new lines to keep mixed line ends. Past this many changes it pairs them by text alone. */
  alignedLines: 1000,
  /** A diff is stored and sent to clients. Past it the rest is left out, and it says so. */
  diffLength: 1 * MiB,
  /** Paths or lines from one search. Past it the search ends, and says so. */
  searchResults: 500,
  /** A search of a huge tree must end. Past it the model gets what was found. */
  searchTimeoutMs: 60_000,
  /** A path that is not found offers this many near ones, out of those seen in this time. */
  nearPaths: 5,
  nearPathsMs: 3000,
  /** A page, once unpacked, is held in memory. Past it the rest is not fetched. */
  fetchBytes: 5 * MiB,
  /** A whole `web_fetch`, with its redirects and its conversion. Past it the call fails. */
  fetchTimeoutMs: 30_000,
  /** Redirects can loop. Past it the call fails. */
  fetchRedirects: 10,
  /** A `web_search` query, as long as the services take. Past it the call is refused. */
  searchQueryLength: 400,
  /** Results of one `web_search`. The rest are left out. */
  webResults: 8,

  /** A shorter value may well be a word in any output. Below it, it is struck only beside its name. */
  shortestSecret: 8,
  /** Each secret is sought in every result. Past it only its start is struck. */
  longestSecret: 8192,
  /** A local server's stand-in key is a word that a reply may use. Below it a key is left in a reply. */
  shortestKeyInReply: 12,
  /** A streaming word that ends as a key begins must not wait. Past this many letters it does. */
  keyLettersShown: 3,
  /** Each tool call looks for new `.env` files, this deep and in this many folders. Past either, one counts once a call names it. */
  envDepth: 5,
  envFolders: 1000,
  /** A walk of a large Project is too slow for each call. Past so many folders, what it found stands for this long, but for a command's `denyRead`. */
  quickWalkFolders: 100,
  slowWalkMs: 2000,
  /** A file such as `.env` is parsed on the Host's thread. Past it, its values are not struck. */
  secretFileBytes: 256 * KiB,
  /** Values from files are remembered, so many for each of so many Projects. Past either the oldest are forgotten. */
  secretsPerProject: 2000,
  projectsWithSecrets: 64,
  /** `denyRead` is expanded before each sandboxed command, and each path is a mount. Past either, no such command runs. */
  denyReadFolders: 50_000,
  denyReadPaths: 500,

  /** The gate parses a command on the Host's one thread. Past either it is not understood. */
  commandParseLength: 131_072,
  commandParseMs: 500,
  /** Commands inside commands, such as `sudo env bash -c`. Past it the line is not understood. */
  commandDepth: 8,
  /** A sandbox that hangs must not hang the gate. Past it there is taken to be none. */
  sandboxProbeMs: 10_000,

  // # The sandbox
  /** A Session's network is a process. With no command for this long it is ended, and the next command makes another. */
  sandboxIdleMs: 300_000,
  /** A Session's temp folder takes disk. With no command for this long it is deleted. */
  sandboxTempMs: 86_400_000,
  /** Open connections out of one Session's sandbox. Past it a new one is closed. */
  sandboxConnections: 1024,
  /** To replace the hard links among a Project's packages with copies. Past it they are read-only, and the next command goes on with it. */
  copyLinksMs: 120_000,
  /** Of a folder where logins go, such as your home, each entry takes a job a mount. Past it a later login there is in the job's sight. */
  frozenEntries: 500,
  /** What the proxy holds of one download. More saves little time. At it the server waits for the command. */
  tunnelReadBytes: 512 * KiB,
  /** Hosts and ports that one command may try. Past it a new one is refused. */
  destinationsPerCommand: 256,
  /** Sentences on what the sandbox did, in one result. Past it the rest are left out. */
  notesPerCommand: 16,
  /** Ports of one Session's jobs that the user can open. Past it a new one is not forwarded. */
  forwardedPorts: 16,
  /** The user's own ports that a command can ask for. Past it the highest are out of reach. */
  userPorts: 256,
  /** Behind the user's proxy, a name's lookup may never be answered. Past it the name is left to that proxy. */
  proxiedLookupMs: 1000,

  // # Checkpoints
  /** A Project's files are listed in memory, and read once. Past either there is no checkpoint, so commands ask. */
  checkpointFiles: 250_000,
  checkpointBytes: 2048 * MiB,
  /** A file is read whole. Past the first it is left out, and past the second if git ignores it. */
  checkpointFileBytes: 32 * MiB,
  ignoredFileBytes: 1 * MiB,
  /** A repository's objects are linked, or copied if it is on another disk. Past it commands ask. */
  copiedHistoryBytes: 2048 * MiB,
  /** Past the first a change can no longer be undone. Past the second, of one Project, the oldest can't. */
  checkpointAgeMs: 30 * dayMs,
  checkpointStoreBytes: 5120 * MiB,
  /** A file saved further than the first from both ends of a call may be a person's, unless the second change together. */
  callEdgeMs: 1000,
  burstFiles: 10,
  /** A Session's first checkpoint starts this long after it opens, so that a first reply does not wait for it. */
  firstCheckpointMs: 300,
  /** How often the Host looks for checkpoints that are past those. */
  checkpointTidyMs: dayMs,
  /** A new version of a file is stored whole. Past it such versions are packed as differences. */
  looseVersionBytes: 3 * MiB,
  /** A call's item names its files. Past it they are only counted, and `sessions.changes` has the rest. */
  filesOnCard: 20,
  /** `sessions.changes` comes in one frame, and the diffs share the second. Past either it says `truncated`. */
  changedFiles: 2000,
  changesDiffLength: 4 * MiB,
  /** What other programs run is read before each sandboxed command. A larger file, or folder, is left to the checkpoint. */
  guardedFileBytes: 1 * MiB,
  guardedFiles: 500,
  /** Git starts once for each key that is taken back. Past it the whole config is put back as it was. */
  takenBackKeys: 50,
  /** An install may set one key for each of its packages. A command that loses the same one this often is ended. */
  takeBacks: 20,
  /** Git's folders are checked again after a command while a check finds something. Past it the notice says what is left. */
  takeBackRounds: 4,
  /** The question whether to keep a change is stored with its diff, which is cut past it. */
  keepDiffLength: 200_000,

  // # Views and pages
  /** A view costs the same however old its Session is. Older items are in the history. */
  viewItems: 150,
  viewLength: 262_144,
  /** An item's text, in a view or a page. Past it the rest is paged by `readItem`. */
  itemLength: 32_768,
  /** A tool's input, diff or live output in an item. Past it the rest is paged by `readItem`. */
  itemDetailLength: 8192,
  /** A queued Input, as the view shows it. `withdraw` gives the whole. */
  previewLength: 1024,
  /** An actor's label is logged with its start. Past it, it is cut. */
  labelLength: 80,
  /** How often an open inspector asks for the Host's own actors. A shorter state may pass unseen. */
  inspectorPollMs: 1000,
  /** Runs in a view. Older ones are read by id. */
  viewRuns: 10,
  /** A receipt is in every view and event that has its Run. Past either, it counts what it leaves out. */
  receiptFiles: 50,
  receiptCommands: 20,
  /** A command in a receipt. Past it the middle is cut, and the call's item has the whole. */
  receiptCommandLength: 200,
  /** A receipt is worded in a line or two. Past the first its commands are counted, and past the second one is cut. */
  receiptLineCommands: 3,
  receiptLineCommandLength: 60,
  /** One page of `readItem`. Past it, `nextOffset` leads to the rest. */
  textPageLength: 262_144,
  /** A page of items or events must fit a frame. Past it the page ends early. */
  pageLength: 1_048_576,
  /** Records in one page of any list. Past it: `invalid_params`. */
  pageRecords: 200,
  /** Recent events kept for a client that returns. One that missed more gets a fresh view. */
  ringBytes: 2 * MiB,
  /** Deltas after the first are merged this long, so that a fast model costs observers little. */
  deltaMergeMs: 25,
  /** The same, for a tool's live output. */
  progressMergeMs: 100,
  /** Streamed text is stored this often, so that a crash loses less than a second of it. */
  draftSaveMs: 500,

  // # Projects
  /** `projects.diff` comes in one frame. Past the first it is `truncated`; past the second it fails. */
  projectDiffBytes: 4 * MiB,
  projectDiffMs: 30_000,
  /** Git is run again to get past a file whose diff fills that frame. Past it the later files are only named. */
  projectDiffRounds: 8,
  /** A commit's message and paths are one command, and Linux takes 128 KiB at most. Past it the commit is refused. */
  commitCommandBytes: 120 * KiB,
  /** `projects.findFiles` lists a folder's paths while a person types. Past either it is `truncated`. */
  findFilesBytes: 32 * MiB,
  findFilesMs: 10_000,
  /** A list of this many files or more is kept that long for the next keys, for that many folders. A bare `@` lists anew. */
  findFilesKeptFrom: 5000,
  findFilesKeptMs: 30_000,
  findFilesKeptFolders: 3,
  /** Matches are ranked on the Host's thread. Of more, those nearest the top are; an exact name always comes first. */
  findFilesRanked: 1000,
  /** Git checks out, lists or merges a whole worktree in one step. Past either that fails, and nothing is lost. */
  worktreeGitBytes: 128 * MiB,
  worktreeGitMs: 600_000,
  /** A message about a worktree names this many paths, and counts the rest. */
  worktreePathsNamed: 20,
  /** A Project's extensions folder is hashed, looked at before each hook, and copied. Past either, its modules are broken. */
  trustedModuleFiles: 5000,
  trustedModuleBytes: 64 * MiB,
  /** The versions of a Project's files whose answers are remembered. Past it the oldest is asked about again. */
  trustVersions: 4096,
  /** What a Project's open trust questions showed is kept for this many. Past it an answer to the oldest counts for nothing, and it is asked anew. */
  trustQuestions: 8,
  /** A trust question comes in one frame, and is made on the Host's thread. Past either, a file is named without its difference. */
  trustDiffLength: 200_000,
  trustDiffMs: 100,
  /** A trust question names this many changed files of the extensions folder. Past it the rest are counted. */
  trustFilesNamed: 50,

  // # The Host
  /** How long stopped work may take to confirm its end. Past it the Run is `unknown`. */
  stopConfirmMs: 10_000,
  /** A lease is held until it is revoked, so a client that never revokes would grow. Past it: `overloaded`. */
  leasesPerConnection: 10_000,
  /** A credential resolver that hangs must not hang its Run. Past it: `credential_unavailable`. */
  credentialResolveMs: 15_000,
  /** A Session whose commit failed is loaded again after this, and again until the store takes it. */
  reloadMs: 1000,
  /** Moving a Project waits for the calls that its Sessions are answering. Past it the move is a `conflict`. */
  relocateWaitMs: 2000,
  /** A Session that nobody uses or watches gives back its memory after this. */
  idleUnloadMs: 60_000,
  /** The queues and recent events of all loaded Sessions, where each counts for the second at least. Past it idle ones are unloaded at once. With none idle, loading another or queueing more is `overloaded`. */
  sessionsLength: 256 * MiB,
  leastSessionLength: 128 * KiB,
  /** The text and images of all Sessions' contexts. Past it those not in a request are read again when needed, and a request waits for others to end. */
  contextsLength: 96 * MiB,
  /** A short conversation must not wait for long ones. Up to this, its request never does. */
  smallContextLength: 256 * KiB,
  /** A turn that has waited this long for that memory says so. */
  contextNoticeMs: 2000,
  /** The Host keeps its log and one older file, each of at most this size. */
  logFileBytes: 4 * MiB,

  // # The store
  /** A commit that nobody waits for waits this long for rows that are about to follow, which saves a sync. */
  lingerMs: 4,
  /** Forking, deleting, indexing and moving the head go in steps of about this size, so that no Session waits long behind one. */
  stepRows: 250,
  stepBytes: 256 * KiB,
  /** After a delete, the file is shortened in steps of this size, for the same reason. */
  shrinkStepBytes: 2 * MiB,
  /** A long read, such as a backup, keeps a delete from emptying the log. Past this many tries, later commits write over it. */
  emptyLogTries: 30,
  emptyLogRetryMs: 100,
  /** The write-ahead log is cut back to this, after a large commit has grown it. */
  logBytes: 8 * MiB,
  /** The room that a daemon sets aside, beyond the size of that log, to start and to delete on a full disk. */
  reserveBytes: 2 * MiB,
  /** With less free room `doctor` warns, and the search index is not written: a search then reads every entry. */
  tightDiskBytes: 16 * MiB,
  /** The copy that a migration makes first is deleted this long after its last change, at the Host's next start. */
  olderFormatMs: 30 * dayMs,
  /** A folder whose size takes longer to find is listed without it. */
  measureMs: 10_000,
  /** The search index follows a commit after this, so that many turns share its work. A search waits for the rest. */
  indexDelayMs: 1000,

  // # Screens
  /** What the terminal UI's Ctrl-O shows. Past this many lines, the older are left out. */
  redrawLines: 2000,
  /** For the system's clipboard to take a text. Past it the terminal is asked instead. */
  copyMs: 3000,
  /** Its editor lays out the draft at each key. Past either, a paste is shown as one mark, and sent whole. */
  shownPasteLength: 4000,
  shownPasteLines: 40,
  /** A long draft must not slow each key. Only about this many characters on each side of the cursor are laid out. */
  laidOutLength: 4000,
  /** What is typed in the terminal is saved this soon, and so a kill loses no more. */
  typedSaveMs: 150,
  /** The terminal's history search reads this many of a Project's Sessions, and this many pages of each. Older messages are not found. */
  searchedSessions: 200,
  searchedPages: 20,
  /** Keys wait while the clipboard's tool runs. Past it the paste fails. */
  clipboardReadMs: 5000,
  /** The terminal looks this often for an edit to `keybindings`. */
  keybindingsPollMs: 1000,
  /** `/diff` draws the diffs of this many files, and this many lines of each. Past either, `/diff FILE` has more. */
  diffFiles: 100,
  diffFileLines: 120,
  /** Changes draws a diff this many rows at a time, as they come into sight, and this much of a line until it is asked for more. */
  reviewRows: 60,
  reviewLineLength: 1000,
  /** A comment quotes its lines to the model. Past it the middle ones are only counted. */
  quotedLines: 40,
  /** A list of files must leave room for what follows it, on a screen and in a command's output. Past these it is counted. */
  listedFiles: 8,
  printedFiles: 40,
  /** A command must not wait for ever on a Host that is gone. Past it, `troupe -p` exits as unknown. */
  hostReturnMs: 10_000,
  /** A page reads its lists again at most this often, however busy the Sessions are. */
  listRefreshMs: 150,
  /** Costs and receipts grow unannounced, so an inbox that is in sight is read again this often while a Session works. */
  inboxRefreshMs: 2000,
  /** Sessions that ended unseen, in one reading of the inbox. Older ones are counted, and come as these are seen. */
  inboxUnseen: 50,
  /** A reply or an error, as the inbox shows it. Past it, it is cut. */
  inboxTextLength: 240,
  /** Servers and files change unannounced, so a Project's page that is in sight reads them again this often. */
  projectRefreshMs: 1000,

  // # Instructions, skills and commands
  /** An AGENTS.md, skill or command goes to the model whole. Past it the file is left out, and reported. */
  promptFileBytes: 256 * KiB,
  /** Each Run looks at every skill's file. Past this many entries under one folder, the rest are left out, and reported. */
  promptFolderEntries: 2000,
  /** Folders of skills or commands may be links, and so loops. Past this depth nothing is looked for. */
  promptFolderDepth: 3,
  /** Instructions go with every request. A file that would take them past this, in all, is left out, and reported. */
  instructionsLength: 512 * KiB,
  /** Claude Code's own. Past this many imports in a row, a file is left out, and reported. */
  importHops: 4,
  /** Each Run looks for a file at each `@word` of the instructions. Those past this many in one file stay text. */
  importsPerFile: 500,
  /** Folders of rules may be links, and so loops. Past this depth nothing is looked for. */
  ruleFolderDepth: 8,
  /** Each command and `@file` in a skill or command is a tool call. Past this many, a call of that file is refused. */
  promptInserts: 50,
  /** Parsed files are kept in memory. Past it all are forgotten, and read again as they are needed. */
  promptCacheBytes: 32 * MiB,
  /** The Agent Skills format's own. Past it a description is cut. */
  skillDescriptionLength: 1024,
  /** Every request lists the skills. Past it, in all, each description is cut to an equal share. */
  skillListLength: 40_000,
  /** A review's diff must fit a small model's window. Past it the diff is cut, and the model is told to read on. */
  reviewDiffLength: 60_000,

  // # Other agents' files
  /** A line on what was found, and the lines of each kind in the first notice. Past these it is cut, and `troupe doctor` has all lines. */
  findingLength: 2000,
  findingsInNotice: 10,

  // # Hooks
  /** Each has a process of its own. Past it a folder's further modules count as broken, so no tool runs. */
  modulesPerFolder: 16,
  /** A module's process holds memory. Unused this long it is ended, until it is needed again. */
  moduleIdleMs: 600_000,
  /** A module's answer is held whole. Past it, that call fails. */
  moduleAnswerLength: 1 * MiB,
  /** A module's errors, and what it prints, are shown to people. Past it they are cut. */
  moduleReportLength: 2000,
  /** A shell hook with no `timeout` gets what Claude Code gives it. Past it the hook is ended, and has failed. */
  shellHookMs: 600_000,
  /** A person waits for `UserPromptSubmit`, so it gets less. Past it the hook has failed. */
  promptHookMs: 30_000,
  /** A shell hook's answer is held whole. Past it the middle is dropped, so that JSON can't be read. */
  shellHookOutputBytes: 4 * MiB,
  /** What a hook tells the model, or a formatter's diff, takes room in the window. Past it the middle is cut, or the diff left out. */
  shellHookTextLength: 10_000,
  /** Nothing waits for an `async` hook, so slow ones could pile up. Past it in one Session, a new one is not run, with a notice. */
  backgroundHooks: 32,
  /** A `Stop` hook may never be content. It may send the model back this often. Past it the Run fails with `hook`. */
  stopHookRounds: 8,

  // # MCP
  /** No MCP server may hold up a reply. Past this from its first start, Runs go on, and its tools join later. */
  mcpWaitMs: 3000,
  /** A first `npx` has to download. Past it the start has failed. */
  mcpStartMs: 60_000,
  /** A person waits for `troupe mcp list`. Past it a server is shown as `starting`. */
  mcpListMs: 10_000,
  /** A call with no answer and no progress, unless its server has a `timeoutMs`. Past it the call is `unknown`. */
  mcpCallMs: 120_000,
  /** Progress can go on for ever. Past this or the server's `timeoutMs`, whichever is longer, the same. */
  mcpCallMaxMs: 1_800_000,
  /** A server may die at every start. The wait doubles from the first; after the restarts it has `failed`. */
  mcpBackoffMs: 500,
  mcpRestarts: 4,
  /** A server that has lasted this long gets its restarts anew, and one that failed this long ago another try. */
  mcpForgiveMs: 120_000,
  /** A port is open while a person signs in, and a sign-in service may hang. Past either, the login or the refresh has failed. */
  mcpSignInMs: 600_000,
  mcpOAuthRequestMs: 30_000,
  /** A token may expire on its way, so it is renewed once this share of its life is over. */
  mcpTokenShare: 0.9,
  /** A server may name new scopes without end. Past this many refusals, the next login asks for no more. */
  mcpScopes: 64,
  /** A server that nobody uses gives back its memory after this. Its tools stay on offer. */
  mcpIdleMs: 1_800_000,
  /** Each may be a process. Past it, in one Project or Session, the others are `invalid`. */
  mcpServers: 64,
  /** A message, or a `.mcp.json`, is parsed whole. Past the first the connection ends; past the second it is `invalid`. */
  mcpMessageBytes: 32 * MiB,
  mcpFileBytes: 1 * MiB,
  /** Claude Code's `.claude.json` is parsed whole, in a thread. Past it its servers are not offered, which is reported. */
  claudeFileBytes: 256 * MiB,
  /** Schemas crowd a request. Past this many MCP tools, or this share of the window, they are offered through a search. */
  mcpToolsOffered: 30,
  mcpToolsShare: 0.1,
  /** That search names the tools in this many characters, and gives this many schemas at once. The rest are counted or named. */
  mcpNamesLength: 3000,
  mcpSchemasFound: 5,
  /** Every tool is held in memory, and may be sent. Past these, tools are left out with a warning, and a description is cut. */
  mcpToolsPerServer: 500,
  mcpSchemaLength: 65_536,
  mcpDescriptionLength: 4096,
  /** Providers take only so many images. Past it, in one result, the rest are named and not shown. */
  mcpImages: 16,
  /** A server may announce changes without end. Its tools are listed at most this often. */
  mcpRelistMs: 100,
  /** A list's pages can loop. Past it the listing has failed. */
  mcpToolPages: 500,
  /** A server's tools wait for its list of resources. Past this it is taken to have some. */
  mcpResourcesMs: 1000,
  /** Each `@server:uri` is a request. Past it the Input is refused. */
  mcpMentions: 16,
  /** A server's question is stored and shown whole. Past this many characters the server gets an error. */
  mcpFormLength: 32_768,
  /** A script may give the same wrong answer for ever. After this many tries the form is cancelled. */
  mcpFormTries: 5,
  /** A server may answer each try of a call with more questions. Past it the call fails. */
  mcpQuestionRounds: 10,
  /** A question waits for other Sessions' calls to end, which shows whose it is. Past it the question is cancelled. */
  mcpAskerMs: 10_000,

  // # Agents
  /** The defaults of `agents.maxDepth` and `agents.maxConcurrent`: each agent spends tokens. Past them: `overloaded`. */
  agentDepth: 3,
  concurrentAgents: 8,
  /** A Session's agents are listed in memory. Past it: `overloaded`. */
  agentsPerSession: 1000,
  /** Idle agents in a view, the newest. `agents.tree` has all. */
  viewIdleAgents: 20,
  /** Unread messages are written with each of their Session's commits. Past them: `too_large`, `overloaded`. */
  messageLength: 8192,
  unreadMessages: 32,
  /** The longest `timeoutMs` of a wait for agents. Past it: `invalid_params`. */
  agentWaitMs: 86_400_000,
  /** Entries in one folder of named agents, each looked at in every Run. Those past it are left out, and it says so. */
  agentFiles: 500,
  /** A named agent's prompt and skills are stored with it, and its tools are tested at each call. Past them it is left out. */
  agentPromptLength: 100_000,
  agentToolEntries: 300,
  /** A named agent's description, and all of them together, are in every request. Past them they are cut. */
  agentDescriptionLength: 500,
  agentListLength: 8000,

  // # Workflows
  /** Each step is an agent, and a region of a chart whose every transition is logged. Past it: `invalid_params`. */
  workflowSteps: 50,
  /** A definition, with its args filled in, is stored anew at each transition. Past it: `too_large`. */
  workflowLength: 256 * KiB,
  /** The steps of one workflow that work at once, unless its `maxConcurrency` says otherwise. */
  workflowConcurrency: 4,
  /** Workflows take none of the places of `agents.maxConcurrent`, which their steps need. Past it: `overloaded`. */
  activeWorkflows: 8,
  /** A step's output joins other steps' prompts. Past it text keeps its head and tail, and JSON is asked for again. */
  stepOutputLength: 50_000,
  /** Replies that a step may give to meet its `outputSchema`. Past it the step fails. */
  stepAttempts: 3,
  /** A listing parses every workflow file of a Project. Those past it are left out, and it says so. */
  workflowFiles: 200,

  // # Outside agents
  /** Each enabled one is a line of every system prompt. Past it: `overloaded`. */
  registrations: 64,
  /** A registration is held in memory, and its command must fit the OS. Past it: `too_large`. */
  registrationLength: 32_768,
  /** Each is a large process, and one that starts Troupe may start itself. Past it an idle one ends, or the Run fails. */
  outsideAgents: 16,
  /** A program that is no ACP agent never answers. Past it, it is ended: `timeout`. */
  outsideStartMs: 60_000,
  /** Time to confirm a Stop, with room left in `stopConfirmMs` to kill it. Past it, it is ended. */
  outsideCancelMs: 3000,
  /** Time to exit by itself once its stdin has closed. Past it: SIGTERM. */
  outsideLeaveMs: 1000,
  /** An outside agent that nobody talks to gives back its memory after this. */
  outsideIdleMs: 600_000,
  /** Each is held in memory until the turn ends. Past it the agent is ended: `output_limit`. */
  outsideCallsPerTurn: 5000,
  /** The history that an outside agent missed must leave room in its window. Past it the middle is cut. */
  outsideHistoryLength: 200_000,

  // # Memory
  /** Each note adds a line to every request. Past it: `overloaded`, and notes added by hand are left out. */
  notesPerProject: 100,
  /** The model reads a note whole. Past it: `too_large`, and a note written by hand is left out. */
  noteBytes: 16 * KiB,
  /** A note's first line joins the prompt. Past it the line is cut, and the model can read the rest. */
  noteTitleLength: 200,
  /** A person has to read each. Past it the model's `remember` fails. */
  proposalsPerProject: 50,

  // # Learning
  /** They are listed whole. At it the oldest failed or rejected one goes; with none such: `overloaded`. */
  lessonsPerProject: 200,
  /** A person has to read a draft whole. Past it the lesson fails. */
  lessonLength: 20_000,
  /** A lesson keeps its own transitions, since it outlives its Session. Past it the oldest go. */
  lessonTransitions: 50,

  // # HTTP
  /** Each HTTP call in flight, and each event stream, is a connection to the Host. Past it: `overloaded`. */
  httpConnections: 1024,
  /** The frames of one POST are served in one go, on the Host's thread. Past it: `too_large`. */
  httpBatchFrames: 256,

  // # SSH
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

  // # Relay
  /** A pairing link may be seen by others later. Past it: `unauthorized`. */
  pairingMs: 600_000,
  /** A Host stays on its relay to turn away a client that was revoked while away. Past it, that client may see it as offline. */
  revokedNoticeMs: 7 * 86_400_000,
  /** A relay stores a Host's whole list as one record. Past these: `overloaded`. */
  pairedClients: 100,
  openInvitations: 10,
  /** Each costs the Host a window. Past it the next is closed, and tries again. */
  relayedConnections: 64,
  /** A frame is sealed in parts of this size, so that no relay holds a whole one. */
  sealedPartBytes: 64 * KiB,
  /** What one end may send before the other confirms it, so that a slow phone fills no relay. Past it, it waits. */
  sealedWindowBytes: 1 * MiB,
  /** Both ends look for a sign of life this often, and close after `silentBeats` looks that found none. */
  heartbeatMs: 10_000,
  silentBeats: 3,
  /** A Host's wait before it dials a relay again doubles from the first of these to the second. */
  uplinkBackoffFirstMs: 100,
  uplinkBackoffMaxMs: 30_000,
  /** A part, its seal and its address. Past it a relay closes the connection. */
  relayMessageBytes: 65 * KiB,
  /** What a relay holds for a connection that does not read. Past it the connection is closed. */
  relayUnreadBytes: 4 * MiB,
  /** A connection's share of a relay, where no message counts for less than `relayLeastCostBytes`. Past it, it is slowed. */
  relayBytesPerSecond: 16 * MiB,
  relayLeastCostBytes: 1 * KiB,
  /** A Host's list is written to disk, so it counts for more. */
  relayBindingsCostBytes: 1 * MiB,
  /** The default of `--max-connections`. Past it a relay accepts no more. */
  relayConnections: 20_000,
} as const;
