import { hookLimits } from './limits/hooks.ts';
import { httpLimits } from './limits/http.ts';
import { learningLimits } from './limits/learning.ts';
import { mcpLimits } from './limits/mcp.ts';
import { memoryLimits } from './limits/memory.ts';
import { promptLimits } from './limits/prompts.ts';
import { registrationLimits } from './limits/registrations.ts';
import { relayLimits } from './limits/relay.ts';
import { sshLimits } from './limits/ssh.ts';
import { workflowLimits } from './limits/workflows.ts';

const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound, with its reason and what happens at it. Lengths are UTF-16 units. */
export const limits = {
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
  /** An attach cache is written whole, so at most this often. */
  cacheSaveMs: 2000,
  /** Its diagnostics log keeps this many lines, the newest. */
  diagnosticLines: 200,

  /** More than any model's window. Past it: `too_large`. */
  inputTextBytes: 4 * MiB,
  /** About what providers take. Past it: `too_large`. */
  imageBytes: 10 * MiB,
  /** The same, and a view names each. Past it: `too_large`. */
  imagesPerInput: 100,
  /** A context's images are held in memory, in base64. Past it the model is told that the oldest are gone. */
  contextImageLength: 32 * MiB,
  /** A Session's queue is held in memory and shown whole. Past its number or its text: `overloaded`. */
  queuedInputs: 1000,
  queuedLength: 32 * MiB,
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
  /** An actor's label is logged with its start. Past it, it is cut. */
  labelLength: 80,
  /** Runs in a view. Older ones are read by id. */
  viewRuns: 10,
  /** One page of `readItem`. */
  textPageLength: 262_144,
  /** A page of items or events ends early once it is this long, so that it always fits a frame. */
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

  /** A tool must not fill the model's window. Past it the model gets the head and the tail. */
  toolResultLength: 50_000,
  /** A tool must not fill the disk. Past it the middle is dropped. */
  toolOutputBytes: 16 * MiB,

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
  /** A job's unread output is held in memory. Past it the middle is dropped. */
  jobOutputBytes: 512 * KiB,
  /** Lines in one `read`, unless it names a number. It says where to go on. */
  readLines: 2000,
  /** One minified line must not fill a `read` or a `grep`. Past these the line is cut, and says so. */
  readLineLength: 4000,
  grepLineBytes: 400,
  /** `write` and `edit` hold a file in memory and store its old version. Past it they refuse. */
  editFileBytes: 16 * MiB,
  /** Each replacement of one `edit` costs the Host's thread. Past it the edit is refused. */
  editMatches: 100_000,
  /** The shortest diff can take quadratic time. Past either, the changed region is shown as replaced whole. */
  diffMs: 100,
  diffLines: 30_000,
  /** A diff is stored and sent to clients. Past it the rest is left out, and it says so. */
  diffLength: 1 * MiB,
  /** Paths or lines from one search. Past it the search ends, and says so. */
  searchResults: 500,
  /** A search of a huge tree must end. Past it the model gets what was found. */
  searchTimeoutMs: 60_000,
  /** A page, once unpacked, is held in memory. Past it the rest is not fetched. */
  fetchBytes: 5 * MiB,
  /** A whole `web_fetch`, with its redirects and its conversion. Past it the call fails. */
  fetchTimeoutMs: 30_000,
  /** Redirects can loop. Past it the call fails. */
  fetchRedirects: 10,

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

  /** The gate parses a command on the Host's one thread. Past any of these it is not understood. */
  commandParseLength: 131_072,
  commandParseMs: 500,
  /** The same, for commands inside commands, such as `sudo env bash -c`. */
  commandDepth: 8,
  /** A sandbox that hangs must not hang the gate. Past it there is taken to be none. */
  sandboxProbeMs: 10_000,

  /** Forking, deleting and indexing go in steps of about this size, so that no Session waits long behind one. */
  stepRows: 250,
  stepBytes: 256 * KiB,
  /** The search index follows a commit after this, so that many turns share its work. A search waits for the rest. */
  indexDelayMs: 1000,
  /** `projects.diff` comes in one frame. Past the first it is `truncated`; past the second it fails. */
  projectDiffBytes: 4 * MiB,
  projectDiffMs: 30_000,
  /** `projects.findFiles` answers as a person types, and ranks on the Host's thread. Past either it is `truncated`. */
  findFilesBytes: 4 * MiB,
  findFilesMs: 2000,

  /** The terminal UI draws again at each change of size. Past this many lines, the older are left out. */
  redrawLines: 2000,
  /** Its editor lays out the draft at each key. Past either, a paste is shown as one mark, and sent whole. */
  shownPasteLength: 4000,
  shownPasteLines: 40,

  /** How long stopped work may take to confirm its end. Past it the Run is `unknown`. */
  stopConfirmMs: 10_000,
  /** A lease is held until it is revoked, so a client that never revokes would grow. Past it: `overloaded`. */
  leasesPerConnection: 10_000,
  /** A credential resolver that hangs must not hang its Run. Past it: `credential_unavailable`. */
  credentialResolveMs: 15_000,
  /** A command must not wait for ever on a Host that is gone. Past it, `troupe -p` exits as unknown. */
  hostReturnMs: 10_000,
  /** A Session whose commit failed is loaded again after this, and again until the store takes it. */
  reloadMs: 1000,
  /** A Session that nobody uses or watches gives back its memory after this. */
  idleUnloadMs: 60_000,
  /** A page reads its lists again at most this often, however busy the Sessions are. */
  listRefreshMs: 150,
  /** Servers and files change unannounced, so a Project's page that is in sight reads them again this often. */
  projectRefreshMs: 1000,
  /** The Host keeps its log and one older file, each of at most this size. */
  logFileBytes: 4 * MiB,
  ...promptLimits,
  ...hookLimits,
  ...mcpLimits,
  ...workflowLimits,
  ...registrationLimits,
  ...memoryLimits,
  ...learningLimits,
  ...relayLimits,
  ...sshLimits,
  ...httpLimits,
} as const;
