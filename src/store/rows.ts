import type { Agent, AgentDefinition } from '../contract/agent.ts';
import type { Attachment, Image, StateValue } from '../contract/common.ts';
import type { Entry, FileRequests, Origin } from '../contract/entry.ts';
import type { DurableEvent } from '../contract/events.ts';
import type { ExitRecord } from '../contract/exit.ts';
import type { InputSummary } from '../contract/input.ts';
import type { Grant, Interaction } from '../contract/interaction.ts';
import type { LessonContext } from '../contract/lesson.ts';
import type { Presence } from '../contract/methods/declare.ts';
import type { Transition } from '../contract/methods/inspection.ts';
import type { Proposal } from '../contract/methods/memory.ts';
import type { ProcessRecord } from '../contract/process.ts';
import type { Receipt, ReceiptCommand } from '../contract/receipt.ts';
import type { Registration } from '../contract/registration.ts';
import type { Run } from '../contract/run.ts';
import type { Project, Session } from '../contract/session.ts';
import type { PermissionMode, SettingsOverrides } from '../contract/settings.ts';
import type { ContextPressure, Cost, RequestRecord, ToolRecord, Usage } from '../contract/statistics.ts';
import type { Terms } from '../contract/terms.ts';
import type { Workflow } from '../contract/workflow.ts';
import type { FarMoveRow, FileChangeRow, KnownFileRow, RecordingRow, RestoreRow } from './checkpoint-rows.ts';

export interface SessionRow {
  session: Session;
  /** Tells it from a deleted Session that had the same id. */
  incarnation: string;
  settings: SettingsOverrides;
  settingsRevision: number;
  /** In place of the config's. Only an embedder sets it. */
  shell?: string;
  /** The override that plan mode replaced, to go back to once a plan is approved. */
  modeBeforePlan?: PermissionMode;
  /** The id of the trust question that it last put, and of the one that got no answer and is not put again. */
  trustAsked?: string;
  trustPassedOver?: string;
  /** The same for other agents' MCP servers, by the ids of their offers. */
  serversAsked?: string[];
  serversPassedOver?: string[];
  head: { id: string; depth: number } | null;
  /** Grows when the head is moved by anything but a new entry. */
  revision: number;
  /** The last numbers given to a durable event, and to an Input, request, tool call or transition. */
  eventSeq: number;
  recordSeq: number;
  totals: {
    usage: Usage;
    requests: number;
    physicalRequests: number;
    requestsWithUsage: number;
    operations?: number;
    cost?: Cost;
  };
  /** Dollars, by the id of each active Run that works for no other. */
  spending?: Record<string, number>;
  /** An active Run's id, once for each turn of an outside agent, or of hooks, whose changes have not been looked for. */
  unseenTurns?: string[];
  /** What each active Run, with its agents, has been refused. */
  denials?: Record<string, Pick<Receipt, 'denied' | 'moreDenied'>>;
  context?: ContextPressure;
  /** Of the last request: the tokens that one reply's results could take, and those of each MCP server's schemas. */
  lastRequest?: { resultBudget: number; serverSchemas: Record<string, number> };
  /** How far the provider's last count of the context was above our estimate. */
  estimateShortfall: number;
  /** What the model is told of the Project, as it was at that day's first request. */
  overview?: { date: string; text: string };
  /** The Sessions that it was forked from, the nearest first. Its history names the files of their long results. */
  forebears?: string[];
  agentCount?: number;
  /** The last Run, its own or an agent's, that ended while nobody had it in sight. */
  unseenRunId?: string;
  /** The heads before and after each of the last rewinds with files, for a redo. */
  undos?: { from: string; to: string | null }[];
  /** What undos and redos did to the files, until the model has been told. */
  fileNotes?: string[];
  /** The files of the skills and commands that it has used, and whose hooks therefore count. */
  skillsWithHooks?: string[];
  /** Messages that its own model, or an agent's, has yet to be shown. */
  mail?: { to: string; from: string; text: string }[];
}

/** How a request began. Where one of these differs from the request before, the provider's cache can't match. */
export interface RequestPrefix {
  isFirst?: true;
  /** These three are short hashes. */
  model: string;
  system: string;
  tools: string;
  /** The Session's revision. */
  rewind: number;
  /** The depth of the summary, or of whatever else the context starts with. */
  compaction: number;
  /** How deep output is masked, and how many images are left out. */
  masking: string;
}

/** Where no cost was ever counted, none of the requests has a price. */
export function costOf({ cost, physicalRequests, operations = 0 }: SessionRow['totals']): Cost {
  return cost ?? { usd: 0, unpricedRequests: physicalRequests + operations };
}

export interface AgentRow {
  seq: number;
  agent: Agent;
  /** Of a named agent. */
  definition?: AgentDefinition;
  /** What its file's model means while its Session's provider is `under`. */
  route?: { under?: string; choice: { provider?: string; model: string } };
  /** Its turn has ended, and the model that started it has yet to hear. */
  isNews?: boolean;
  /** What a workflow came to, until the Session's model has heard. */
  outcome?: string;
}

