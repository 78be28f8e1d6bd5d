import type { z } from 'zod';
import type { Env, Image } from '../contract/common.ts';
import type { Config } from '../contract/config.ts';
import type { FileRequests } from '../contract/entry.ts';
import type { Grant, InteractionResponse, Question } from '../contract/interaction.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import type { SandboxObservation } from '../contract/statistics.ts';
import type { Outcome } from './processes/managed-process.ts';
import type { Job, Processes } from './processes/processes.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import type { Secret } from './secrets/strike.ts';

/** What a call would do, for the gate to judge. Paths are real targets, with every link resolved. */
export type Intent =
  | { kind: 'none' }
  | { kind: 'read'; path: string }
  // The diff is made on demand, since making it opens the file, which the gate may not allow.
  | { kind: 'edit'; path: string; morePaths?: string[]; preview(): Promise<Preview> }
  // `folder` is where it starts, if not at the top of the Project. With `typedInto` it is input for that job.
  | {
      kind: 'shell';
      command: string;
      folder?: string;
      unsandboxed: boolean;
      secrets?: string[];
      isJob?: boolean;
      typedInto?: Job;
    }
  | { kind: 'network'; url: string }
  // Starting that outside agent; or, with no id, what one would do by itself.
  | { kind: 'outside'; registrationId?: string }
  // `prefix` starts the names of all that server's tools. `readOnly` is the server's own word.
  | { kind: 'mcp'; server: string; prefix: string; readOnly: boolean }
  | { kind: 'question'; questions: Question[] }
  | { kind: 'plan'; plan: string };

export function pathsOf(intent: Intent): string[] {
  if (intent.kind === 'edit') return [intent.path, ...(intent.morePaths ?? [])];
  return 'path' in intent ? [intent.path] : [];
}

/** What a person is shown of an edit. The fingerprint is of all that it replaces, even where the diff is cut. */
export interface Preview {
  diff?: string;
  fingerprint?: string;
}

/** What a grant allows. */
export type Allowance = Pick<Grant, 'kind' | 'value'>;

export interface WebSearch extends Pick<Config['webSearch'], 'service' | 'url'> {
  key?: string;
  /** There where the provider of the Run's model has a search of its own. */
  byProvider?(query: string, signal: AbortSignal): Promise<string>;
}

/** Where a call happens. Both paths are real. */
export interface Workspace {
  workDir: string;
  /** Troupe's home, which holds the profiles and the keys. */
  homeDir: string;
  /** The Host's own, which says where the user's home folder and logins are. */
  hostEnv?: Env;
  /** The user's patterns for what no tool may read. */
  denyRead?: readonly string[];
  /** The patterns of further files that a search passes over, unless it is of such a file. */
  unsearched?: readonly string[];
  /** The real path of the temp folder that the Session's commands share, where they run in a sandbox. */
  tempDir?(): Promise<string | undefined>;
  /** Where the Session's long results are kept, and then those of the Sessions that it was forked from. Any may be missing. */
  outputDirs?: readonly string[];
  webSearch?(): WebSearch;
  /** The caller's own jobs. */
  jobs?(): Job[];
}

/** The first and the last, counting from 1. */
export type LineRange = [number, number];

/** A file when the Session last read or wrote it. */
export interface SeenFile {
  hash: string;
  /** The lines that the model has not been shown. */
  unread?: LineRange[];
}

/** `null` on either side means that there is no file. */
export interface FileWrite {
  target: string;
  before: Buffer | null;
  after: Buffer | null;
  /** Its permissions, where they are not to stay as they are. */
  mode?: number;
}

/** What a Session remembers of files, across restarts. */
export interface FileMemory {
  seen(path: string): Promise<SeenFile | undefined>;
  noteSeen(path: string, seen: SeenFile): void;
  /** Has `write` change the files, once what it replaces is in a checkpoint. */
  change(writes: FileWrite[], write: () => Promise<void>): Promise<void>;
}

export interface ToolContext extends Workspace {
  /** In an agent's call, that of the agent's own context. */
  sessionId: string;
  /** The Session that people see. */
  rootSessionId: string;
  runId: string;
  callId: string;
  /** The `clientId` of the Run's owner. */
  owner: string;
  /** Aborts on Stop. The tool then settles, but only once its work has ended. */
  signal: AbortSignal;
  /** Aborts when a person steers. A call that only waits should then return. */
  steered?: AbortSignal;
  /** A command's whole environment, with the secrets already taken out. */
  env: Env;
  shell: string;
  /** What the gate chose for a shell command. */
  sandbox: Sandbox;
  processes: Processes;
  files: FileMemory;
  /** The intent that the gate allowed. A file tool refuses a path that has since come to lead elsewhere. */
  judged?: Intent;
  /** The fingerprint of the diff that was approved. A file tool makes no other. */
  shownDiff?: string;
  /** The values that are taken out of every result. */
  secrets?: readonly Secret[];
  /** The answer, where the gate asked a person. */
  response?: InteractionResponse;
  /** Whether the gate allows a further step without asking, such as following a redirect. */
  permits(intent: Intent): Promise<boolean>;
  /** Allows these for the rest of the Run. */
  allow(grants: Allowance[]): void;
  /** Shows people the end of the output so far. It is cheap, and never stored. */
  progress(text: string): void;
}

export interface ToolResult extends FileRequests {
  /** What the model reads. Past `limits.toolResultLength` the Host cuts it, and keeps it whole in a file. */
  text: string;
  isError?: boolean;
  /** Set by the Host where it has cut `text`: all of it. */
  output?: string;
  images?: Image[];
  /** A unified diff of what changed, for people. */
  diff?: string;
  sandbox?: SandboxObservation;
  /** How the command that it ran ended. */
  exit?: Outcome;
  /** The end of a job that it began, and that goes on. */
  job?: Promise<Outcome>;
  /** Its work may still be going on, so the call is `unknown`. */
  unconfirmed?: boolean;
}

/** Gives the params that a value stands for, or nothing if its meaning is in doubt. A value in quotes is unquoted. */
export type Converter = (
  value: unknown,
  beside: Record<string, unknown>,
) => Record<string, unknown> | undefined;

/** What models that learned other agents' tools send. Names hold at any depth, in any case, with or without `_`. */
export interface Aliases {
  /** Of the tool itself. */
  names?: readonly string[];
  /** The other names of each param. */
  params?: Record<string, readonly string[]>;
  /** For a param that differs by more than its name, such as in its unit. */
  convert?: Record<string, Converter>;
  /** Params that only describe the call. It runs, and its result says that they had no effect. */
  unused?: readonly string[];
}

/** A throw from `intent` or `run` becomes an error result, whose message the model reads. */
export interface Tool<Input = unknown> {
  descriptor: ToolDescriptor;
  input: z.ZodType<Input>;
  aliases?: Aliases;
  /** A param that its schema neither lists nor forbids is passed on, as JSON Schema has it, and not refused. */
  takesUnlisted?: boolean;
  /** The MCP server that it is from. */
  server?: string;
  /** It changes nothing, so it may run beside others that don't. */
  parallel?: boolean;
  /** It may change any file, so the whole Project gets a checkpoint first. */
  changesFiles?: boolean;
  /** The calls that hooks are shown for one of its own, so that a guard on a simpler call holds for it too. */
  forHooks?(input: Input): { name: string; input: unknown }[];
  /** Has no effect, and opens no file. */
  intent(input: Input, place: Workspace): Intent | Promise<Intent>;
  run(input: Input, context: ToolContext): Promise<ToolResult>;
}