export interface InputRow extends Presence {
  input: InputSummary;
  terms?: Terms;
  seq: number;
  owner: string;
  /** It was sent under a lease, so it must never run without one. */
  bound: boolean;
  /** That lease was of a key, so it must never run with any other kind. */
  hasLeasedKey?: boolean;
  /** A hash of all that was sent, to tell a repeat from a conflict. */
  fingerprint: string;
  /** The whole of it, while it is queued. */
  content?: { text: string; attachments?: Attachment[]; expansion?: string } & FileRequests;
  /** Its `expansion` came from a file, which is read again on delivery. */
  isFromFile?: boolean;
}

export interface RunRow extends Presence {
  run: Run;
  terms?: Terms;
  bound: boolean;
  /** Where it is bound: whether to a key. The first release did not store this. */
  hasLeasedKey?: boolean;
  /** The Runs that an agent's turn works for. */
  parentRunIds?: string[];
  /** Its requests and tool calls have greater numbers. */
  afterSeq: number;
  /** Its calls store their effects. Those of the first release did not, so its Runs get no receipt. */
  getsReceipt?: boolean;
}

/** What the shell hooks said of a call that they did not block. They are not asked again after an approval. */
export interface HookVerdict {
  allows: boolean;
  /** Why a person must be asked, in every mode. */
  ask?: string;
  /** For the model, after the result. */
  notes: string[];
}

/** What a call that may change files adds to receipts. */
export interface CallEffects {
  /** Its Run, and then those that it works for. */
  runIds: string[];
  /** A call that began later has a greater one. */
  order: number;
  /** The changes to files that were found after it began have greater numbers. */
  afterChange: number;
  command?: Omit<ReceiptCommand, 'stale' | 'mayBeStale'>;
  /** It may have made changes that are not recorded. */
  isUnseen?: boolean;
  isEdit?: boolean;
  isOutside?: boolean;
}

/** An event about an entry is stored without its item, which a replay takes from the entry. */
export type StoredEvent =
  | Exclude<DurableEvent, { item: unknown }>
  | Pick<Extract<DurableEvent, { item: unknown }>, 'type' | 'seq' | 'id' | 'at'>;

/** A piece of a reply that is still streaming. The pieces are deleted when it becomes an entry. */
export interface DraftRow {
  seq: number;
  entryId: string;
  type: 'assistant' | 'thinking';
  runId: string;
  origin: Origin;
  text: string;
}

export interface ExitRow extends ExitRecord {
  /** A later Host has stored and published what became of it. */
  isSettled: boolean;
}

/** One Run of a workflow. It belongs to the context of the workflow's agent. */
export interface WorkflowRow {
  /** The Run's. */
  id: string;
  workflow: Workflow;
  /** What it was lent, without which it must never be carried on. */
  lease?: 'credential' | 'hostTools';
  /** The named agents of its steps, as they were at the start. */
  agents?: AgentDefinition[];
}

interface RegistrationRow {
  id: string;
  registration: Registration;
}

export interface ProposalRow {
  /** The proposal's fingerprint. */
  id: string;
  projectId: string;
  proposal: Proposal;
}

export interface LessonRow {
  id: string;
  projectId: string;
  value: StateValue;
  context: LessonContext;
  /** Every path that may hold its SKILL.md. One is stored here before it is written. */
  paths: string[];
  transitions: Transition[];
}

/** The tables that belong to a Session, and go with it. */
export interface SessionTables {
  entries: Entry;
  events: StoredEvent;
  inputs: InputRow;
  runs: RunRow;
  requests: { seq: number; record: RequestRecord; prefix?: RequestPrefix };
  /** `shownDiff` is the fingerprint of the diff that a person was last asked about. */
  tool_calls: {
    seq: number;
    record: ToolRecord;
    state: StateValue;
    shownDiff?: string;
    effects?: CallEffects;
    hooked?: HookVerdict;
  };
  interactions: Interaction;
  transitions: { seq: number; transition: Transition };
  /** What a client asked for under an id of its own, kept so that a repeat is harmless. */
  intents: { id: string; fingerprint: string; outcome: object };
  agents: AgentRow;
  workflows: WorkflowRow;
  drafts: DraftRow;
  /**
   * An original, or at `PATH.fitted` the copy that models get, whose `data` is empty where the original fits.
   * A copy that is missing is made anew.
   */
  images: Image & { path: string; note?: string };
  outputs: { entryId: string; text: string };
  seen_files: { path: string; hash: string; unread?: [number, number][] };
  file_changes: FileChangeRow;
  recordings: RecordingRow;
  /** At most one. */
  restores: RestoreRow | FarMoveRow;
}

export interface HostTables {
  meta: { key: string; value: string };
  projects: Project;
  sessions: SessionRow;
  grants: Grant;
  processes: ProcessRecord;
  exits: ExitRow;
  registrations: RegistrationRow;
  proposals: ProposalRow;
  lessons: LessonRow;
  known_files: KnownFileRow;
}
